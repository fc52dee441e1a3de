"""A small subject covers few of the mask's cells, so the model sees it again, from closer."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mobile_sod.frames.colour_fit import Planes
from mobile_sod.frames.inputs import Frame
from mobile_sod.frames.levels import Value
from mobile_sod.inference.clean_up import bodies
from mobile_sod.inference.regions import Box, Region, box_of
from mobile_sod.runtimes.runner import Runner

MARGIN = 0.2
"""On every side, as a share of the mean of the subjects' width and height."""
WORTHWHILE = 0.5
"""Of the photo's area. A larger window shows too little that is new."""
WEIGHT = 0.7
"""The second mask's, against the first."""
LONGEST_CUT = 0.2
"""Of a window's side. A shorter one only trims a limb, which the first look lacked altogether."""


@dataclass(frozen=True)
class Look:
    window: Box
    """In the upright photo's pixels."""
    frame: Frame
    """Of that window alone."""
    mask: Planes
    body: Region


def closer(runner: Runner, first: Look) -> Look:
    """`first` itself, if its subjects are large, or from closer are lost or overflow the window."""
    photo = first.frame.photo
    if (window := _window(first.body, photo.pixels.size)) is None:
        return first
    frame = framed(first.frame, window)
    before = _zoomed(first.mask, window, photo.pixels.size)
    # Seen in a mirror, the model's errors differ more from the first time, and so average out.
    again = runner.run(frame.image[:, ::-1].copy(), frame.depth[:, ::-1].copy())[:, ::-1]
    mask = np.asarray(WEIGHT * again + (1 - WEIGHT) * before, np.float32).clip(0, 1)
    if not (body := bodies(mask)).any() or _is_cut(body, window, photo.pixels.size):
        return first
    return Look(window, frame, mask, body)


def _is_cut(body: Region, window: Box, size: tuple[int, int]) -> bool:
    """A side of the window that lies inside the photo would give the subject a straight edge."""
    sides = body[:, 0], body[0], body[:, -1], body[-1]
    return any(
        edge != limit and side.mean() > LONGEST_CUT
        for side, edge, limit in zip(sides, window, (0, 0, *size), strict=True)
    )


def framed(frame: Frame, window: Box) -> Frame:
    """The model's inputs for that part of the photo alone."""
    whole = frame.photo.pixels
    part = replace(frame.photo, pixels=whole.crop(window), alpha=None)
    preview = part.preview()
    image = np.asarray(preview.resize(frame.image.shape[1::-1], Image.Resampling.BILINEAR))
    depth = _zoomed(frame.depth, window, whole.size)
    return replace(frame, photo=part, preview=preview, image=image, depth=depth)


def placed(plane: NDArray[Value], window: Box, size: tuple[int, int]) -> NDArray[Value]:
    """A map of the window, with zeros for the rest of a photo of this size."""
    if window == (0, 0, *size):
        return plane
    left, top, right, bottom = window
    down = np.multiply((top, size[1] - bottom), plane.shape[0] / (bottom - top))
    across = np.multiply((left, size[0] - right), plane.shape[1] / (right - left))
    return np.pad(plane, np.rint([down, across]).astype(int))


def _window(body: Region, size: tuple[int, int]) -> Box | None:
    if (box := box_of(body)) is None:
        return None
    left, top, right, bottom = (
        edge / side for edge, side in zip(box, body.shape[::-1] * 2, strict=True)
    )
    margin = MARGIN * (right - left + bottom - top) / 2
    left, top = max(0, left - margin), max(0, top - margin)
    right, bottom = min(1, right + margin), min(1, bottom + margin)
    if (right - left) * (bottom - top) > WORTHWHILE:
        return None
    width, height = size
    return int(left * width), int(top * height), ceil(right * width), ceil(bottom * height)


def _zoomed(plane: NDArray[Value], window: Box, size: tuple[int, int]) -> NDArray[Value]:
    """The part of a squashed map that lies in the window, enlarged to the map's own size."""
    picture = Image.fromarray(plane)
    left, top, right, bottom = (
        edge * cells / pixels
        for edge, cells, pixels in zip(window, picture.size * 2, size * 2, strict=True)
    )
    box = left, top, right, bottom
    return np.asarray(picture.resize(picture.size, Image.Resampling.BILINEAR, box))
