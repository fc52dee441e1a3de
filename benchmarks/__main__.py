"""python -m benchmarks DATA [PART]..."""

import tempfile
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.figures import write_into
from benchmarks.materials import Materials
from mobile_sod.errors import MobileSodError, exit_on_error

PARTS = (
    *("accuracy", "studiosal", "robustness", "edges", "subjects", "long_photos", "video", "label"),
    *("headline", "predict", "verbs", "data_sets", "conversion", "loader", "accelerators", "demos"),
)
ROOT = Path(__file__).parents[1]


def main(
    data: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="The folder of the data sets.")
    ],
    parts: Annotated[
        list[str] | None, typer.Argument(help=f"Of {', '.join(PARTS)}. By default, all.")
    ] = None,
) -> None:
    """Measure the figures in the docs again, and write them there."""
    if unknown := set(parts or ()) - set(PARTS):
        raise MobileSodError(f"There is no part '{min(unknown)}'. Choose from {', '.join(PARTS)}.")
    pages = [ROOT / "README.md", *ROOT.glob("*_demo/README.md"), *ROOT.glob("docs/**/*.md")]
    with tempfile.TemporaryDirectory() as scratch:
        materials = Materials(data, ROOT / "build" / "converted", Path(scratch))
        for part in parts or PARTS:
            for table in import_module(f"benchmarks.{part}").tables(materials):
                page = write_into(pages, table)
                print(f"{page.relative_to(ROOT)}:\n{table.markdown()}", flush=True)


if __name__ == "__main__":
    with exit_on_error():
        typer.run(main)
