"""What every staged picture is made from and saved as."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image

Floats = NDArray[np.float32]


class Picture(NamedTuple):
    """(height, width, 3) and (height, width), all 0..1."""

    photo: Floats
    mask: Floats
    nearness: Floats | None = None

    def cropped(self, left: float, top: float, width: float, height: float) -> "Picture":
        rows, columns = (
            slice(round(start), round(start + length))
            for start, length in ((top, height), (left, width))
        )
        nearness = None if self.nearness is None else self.nearness[rows, columns]
        return Picture(self.photo[rows, columns], self.mask[rows, columns], nearness)

    def save(self, root: Path, stem: str) -> None:
        for folder, suffix, values in zip(
            ("RGB", "GT", "depth"), (".jpg", ".png", ".png"), self, strict=True
        ):
            if values is not None:
                (root / folder).mkdir(parents=True, exist_ok=True)
                levels = np.rint(values.clip(0, 1) * 255).astype(np.uint8)
                Image.fromarray(levels).save(root / folder / f"{stem}{suffix}", quality=92)


class Source:
    """Data sets with `RGB/` and PNG files in `GT/` or `depth/`. Their depth is bright when far."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self.photos = [photo for root in roots for photo in sorted((root / "RGB").iterdir())]

    def __getitem__(self, index: int) -> Picture:
        path = self.photos[index % len(self.photos)]
        photo = _read(path, "RGB")
        mask, depth = (path.parents[1] / part / f"{path.stem}.png" for part in ("GT", "depth"))
        if mask.exists():
            return Picture(photo, _read(mask, "L"))
        return Picture(photo, np.zeros_like(photo[..., 0]), 1 - _read(depth, "L"))

    def any(self, random: Generator) -> Picture:
        return self[int(random.integers(len(self.photos)))]


def _read(path: Path, mode: str) -> Floats:
    with Image.open(path) as image:
        return np.asarray(image.convert(mode), np.float32) / np.float32(255)
