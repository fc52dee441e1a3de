"""Real photos to check files on when the user gives none: those that scikit-image installs."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from mobile_sod.data.datasets import Sample, find_samples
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
def _scratch() -> TemporaryDirectory[str]:
    """Removed when the process ends."""
    return TemporaryDirectory(prefix="mobile-sod-")


@cache
def bundled_samples() -> list[Sample]:
    """None has a mask. The first has real stereo depth."""
    with needs_extra("evaluate", "Checking on the sample photos"):
        folder = Path(str(files("skimage.data")))
    distance = Path(_scratch().name) / "motorcycle.npy"
    with np.load(folder / "motorcycle_disp.npz") as archive:
        np.save(distance, 1 / archive["arr_0"])
    stereo = Sample(folder / "motorcycle_left.png", distance, None)
    return [stereo, *(Sample(folder / name, None, None) for name in PHOTOS)]


def spread(samples: Sequence[Sample], most: int) -> list[Sample]:
    """At most `most`, evenly spaced, because neighbouring names are often the same scene."""
    count = min(most, len(samples))
    return [samples[index * len(samples) // count] for index in range(count)]


def photos_from(folders: Sequence[Path], most: int | None = None) -> list[Sample]:
    """Each folder's pictures, labelled or not, with an equal share of `most` for each."""
    found = [find_samples(folder, labelled=False) for folder in folders]
    if most:
        found = [spread(samples, max(1, most // len(found))) for samples in found]
    return [sample for samples in found for sample in samples]
