"""Clips made from labelled photos, so that each frame's motion and mask are known."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from PIL import Image

NOISE = 8
"""In grey levels, as from a phone indoors."""
Shot = tuple[Image.Image, Callable[[Image.Image], Image.Image]]
"""A frame, and what moves its mask back onto the still photo."""


def noisy(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    pixels = np.asarray(picture)
    grain = NOISE * random.standard_normal(pixels.shape, np.float32)
    return Image.fromarray((pixels + grain + 0.5).clip(0, 255).astype(np.uint8))


def shaking(photo: Image.Image, frames: int, seed: int = 0) -> Iterator[Shot]:
    """Each frame is up to 2% to the side and a degree askew, whatever the last one was."""
    random = np.random.default_rng(seed)
    margin = round(0.04 * max(photo.size))
    inner = margin, margin, photo.width - margin, photo.height - margin
    for _ in range(frames):
        angle = random.uniform(-1, 1)
        x, y = (random.uniform(-0.02, 0.02, 2) * max(photo.size)).tolist()

        def align(mask: Image.Image, a: float = angle, x: float = x, y: float = y) -> Image.Image:
            centre = mask.width / 2 + x, mask.height / 2 + y
            back = mask.rotate(-a, Image.Resampling.BILINEAR, center=centre, translate=(-x, -y))  # type: ignore[arg-type]
            return back.crop((margin, margin, mask.width - margin, mask.height - margin))

        frame = photo.rotate(angle, Image.Resampling.BILINEAR, translate=(x, y)).crop(inner)
        yield noisy(frame, random), align


def flicker(masks: Iterable[Image.Image]) -> float:
    """The mean change between aligned masks, in grey levels."""
    arrays = (np.asarray(mask, np.float32) for mask in masks)
    return float(np.mean([abs(first - second).mean() for first, second in pairwise(arrays)]))


def crossing(
    photo: Image.Image, mask: Image.Image, scenery: Image.Image, frames: int, speed: float
) -> Iterator[tuple[Image.Image, NDArray[np.bool_]]]:
    """The photo's subject goes to and fro before still scenery, by `speed` of the width a frame.
    Each frame comes with its true mask."""
    random, scenery = np.random.default_rng(0), scenery.resize(photo.size)
    for frame in range(frames):
        shift = round((abs(frame * speed % 0.8 - 0.4) - 0.2) * photo.width), 0
        moved, truth = (each.rotate(0, translate=shift) for each in (photo, mask))
        yield noisy(Image.composite(moved, scenery, truth), random), np.asarray(truth) > 127
