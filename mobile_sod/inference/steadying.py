"""Holding a mask still from frame to frame.

The last mask is moved along the picture's own motion, and averaged with the new one wherever that
motion explains the picture. Where it does not, as behind a moving subject, the new mask stands.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mobile_sod.frames.colour_fit import Planes
from mobile_sod.frames.levels import resized

SIDES = (8, 16, 32, 64)
"""Motion is found on square grey copies of these sizes, from coarse to fine."""
TEXTURE = 4
"""Squared grey levels a cell. Where there is less, the coarser level's motion stays."""
MEMORY = 0.75
"""The last mask's weight, where the motion explains everything."""
MISMATCH = 8
"""The unexplained grey levels at which that weight halves."""
BRISK = 1.5
"""Cells a frame. The weight also halves for a subject that crosses its background so quickly,
since the model then sees something new in each frame, and an average would lag behind it."""
CUT = 0.5
"""Of the picture's contrast. A frame with more than this unexplained is a new scene."""


class Steadier:
    def __init__(self) -> None:
        self._greys: list[Planes] = []
        self._mask: Planes = np.zeros((0, 0), np.float32)
        self.frames = 0
        """In this scene so far."""

    def steady(self, image: NDArray[np.uint8], mask: Planes) -> Planes:
        """`mask` is what the model made of `image`."""
        greys = _pyramid(image)
        if self.frames:
            motion = _motion(self._greys, greys)
            unexplained = _deviation(greys[-1] - _moved(self._greys[-1], motion))
            if unexplained.mean() > CUT * _deviation(greys[-1]).mean():
                self.frames = 0
            else:
                size = mask.shape[1], mask.shape[0]
                memory = min(MEMORY, self.frames / (self.frames + 1))
                memory /= 1 + (_pace(motion, mask) / BRISK) ** 4
                weight = memory / (1 + (_local_mean(unexplained) / MISMATCH) ** 2)
                moved = _moved(self._mask, _enlarged(motion, size))
                mask = mask + resized(weight, size) * (moved - mask)
        self._greys, self._mask, self.frames = greys, mask, self.frames + 1
        return mask


def _deviation(plane: Planes) -> Planes:
    """From the mean, so that a change of exposure does not count."""
    return np.abs(plane - plane.mean())


def _pace(motion: Planes, mask: Planes) -> float:
    """How far the subject moves against its background. A shaking camera moves both alike."""
    cover = resized(mask, (SIDES[-1],) * 2)
    subject, rest = ((motion * each).sum((1, 2)) / (each.sum() + 1) for each in (cover, 1 - cover))
    return float(np.hypot(*(subject - rest)))


def _pyramid(image: NDArray[np.uint8]) -> list[Planes]:
    grey = Image.fromarray(image).convert("L")
    greys = [np.asarray(grey.resize((SIDES[-1],) * 2, Image.Resampling.BILINEAR), np.float32)]
    for side in SIDES[-2::-1]:
        greys.insert(0, resized(greys[0], (side, side)))
    return greys


def _motion(before: list[Planes], after: list[Planes]) -> Planes:
    """(2, height, width): how many cells across and down each place was before. This is Lucas
    and Kanade's method (1981), with one step at each level."""
    motion = np.zeros((2, *after[0].shape), np.float32)
    for old, new in zip(before, after, strict=True):
        motion = _enlarged(motion, new.shape)
        moved = _moved(old, motion)
        (y, x), t = np.gradient((moved + new) / 2), new - moved
        t -= t.mean()
        xx, xy, yy, xt, yt = _local_mean(_local_mean(np.stack([x * x, x * y, y * y, x * t, y * t])))
        xx, yy = xx + TEXTURE, yy + TEXTURE
        motion += np.stack([yy * xt - xy * yt, xx * yt - xy * xt]) / (xx * yy - xy * xy)
    return motion


def _enlarged(motion: Planes, size: tuple[int, int]) -> Planes:
    across, down = (resized(each, size) for each in motion)
    return np.stack([across * (size[0] / motion.shape[2]), down * (size[1] / motion.shape[1])])


def _moved(plane: Planes, motion: Planes) -> Planes:
    """Each cell is read, bilinearly, from where it was."""
    height, width = plane.shape
    x = (motion[0] + np.arange(width, dtype=np.float32)).clip(0, width - 1.001)
    y = (motion[1] + np.arange(height, dtype=np.float32)[:, None]).clip(0, height - 1.001)
    left, top = np.floor(x), np.floor(y)
    x, y, corner = x - left, y - top, (top * width + left).astype(np.intp)
    a, b, c, d = (plane.ravel()[step:].take(corner) for step in (0, 1, width, width + 1))
    upper, lower = a + (b - a) * x, c + (d - c) * x
    return np.asarray(upper + (lower - upper) * y)


def _local_mean(planes: Planes) -> Planes:
    """Over three by three cells, with zeros beyond the edges."""
    wide = planes.copy()
    wide[..., 1:] += planes[..., :-1]
    wide[..., :-1] += planes[..., 1:]
    total = wide.copy()
    total[..., 1:, :] += wide[..., :-1, :]
    total[..., :-1, :] += wide[..., 1:, :]
    return total / np.float32(9)
