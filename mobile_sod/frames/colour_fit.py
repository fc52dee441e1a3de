"""Which colours belong to the object, around each place: the first half of a guided filter."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mobile_sod.frames.levels import resized

Planes = NDArray[np.float32]

# Red, green, blue and the target in pairs, less the target with itself.
LEFT, RIGHT = np.triu_indices(3, m=4)


def fit_colours(target: Planes, guide: Image.Image, noise: float) -> Planes:
    """Four planes of `target`'s size, such that red, green, blue and 1, weighted by them, predict
    it. Each fit is by least squares, over nine by nine cells of a grid of half that size.
    Colours that differ by less than `noise` grey levels are hardly told apart."""
    height, width = target.shape
    grid = (width + 1) // 2, (height + 1) // 2
    colours = np.asarray(guide.resize(grid, Image.Resampling.BOX), np.float32)
    samples = np.stack([*np.moveaxis(colours, -1, 0) - 128, resized(target, grid)])
    means = _local_mean(np.concatenate([samples, samples[LEFT] * samples[RIGHT]]))
    rr, rg, rb, rt, gg, gb, gt, bb, bt = means[4:] - means[LEFT] * means[RIGHT]
    rr, gg, bb = (variance + noise**2 for variance in (rr, gg, bb))
    # By cofactors, because np.linalg.solve is slow on many small systems.
    crr, crg, crb = gg * bb - gb * gb, rb * gb - rg * bb, rg * gb - rb * gg
    cgg, cgb, cbb = rr * bb - rb * rb, rg * rb - rr * gb, rr * gg - rg * rg
    cofactors = (crr, crg, crb), (crg, cgg, cgb), (crb, cgb, cbb)
    slopes = np.stack([red * rt + green * gt + blue * bt for red, green, blue in cofactors])
    slopes /= rr * crr + rg * crg + rb * crb
    constant = means[3] - (slopes * (means[:3] + 128)).sum(0)
    return np.stack([resized(term, (width, height)) for term in (*slopes, constant)])


def _local_mean(planes: Planes) -> Planes:
    planes = np.pad(planes, ((0, 0), (4, 4), (4, 4)), "edge")
    # A box of nine is three boxes of three.
    for gap in (1, 3):
        planes = planes[:, : -2 * gap] + planes[:, gap:-gap] + planes[:, 2 * gap :]
        planes = planes[..., : -2 * gap] + planes[..., gap:-gap] + planes[..., 2 * gap :]
    return planes / np.float32(81)
