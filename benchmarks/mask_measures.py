"""What people judge a cut-out by, for one picture. `alpha` is (height, width) in 0..1."""

import statistics

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_erosion, distance_transform_edt, label

BOUNDARY_PIXELS = 2


def boundary_f(found: NDArray[np.bool_], truth: NDArray[np.bool_]) -> float:
    """From the share of each outline that lies within BOUNDARY_PIXELS of the other."""
    ours, theirs = (mask & ~_inside(mask) for mask in (found, truth))
    if not (ours.any() and theirs.any()):
        return float(ours.any() == theirs.any())
    shares = [
        float(np.mean(distance_transform_edt(~other)[outline] <= BOUNDARY_PIXELS))
        for outline, other in ((ours, theirs), (theirs, ours))
    ]
    return float(statistics.harmonic_mean(shares))


def is_see_through(alpha: NDArray[np.floating]) -> bool:
    """Over a tenth of the subject, less its outline, has alpha under 0.9."""
    inside = alpha[_inside(alpha > 0.5)]
    return bool(inside.size and np.mean(inside < 0.9) > 0.1)


def has_stray_piece(alpha: NDArray[np.floating], level: float = 0.5) -> bool:
    """What is above `level` has a separate piece, under 2% of the largest. Corners connect."""
    areas = np.bincount(label(alpha > level, np.ones((3, 3)))[0].ravel())[1:]
    return bool(areas.size and areas.min() < 0.02 * areas.max())


def _inside(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.asarray(binary_erosion(mask, border_value=1))
