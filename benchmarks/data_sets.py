"""The time and memory that opening a data set takes, by its format and its size."""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.commands import run
from benchmarks.figures import Table

if TYPE_CHECKING:
    from benchmarks.materials import Materials

COUNTS = (1_000, 100_000)
SIDE, LARGE_BYTES, MOST_LINKS = 64, 500e6, 50_000
OURS = "from mobile_sod.data.datasets import find_samples as read", "read(Path(sys.argv[1]))"
STOCK = "from pycocotools.coco import COCO", "COCO(sys.argv[1])"
MEASURE = """
import psutil, resource, sys, time
from pathlib import Path
{}
before, start = psutil.Process().memory_info().rss, time.process_time()
found = {}
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if psutil.MACOS else 1024)
print(time.process_time() - start, (peak - before) / 1e6)
"""


def _outline(corners: int) -> list[list[float]]:
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    points = SIDE / 2 + SIDE / 3 * np.stack([np.cos(angles), np.sin(angles)], 1)
    return points.round(2).tolist()


def _copies(folder: Path, suffix: str, count: int, content: str | None = None) -> None:
    """Of this text, or else of a disc. They are hard links, to spare the disk."""
    folder.mkdir(parents=True, exist_ok=True)
    disc = Image.new("L", (SIDE, SIDE))
    ImageDraw.Draw(disc).polygon([(x, y) for x, y in _outline(24)], 255)
    for index in range(count):
        path = folder / f"{index}{suffix}"
        if index % MOST_LINKS:
            path.hardlink_to(folder / f"{index - index % MOST_LINKS}{suffix}")
        elif content:
            path.write_text(content)
        else:
            disc.save(path)


def _folders(root: Path, count: int) -> Path:
    _copies(root / "masks", ".png", count)
    return root


def _pairs(root: Path, count: int) -> Path:
    lines = (f"images/{index}.jpg masks/{index}.png\n" for index in range(count))
    (root / "pairs.txt").write_text("".join(lines))
    return root / "pairs.txt"


def _coco(root: Path, count: int, least_bytes: float = 0) -> Path:
    shape = json.dumps([np.ravel(_outline(40)).tolist()])
    images = [
        {"id": index, "file_name": f"{index}.jpg", "width": SIDE, "height": SIDE}
        for index in range(count)
    ]
    with (root / "coco.json").open("w") as file:
        file.write(f'{{"images": {json.dumps(images)}, "annotations": [')
        number = size = 0
        while number < count or size < least_bytes:
            about = f'"id": {number}, "image_id": {number % count}, "category_id": 1'
            size += file.write("," * bool(number) + f'{{{about}, "segmentation": {shape}}}')
            number += 1
        file.write('], "categories": [{"id": 1, "name": "disc"}]}')
    return root / "coco.json"


def _yolo(root: Path, count: int) -> Path:
    numbers = " ".join(f"{each / SIDE:.6f}" for each in np.ravel(_outline(40)))
    _copies(root / "labels", ".txt", count, f"0 {numbers}\n")
    (root / "data.yaml").write_text("train: images\nnames: [disc]\n")
    return root / "data.yaml"


def _labelme(root: Path, count: int) -> Path:
    content = json.dumps({"shapes": [{"label": "disc", "points": _outline(40)}]})
    _copies(root / "images", ".json", count, content)
    return root / "images"


FORMATS: dict[str, Callable[[Path, int], Path]] = {
    "Folders": _folders,
    "A list of pairs": _pairs,
    "COCO": _coco,
    "YOLO": _yolo,
    "LabelMe": _labelme,
}
"""Each adds its labels to one folder of photos, and gives the path that names them."""


def _cost(reader: tuple[str, str], path: Path) -> list[str]:
    seconds, megabytes = run(sys.executable, "-c", MEASURE.format(*reader), path).split()[-2:]
    return [f"{float(seconds):.2f}", f"{float(megabytes):.0f}"]


def tables(materials: "Materials") -> Iterator[Table]:
    rows = {name: [name] for name in FORMATS}
    for count in COUNTS:
        _copies((root := materials.new_folder()) / "images", ".jpg", count)
        for name, write in FORMATS.items():
            rows[name] += _cost(OURS, write(root, count))
    headings = (f"{count:,}: {unit}" for count in COUNTS for unit in ("seconds", "MB"))
    yield Table("opening", ["Pictures", *headings], list(rows.values()))

    large = _coco(root, COUNTS[-1], LARGE_BYTES)
    readers = {"mobile-sod": OURS, "pycocotools' `COCO`": STOCK}
    costs = [[name, *_cost(reader, large)] for name, reader in readers.items()]
    yield Table("large-coco", ["A 500 MB COCO file", "Seconds", "MB"], costs)
