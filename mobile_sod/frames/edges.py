"""Bringing the model's small mask to full size along the photo's own edges.

As in the fast guided filter (He and Sun, 2015), a linear map from colour to mask is fitted on a
coarse grid and applied to the full-size pixels. Taking its result as the mask would print the
photo's texture around the object. Here it is only a bounded vote, added to the model's log-odds,
so what the model is sure of stays as it is.
"""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from mobile_sod.frames.colour_fit import Planes, fit_colours
from mobile_sod.frames.levels import to_grey_levels
from mobile_sod.frames.photo import Photo

Level = TypeVar("Level", np.uint8, np.float32)

SETTLED = 3.5
"""Log-odds that give exactly 0 or 1, so that no haze is left."""
STRIP_ROWS = 32


@dataclass(frozen=True)
class Pass:
    vote: float
    """The most that colour adds to the log-odds, or takes from them."""
    noise: float
    """In grey levels. A smaller difference is no edge."""
    choke: float = 0
    """Taken from the vote, so that pixels which mix both colours go with the background."""


FIRST = Pass(vote=2, noise=8)
# A large photo is refined as its preview first. A clear difference of colour then has the last word
# within a few of the preview's pixels of that outline, or a rim of background would stay on it.
LAST, LAST_REACH = Pass(vote=6, noise=20, choke=1), 3


def refine(
    mask: Planes,
    photo: Photo,
    preview: Image.Image,
    squashed: NDArray[np.uint8],
    dtype: type[Level],
) -> NDArray[Level]:
    """`mask`, in 0..1, at the photo's size as floats or as 0..255. The model saw `squashed`."""
    guide = Image.fromarray(squashed)
    scale = mask.shape[1] / preview.width, mask.shape[0] / preview.height
    if photo.reduction == 1:
        return _enlarge(_field(mask, guide, FIRST), preview, scale, FIRST.vote, dtype)
    levels = _enlarge(_field(mask, guide, FIRST), preview, scale, FIRST.vote, np.uint8)
    loosened = Image.fromarray(levels).filter(ImageFilter.BoxBlur(LAST_REACH))
    field = _field(np.asarray(loosened) / np.float32(255), preview, LAST)
    return _enlarge(field, photo.pixels, (1 / photo.reduction,) * 2, LAST.vote, dtype)


def bilinear(mask: Planes, size: tuple[int, int], dtype: type[Level]) -> NDArray[Level]:
    """The same without refinement, as an app shows it."""
    if dtype is np.uint8:
        levels = Image.fromarray(to_grey_levels(mask))
        return np.array(levels.resize(size, Image.Resampling.BILINEAR))
    # For floats, this is quicker than going through Pillow.
    left, across = _places(size[0], mask.shape[1] / size[0], mask.shape[1])
    top, down = _places(size[1], mask.shape[0] / size[1], mask.shape[0])
    wide, result = _blend(mask, left, across, axis=1), np.empty(size[::-1], dtype)
    steps = np.diff(wide, axis=0)
    for start in range(0, size[1], 2 * STRIP_ROWS):
        strip = slice(start, start + 2 * STRIP_ROWS)
        result[strip] = wide[top[strip]] + steps[top[strip]] * down[strip, None]
    return result


def firm(mask: Planes) -> NDArray[np.uint8]:
    """As 0..255 with no haze, which is what `refine` gives where colour says nothing."""
    return _to_levels(_log_odds(mask, SETTLED), 255).astype(np.uint8)


def _log_odds(mask: Planes, limit: float) -> Planes:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(mask / (1 - mask)).clip(-limit, limit))


def _field(mask: Planes, guide: Image.Image, step: Pass) -> Planes:
    """Five planes: the vote's red, green, blue and constant terms, and the mask's log-odds."""
    odds = _log_odds(mask, SETTLED + step.vote)
    terms = fit_colours(step.vote * np.tanh(odds) - step.choke, guide, step.noise)
    return np.concatenate([terms, odds[None]])


def _enlarge(
    field: Planes, photo: Image.Image, scale: tuple[float, float], vote: float, dtype: type[Level]
) -> NDArray[Level]:
    """Strip by strip, to stay in the cache, and only in the columns that the vote can change."""
    width, height = photo.size
    left, across = _places(width, scale[0], field.shape[2])
    top, down = _places(height, scale[1], field.shape[1])
    sides = np.trunc(field[4] / (SETTLED + vote)).astype(np.int8)
    white = 255 if dtype is np.uint8 else 1
    result = np.empty((height, width), dtype)
    for start in range(0, height, STRIP_ROWS):
        strip = slice(start, min(start + STRIP_ROWS, height))
        cells = slice(top[start], top[strip.stop - 1] + 2)
        side = sides[cells].sum(0)
        side = (side[:-1] + side[1:]).take(left)
        result[strip] = (side > 0) * dtype(white)
        columns = np.flatnonzero(abs(side) < 2 * (cells.stop - cells.start))
        if columns.size:
            terms = _blend(field[:, cells], left[columns], across[columns], axis=2)
            terms = _blend(terms, top[strip] - cells.start, down[strip, None], axis=1)
            box = int(columns[0]), start, int(columns[-1]) + 1, strip.stop
            odds = _poll(terms, photo.crop(box), columns, vote)
            result[strip, columns] = _to_levels(odds, white)
    return result


def _poll(terms: Planes, pixels: Image.Image, columns: NDArray[np.intp], vote: float) -> Planes:
    # As four bytes, a pixel is copied out of Pillow and picked in one move each.
    words = np.frombuffer(pixels.tobytes("raw", "RGBX"), np.uint32).reshape(pixels.height, -1)
    colours = words.take(columns - columns[0], 1)[..., None].view(np.uint8)
    odds: Planes = terms[3]
    for channel in range(3):
        terms[channel] *= colours[..., channel].astype(np.float32)
        odds += terms[channel]
    odds.clip(-vote, vote, out=odds)
    odds += terms[4]
    return odds


def _to_levels(odds: Planes, white: int) -> Planes:
    """A sigmoid, in place, that reaches its ends. Bytes gain the half that rounds them."""
    odds *= 0.5
    np.tanh(odds, out=odds)
    odds *= np.float32(0.50001 * white / np.tanh(SETTLED / 2))
    odds += 0.5 if white == 1 else 128
    return odds.clip(0, white, out=odds)


def _places(pixels: int, scale: float, cells: int) -> tuple[NDArray[np.intp], Planes]:
    """For each pixel, the cell before it and the way from there to the next."""
    places = ((np.arange(pixels) + 0.5) * scale - 0.5).clip(0, cells - 1)
    before = np.minimum(places.astype(np.intp), cells - 2)
    return before, (places - before).astype(np.float32)


def _blend(planes: Planes, before: NDArray[np.intp], weight: Planes, axis: int) -> Planes:
    blended: Planes = np.diff(planes, axis=axis).take(before, axis, mode="clip")
    blended *= weight
    blended += planes.take(before, axis, mode="clip")
    return blended
