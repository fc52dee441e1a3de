"""Portraits in which a model is tempted to keep the head and drop the body."""

from collections.abc import Callable, Collection

import cv2
import numpy as np
from numpy.random import Generator

from mobile_sod.training.augment import log_uniform, smooth_noise
from staging.pictures import Floats, Picture, Source

SKIN_CHROMA = (0.53, 0.69), (0.31, 0.50)
"""The range of Cr and of Cb."""


def close(random: Generator, picture: Picture) -> Picture:
    """The head fills the frame, and only a strip of the shoulders is left."""
    top, bottom, middle = _extent(picture.mask)
    height = (bottom - top) * random.uniform(0.55, 0.85)
    width = height * random.choice((0.75, 0.75, 1, 1.33))
    left = middle - width * random.uniform(0.4, 0.6)
    return _framed(picture, left, top + height * random.uniform(-0.12, 0.1), width, height)


def cut(random: Generator, picture: Picture) -> Picture:
    """Off centre, so that the picture's edge runs through a shoulder."""
    top, bottom, middle = _extent(picture.mask)
    width = picture.mask.shape[1] * random.uniform(0.6, 0.8)
    height = min(width * random.uniform(1, 1.6), bottom - top)
    left = middle - width * (0.5 + random.choice((-1, 1)) * random.uniform(0.15, 0.3))
    return _framed(picture, left, top - height * random.uniform(0, 0.15), width, height)


def dark(random: Generator, picture: Picture) -> Picture:
    """A lit face, over clothes that are nearly as dark as the ground behind them."""
    photo, mask, _ = picture
    top, bottom, _ = _extent(mask)
    neck = top + (bottom - top) * random.uniform(0.35, 0.6)
    below = ((np.arange(len(mask)) - neck) / (0.12 * len(mask))).clip(0, 1)[:, None]
    chroma = cv2.cvtColor(photo, cv2.COLOR_RGB2YCrCb)[..., 1:]
    low, high = np.transpose(SKIN_CHROMA)
    skin = cv2.GaussianBlur(((chroma > low) & (chroma < high)).all(2).astype(np.float32), (0, 0), 3)
    body = _soft(mask)
    ground = log_uniform(random, 0.1, 1)
    cloth = log_uniform(random, 0.08, 0.35)
    gain = ground * (1 - body) + body * (1 - (1 - cloth) * below * (1 - 0.8 * skin))
    return picture._replace(photo=(photo * gain[..., None]).astype(np.float32))


def dim(random: Generator, picture: Picture) -> Picture:
    """Low, coloured light that falls off across the picture, and a small sensor's noise."""
    photo = picture.photo
    light = log_uniform(random, 0.2, 0.7) * np.exp(_waves(random, picture.mask, 2) * 0.35)
    photo = photo ** random.uniform(1, 1.5) * light[..., None] * random.uniform(0.75, 1.15, 3)
    grain = random.normal(0, random.uniform(0.004, 0.03), photo.shape)
    return picture._replace(photo=(photo + grain).astype(np.float32))


def in_a_room(random: Generator, picture: Picture, room: Picture) -> Picture:
    """In front of furniture, with the room's real depth."""
    assert room.nearness is not None
    height, width = picture.mask.shape
    scale = max(height / room.mask.shape[0], width / room.mask.shape[1]) * random.uniform(1.15, 1.8)
    photo, nearness = (
        np.asarray(cv2.resize(part, None, fx=scale, fy=scale), np.float32)
        for part in (room.photo, room.nearness)
    )
    top, left = (random.uniform(0.3, 0.7, 2) * np.subtract(nearness.shape, (height, width))).round()
    wall = Picture(photo, nearness, nearness).cropped(left, top, width, height)
    # Eroded, or the old background would leave a rim that gives the outline away.
    body = _soft(np.asarray(cv2.erode(picture.mask, np.ones((2, 2))), np.float32))[..., None]
    return Picture(picture.photo * body + wall.photo * (1 - body), picture.mask, wall.nearness)


def with_depth(random: Generator, picture: Picture) -> Picture:
    """A phone's coarse depth: a rounded person, leaning, in front of whatever is behind."""
    mask, behind = picture.mask, picture.nearness
    if behind is None:
        behind = 0.5 + 0.2 * _waves(random, mask, int(random.integers(2, 6)))
    inside = cv2.distanceTransform((mask > 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    lean = np.linspace(0, random.uniform(-0.3, 0.25), len(mask))[:, None]
    person = 0.65 + random.uniform(0.1, 0.3) * np.sqrt(inside / (inside.max() + 1)) + lean
    person += 0.03 * _waves(random, mask, 6)
    edge = cv2.GaussianBlur(mask, (0, 0), log_uniform(random, 0.7, 4))
    nearness = edge * person + (1 - edge) * behind * random.uniform(0.15, 0.7)
    return picture._replace(nearness=(nearness - nearness.min()) / np.ptp(nearness))


HARDSHIPS: dict[str, Callable[[Generator, Picture], Picture]] = {
    "dark": dark,
    "close": close,
    "cut": cut,
    "dim": dim,
}


def portrait(
    random: Generator, selfie: Picture, hardships: Collection[str], rooms: Source | None = None
) -> Picture:
    if rooms:
        selfie = in_a_room(random, selfie, rooms.any(random))
    for name, harden in HARDSHIPS.items():
        if name in hardships:
            selfie = harden(random, selfie)
    return with_depth(random, selfie)


def any_portrait(random: Generator, selfie: Picture, rooms: Source) -> Picture:
    framing = str(random.choice(("close", "close", "cut", "whole")))
    light = [name for name, share in (("dark", 0.4), ("dim", 0.25)) if random.random() < share]
    return portrait(random, selfie, [framing, *light], rooms if random.random() < 0.35 else None)


def _extent(mask: Floats) -> tuple[int, int, float]:
    """The person's first and last row, and the column under the middle of the head."""
    rows, columns = np.nonzero(mask > 0.5)
    top, bottom = int(rows[0]), int(rows[-1])
    return top, bottom, float(columns[rows <= top + (bottom - top) // 4].mean())


def _framed(picture: Picture, left: float, top: float, width: float, height: float) -> Picture:
    rows, columns = picture.mask.shape
    width, height = min(width, columns), min(height, rows)
    left, top = min(max(left, 0), columns - width), min(max(top, 0), rows - height)
    return picture.cropped(left, top, width, height)


def _soft(mask: Floats) -> Floats:
    return np.asarray(cv2.GaussianBlur(mask, (0, 0), 0.8), np.float32)


def _waves(random: Generator, like: Floats, cells: int) -> Floats:
    return smooth_noise(random, cells, max(like.shape))[: like.shape[0], : like.shape[1]]
