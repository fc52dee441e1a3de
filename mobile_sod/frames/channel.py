"""From a sensor's depth to the model's one channel. docs/inputs.md has the same steps for apps."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mobile_sod.contract import Extent
from mobile_sod.frames.holes import fill
from mobile_sod.frames.photo import squash

Nearness = NDArray[np.float32]
"""(height, width) in any unit, larger towards the camera, with NaN for holes."""
Grey = NDArray[np.uint8]
"""(height, width) with no holes. Near may be bright or dark."""

STRETCH_PERCENTILES = (1, 99)
GRID_SIDE = 128
DEPTH16_RANGE_BITS = 13
DEPTH16_NO_CONFIDENCE = 1
HOLE = np.float32("nan")


def from_distance(distance: NDArray[np.number]) -> Nearness:
    with np.errstate(all="ignore"):
        nearness: Nearness = np.divide(1, distance, dtype=np.float32)
        # Zero, negative and infinite distances all show in the reciprocal.
        valid = (nearness > 0) & (nearness < np.inf)
        if not valid.all():  # 0 / 0 is NaN, and much quicker than assigning through a mask.
            nearness *= valid
            nearness /= valid
    return nearness


def from_disparity(disparity: NDArray[np.number]) -> Nearness:
    with np.errstate(over="ignore"):
        nearness = disparity.astype(np.float32)
    np.putmask(nearness, np.isinf(nearness), HOLE)
    return nearness


def from_depth16(samples: NDArray[np.uint16]) -> Nearness:
    """Camera2's DEPTH16: millimetres under three bits of confidence."""
    millimetres = samples & (2**DEPTH16_RANGE_BITS - 1)
    return from_distance(millimetres * (samples >> DEPTH16_RANGE_BITS != DEPTH16_NO_CONFIDENCE))


def to_channel(depth: Nearness | Grey, size: int | Extent) -> Grey:
    """The model's depth input. All zeros means no depth."""
    step = _grid_step(depth)
    grid = depth[::step, ::step].astype(np.float32)
    low, high = _limits(grid)
    if not high > low:
        return np.zeros(Extent.of(size).shape, np.uint8)
    stretched = _stretch(depth, low, high)
    levels = _rounded(stretched)
    if depth.dtype != np.uint8 and (holes := np.isnan(stretched)).any():
        filled = _rounded(fill(_stretch(grid, low, high))).repeat(step, 1).repeat(step, 0)
        levels = levels * ~holes + filled[: depth.shape[0], : depth.shape[1]] * holes
    return squash(Image.fromarray(levels), size)


def near_is_bright(depth: Grey) -> Grey:
    """The map or its negative, and the same one whichever of the two is given.

    The guess is that the bottom and the centre are nearer than the top and the sides. It need not
    be right, only exact, so it is made in integers.
    """
    step = _grid_step(depth)
    grid = depth[::step, ::step]
    down, across = (np.linspace(-64, 64, side).astype(np.int64) for side in grid.shape)
    lean = 0
    for weights, axis in ((down - abs(down), 1), (-abs(across), 0)):
        centred = weights * len(weights) - weights.sum()
        lean += int(centred @ grid.sum(axis, dtype=np.int64)) * grid.shape[axis]
    return depth if (lean or 127.5 - int(depth[0, 0])) > 0 else ~depth


def _grid_step(depth: Nearness | Grey) -> int:
    """Statistics come from a regular sample, so that they cost the same at any size."""
    return max(1, int(min(depth.shape)) // GRID_SIDE)


def _limits(grid: Nearness) -> tuple[float, float]:
    """As `np.nanpercentile`, which takes ten times as long as this sort."""
    ordered = np.sort(grid, axis=None)
    last = int(np.searchsorted(ordered, HOLE)) - 1
    if last < 0:
        return 0, 0
    limits = []
    for percentile in STRETCH_PERCENTILES:
        index, rest = divmod(last * percentile, 100)
        below, above = float(ordered[index]), float(ordered[min(index + 1, last)])
        limits.append(below + (above - below) * rest / 100)
    return limits[0], limits[1]


def _stretch(depth: Nearness | Grey, low: float, high: float) -> Nearness:
    with np.errstate(all="ignore"):
        stretched: Nearness = np.subtract(depth, np.float32(low), dtype=np.float32, order="C")
        stretched *= np.float32(min(255 / (high - low), 1e38))
    return stretched.clip(0, 255, out=stretched)


def _rounded(stretched: Nearness) -> Grey:
    """Holes become any value."""
    with np.errstate(invalid="ignore"):
        return np.rint(stretched, out=stretched).astype(np.uint8)
