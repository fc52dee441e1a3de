"""Real photos to check files on when the user gives none: those that scikit-image installs."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from mobile_sod.data.datasets import AS_IT_IS, DataSet, Reading, Sample, Split, open_data_sets
from mobile_sod.data.entries import scratch_file, spread
from mobile_sod.errors import needs_extra

PHOTOS = (
    "astronaut.png",
    "chelsea.png",
    "coffee.png",
    "rocket.jpg",
    "camera.png",
    "coins.png",
    "motorcycle_right.png",
)


@cache
def bundled_samples() -> list[Sample]:
    """None has a mask. The first has real stereo depth."""
    with needs_extra("evaluate", "Checking on the sample photos"):
        folder = Path(str(files("skimage.data")))
    distance = scratch_file("motorcycle.npy")
    with np.load(folder / "motorcycle_disp.npz") as archive:
        np.save(distance, 1 / archive["arr_0"])
    stereo = Sample(folder / "motorcycle_left.png", distance, None)
    return [stereo, *(Sample(folder / name, None, None) for name in PHOTOS)]


def photos_from(
    folders: Sequence[Path],
    most: int | None = None,
    *,
    reading: Reading = AS_IT_IS,
    use: Split = Split.TRAIN,
) -> list[Sample]:
    """Each data set's pictures, labelled or not."""
    return equal_shares(open_data_sets(folders, use, reading, needs_masks=False), most)


def equal_shares(sets: Sequence[DataSet], most: int | None) -> list[Sample]:
    shares = (spread(s.samples, max(1, most // len(sets))) if most else s.samples for s in sets)
    return [sample for samples in shares for sample in samples]
