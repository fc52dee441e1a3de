"""How long `convert` takes, against the stock converters one after another."""

import sys
from collections.abc import Iterator

from benchmarks.commands import MOBILE_SOD, cost_of
from benchmarks.figures import Table
from benchmarks.materials import Materials
from mobile_sod.weights import DEFAULT_MODEL

# One process, so that the stock side imports each library only once.
STOCK = """
import sys
from pathlib import Path
from benchmarks.baseline import CONVERTERS, stock_files
from mobile_sod.models.checkpoint import load_checkpoint
for kind in CONVERTERS:
    stock_files(load_checkpoint(sys.argv[1]), kind, Path(sys.argv[2]))
"""


def tables(materials: Materials) -> Iterator[Table]:
    stock = cost_of(sys.executable, "-c", STOCK, DEFAULT_MODEL, materials.new_folder())
    ours = cost_of(*MOBILE_SOD, "convert", "--out", materials.new_folder())
    rows = [
        [name, *cost.cells, f"{cost.seconds / stock.seconds:.2f}"]
        for name, cost in (("The stock converters", stock), ("`mobile-sod convert`", ours))
    ]
    yield Table("conversion", ["PocketSal to six files", *stock.HEADINGS, "Against stock"], rows)
