"""Training pictures, decoded once into a file that the operating system caches."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mobile_sod.data.datasets import Sample, name_all
from mobile_sod.data.masks import label_of
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.photo import squash
from mobile_sod.runtimes.runner import Pixels
from mobile_sod.support.files import atomic
from mobile_sod.support.parallel import map_in_order
from mobile_sod.support.progress import Progress

Scene = tuple[Pixels, Pixels, Pixels]
"""Photo (size, size, 3), depth and mask (size, size), all 0..255."""


def decode(sample: Sample, size: int, depth_optional: bool = True) -> Scene:
    frame, mask = (
        sample.frame(size, depth_optional=depth_optional),
        np.zeros((size, size), np.uint8),
    )
    if sample.mask:
        mask = squash(Image.fromarray(label_of(sample, frame.photo.pixels.size)).convert("L"), size)
    return frame.image, frame.depth, mask


class SceneStore:
    """Readable once `fill_stores` has run, in this process or another."""

    def __init__(self, samples: Sequence[Sample], size: int, path: Path) -> None:
        self.samples, self.size, self.path = samples, size, path

    @cached_property
    def has_depth(self) -> bool:
        return any(self[index][1].any() for index in range(len(self)))

    @cached_property
    def _rows(self) -> Pixels:
        return np.asarray(np.memmap(self.path, np.uint8, "r")).reshape(len(self), -1)

    def __getstate__(self) -> dict[str, Any]:
        # A loader's worker maps the file itself instead of receiving a copy of it.
        return {name: value for name, value in vars(self).items() if name != "_rows"}

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> Scene:
        planes = self._rows[index].reshape(5, self.size, self.size)
        return planes[:3].reshape(self.size, self.size, 3), planes[3], planes[4]


def fill_stores(
    stores: Sequence[SceneStore], progress: Progress, depth_optional: bool = True
) -> None:
    """Decode every file, and name all the unreadable ones together."""
    errors: list[MobileSodError] = []
    total, done = sum(map(len, stores)), 0
    for store in stores:
        # Plain writes report a full disk as an error, where a memory map would crash.
        with atomic(store.path) as draft, draft.open("wb") as file:
            for scene in map_in_order(
                partial(decode, size=store.size, depth_optional=depth_optional), store.samples
            ):
                if isinstance(scene, MobileSodError):
                    errors.append(scene)
                else:
                    file.writelines(part.tobytes() for part in scene)
                done += 1
                progress("Reading pictures", done, total)
    if errors:
        raise MobileSodError(name_all(errors, " "))
