"""One mask from several views of a photo, and how much those views disagree."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mobile_sod.frames.inputs import Frame
from mobile_sod.frames.levels import resized
from mobile_sod.inference.looking import enlarged, hide_transparent, probability
from mobile_sod.inference.regions import Box, box_of
from mobile_sod.inference.second_look import MARGIN
from mobile_sod.runtimes.runner import Mask, Runner

TRIM = 0.08
"""What the middle view leaves out on every side, as a share of the photo."""


def draw(runner: Runner, frame: Frame) -> tuple[NDArray[np.uint8], float]:
    """A soft mask of the photo's size, and its doubt in 0..1.

    A file has one input size, so the scales are framings: all, the middle, and the subjects. None
    is from farther away, because models take a made-up border for part of the scene.
    """
    width, height = cells = runner.contract.mask.size
    whole, (x, y) = (0, 0, width, height), (round(TRIM * side) for side in cells)
    seen = {whole: _mirrored(runner, frame)}
    windows = whole, (x, y, width - x, height - y), _around(seen[whole].mean(0) > 0.5)
    views = np.full((len(windows), 2, height, width), np.nan, np.float32)
    for pair, window in zip(views, windows, strict=True):
        if window not in seen:
            seen[window] = _mirrored(runner, _framed(frame, window, cells))
        left, top, right, bottom = window
        for view, mask in zip(pair, seen[window], strict=True):
            view[top:bottom, left:right] = resized(mask, (right - left, bottom - top))
    mean = np.nanmean(views, (0, 1)).clip(0, 1)
    levels = hide_transparent(enlarged(mean, frame, True, np.uint8), frame.photo)
    return levels, _doubt(views, mean)


def _mirrored(runner: Runner, frame: Frame) -> Mask:
    """Its mask, and that of its mirror image turned back."""
    mirror = replace(frame, image=frame.image[:, ::-1].copy(), depth=frame.depth[:, ::-1].copy())
    return np.stack([probability(runner, frame), probability(runner, mirror)[:, ::-1]])


def _around(subjects: NDArray[np.bool_]) -> Box:
    height, width = subjects.shape
    left, top, right, bottom = box_of(subjects) or (0, 0, width, height)
    margin = round(MARGIN * (right - left + bottom - top) / 2)
    left, top = max(0, left - margin), max(0, top - margin)
    return left, top, min(width, right + margin), min(height, bottom + margin)


def _framed(frame: Frame, window: Box, cells: tuple[int, int]) -> Frame:
    """`window` is in cells of a mask of this size."""

    def part(picture: Image.Image, like: NDArray[np.uint8]) -> NDArray[np.uint8]:
        left, top, right, bottom = (
            edge * pixels / side
            for edge, pixels, side in zip(window, picture.size * 2, cells * 2, strict=True)
        )
        size, box = like.shape[1::-1], (left, top, right, bottom)
        return np.asarray(picture.resize(size, Image.Resampling.BILINEAR, box, reducing_gap=2))

    image = part(frame.photo.pixels, frame.image)
    return replace(frame, image=image, depth=part(Image.fromarray(frame.depth), frame.depth))


def _doubt(views: Mask, mean: Mask) -> float:
    """One less the views' mean IoU with their average, at one half, so that how sure a model tends
    to be does not count. An empty mask may be a missed subject, and has the most doubt."""
    if not (agreed := mean > 0.5).any():
        return 1.0
    each = np.where(np.isnan(views), mean, views) > 0.5
    return float(1 - ((each & agreed).sum((2, 3)) / (each | agreed).sum((2, 3))).mean())
