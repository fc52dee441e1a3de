"""Filling the gaps in a map smoothly from around them."""

import numpy as np
from numpy.typing import NDArray

from mobile_sod.frames.levels import resized


def fill(plane: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each NaN takes its value from a half-size copy that was filled in the same way.

    The other values are not negative, and there is at least one.
    """
    holes = np.isnan(plane)
    if not holes.any():
        return plane
    height, width = plane.shape
    both = np.zeros((2, height + height % 2, width + width % 2), np.float32)
    both[0, :height, :width], both[1, :height, :width] = np.fmax(plane, 0), ~holes
    both = both[:, ::2] + both[:, 1::2]
    total, count = both[..., ::2] + both[..., 1::2]
    with np.errstate(invalid="ignore"):
        half = fill(total / count)
    return np.where(holes, resized(half, (width, height)), plane)
