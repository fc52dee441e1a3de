"""Squashed whole, a panorama or a tall screenshot leaves too thin a subject for the model to find.
So it sees windows of an ordinary shape along the photo, and the one that it is surest of counts."""

from math import ceil

import numpy as np

from mobile_sod.frames.inputs import Frame
from mobile_sod.inference.looking import probability
from mobile_sod.inference.regions import Box
from mobile_sod.inference.second_look import framed
from mobile_sod.runtimes.runner import Mask, Runner

LONG = 2.5
"""How many times longer than the model's input, for its breadth, a photo is when this begins."""
WINDOW = 1.5
"""The same measure of a window."""
MOST_WINDOWS = 24
SPECK = 0.01
"""Of a mask's area. It keeps a few sure cells from outranking a subject."""

View = tuple[Box, Frame, Mask]
"""A window in the upright photo's pixels, its own frame, and the model's mask of that."""


def best_view(runner: Runner, frame: Frame) -> View:
    """The whole photo, unless it is long and a window shows its subject better."""
    size, fed = frame.photo.pixels.size, frame.image.shape[1::-1]
    whole: View = (0, 0, *size), frame, probability(runner, frame)
    squeeze = size[0] / fed[0], size[1] / fed[1]
    if max(squeeze) <= LONG * min(squeeze) or max(squeeze) <= 1:
        return whole
    axis = int(squeeze[1] > squeeze[0])
    length = size[axis]
    span = ceil(max(WINDOW * min(squeeze) * fed[axis], 2 * length / (MOST_WINDOWS + 1)))

    def view(start: float) -> View:
        edges = [0, 0, *size]
        edges[axis] = round(min(max(start, 0), length - span))
        edges[axis + 2] = edges[axis] + span
        window = edges[0], edges[1], edges[2], edges[3]
        return window, (part := framed(frame, window)), probability(runner, part)

    starts = np.linspace(0, length - span, ceil(2 * length / span) - 1)
    window, _, mask = max(map(view, starts), key=_sureness)
    if not (profile := mask.sum(axis)).any():
        return whole
    centre = np.average(np.arange(len(profile)) + 0.5, weights=profile) / len(profile)
    centred = view(window[axis] + (centre - 0.5) * span)
    return whole if _runs_on(centred, whole, axis) else max(whole, centred, key=_sureness)


def _sureness(view: View) -> float:
    mask = view[2]
    return float(np.mean(mask > 0.9) / (np.mean(mask > 0.1) + SPECK))


def _runs_on(part: View, whole: View, axis: int) -> bool:
    """Both views have a subject that crosses an edge which the window cuts."""
    inside, everywhere = (np.asarray((each[2] > 0.5).any(axis)) for each in (part, whole))
    length = whole[0][axis + 2]
    return any(
        0 < edge < length and inside[end] and everywhere[edge * len(everywhere) // length]
        for edge, end in zip(part[0][axis::2], (0, -1), strict=True)
    )
