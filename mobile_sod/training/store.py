"""Training pictures, decoded once into a file that the operating system caches."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mobile_sod.data.datasets import Sample
from mobile_sod.data.fingerprints import fingerprint
from mobile_sod.data.masks import read_label
from mobile_sod.data.names import name_all
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.photo import squash
from mobile_sod.runtimes.runner import Pixels
from mobile_sod.support.files import atomic
from mobile_sod.support.parallel import map_in_order
from mobile_sod.support.progress import Progress

Scene = tuple[Pixels, Pixels, Pixels]
"""Photo (size, size, 3), depth and mask (size, size), all 0..255."""
VOID = 128
"""In a mask, neither object nor background. No other pixel has this level."""


def decode(sample: Sample, size: int, depth_optional: bool = True) -> Scene:
    frame = sample.frame(size, depth_optional=depth_optional)
    mask = np.zeros((size, size), np.uint8)
    if sample.mask:
        label = read_label(sample, frame.photo.pixels.size)
        levels = label.levels if label.void is None else np.where(label.void, VOID, label.levels)
        mask = squash(Image.fromarray(levels), size)
        mask = mask - (mask == VOID)
        if label.void is not None:
            mask[squash(Image.fromarray(label.void).convert("L"), size) > 127] = VOID
    return frame.image, frame.depth, mask


class SceneStore:
    """Readable once `fill_stores` has run, in this process or another."""

    def __init__(self, samples: Sequence[Sample], size: int, path: Path) -> None:
        self.samples, self.size, self.path = samples, size, path
        self._places: Sequence[int] = range(len(samples))

    @cached_property
    def has_depth(self) -> bool:
        return any(self[index][1].any() for index in range(len(self)))

    @cached_property
    def _rows(self) -> Pixels:
        return np.asarray(np.memmap(self.path, np.uint8, "r")).reshape(-1, 5 * self.size**2)

    def __getstate__(self) -> dict[str, Any]:
        # A loader's worker maps the file itself instead of receiving a copy of it.
        state = {name: value for name, value in vars(self).items() if name != "_rows"}
        return state | {"samples": ()}

    def __len__(self) -> int:
        return len(self._places)

    def only(self, places: Sequence[int]) -> "SceneStore":
        part = copy(self)
        part._places = places
        return part

    def fingerprints(self) -> Iterator[bytes]:
        # Through a memory map, every picture would count against this process's memory.
        with self.path.open("rb") as file:
            while row := file.read(5 * self.size**2):
                yield fingerprint(Image.frombytes("RGB", (self.size, self.size), row))

    def __getitem__(self, index: int) -> Scene:
        planes = self._rows[self._places[index]].reshape(5, self.size, self.size)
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
            work = partial(decode, size=store.size, depth_optional=depth_optional)
            for scene in map_in_order(work, store.samples):
                if isinstance(scene, MobileSodError):
                    errors.append(scene)
                else:
                    file.writelines(part.tobytes() for part in scene)
                done += 1
                progress("Reading pictures", done, total)
    if errors:
        raise MobileSodError(name_all(list(dict.fromkeys(map(str, errors))), " "))
