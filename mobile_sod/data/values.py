"""The numbers that a mask's or a saliency map's file holds, however it was saved."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mobile_sod.errors import MobileSodError
from mobile_sod.frames.decoding import opened, reading, upright
from mobile_sod.frames.levels import to_grey_levels
from mobile_sod.frames.limits import require_size

COLOUR = 1 << 24
"""Added to a packed colour, which keeps it apart from the grey levels."""
LOSSY = ("JPEG", "MPO", "AVIF", "HEIF")


def colour_value(red: int, green: int, blue: int) -> int:
    return red if red == green == blue else COLOUR | red << 16 | green << 8 | blue


@dataclass(frozen=True)
class Values:
    values: NDArray[Any]
    """Integers: levels, a palette's indices, or what `colour_value` gives."""
    levels: NDArray[np.uint8]
    """How it looks, as 0..255."""
    has_levels: bool = False
    """Its encoding cannot keep numbered regions apart."""


def read_values(path: Path) -> Values:
    if path.suffix.lower() == ".npy":
        return _from_array(_read_array(path))
    with opened(path, path) as stored:
        lossy, picture = stored.format in LOSSY, upright(stored)
    if picture.mode == "F" or picture.mode.startswith("I"):
        return _from_array(np.asarray(picture))
    if picture.mode == "P" and (indexed := _from_palette(picture)):
        return indexed
    if picture.has_transparency_data:
        # What is transparent is background, whichever colour lies under it. A brush that only
        # dents the opacity has not drawn the mask in it.
        alpha = np.asarray(picture.convert("RGBA").getchannel("A"))
        if alpha.min() <= 128:
            return Values(alpha, alpha, has_levels=True)
    if picture.mode not in ("L", "1", "LA"):
        red, green, blue = map(np.asarray, picture.convert("RGB").split())
        if (coloured := (red != green) | (green != blue)).any():
            brightest = np.maximum(np.maximum(red, green), blue)
            if lossy:
                return Values(brightest, brightest, has_levels=True)
            packed = COLOUR | red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue
            return Values(np.where(coloured, packed, red), brightest)
    grey = np.asarray(picture.convert("L"))
    return Values(grey, grey, lossy)


def _from_palette(picture: Image.Image) -> Values | None:
    """Its indices, where they are numbers and not only a short way to store greys."""
    indices, colours = np.asarray(picture), np.zeros((256, 3), np.uint8)
    palette = np.reshape(picture.getpalette() or [], (-1, 3))
    colours[: len(palette)] = palette
    used = [index for index, count in enumerate(picture.histogram()) if count]
    looks = colours[used].max(1)
    if (colours == colours[:, :1]).all() and len(set(looks)) == len(used):
        return None
    is_black_elsewhere = used[0] == 0 and looks[0] > 0 and 0 in looks
    if is_black_elsewhere or picture.info.get("transparency", 0) != 0:
        return None
    return Values(indices, colours.max(1)[indices])


def _read_array(path: Path) -> NDArray[Any]:
    with reading(path):
        array = np.asarray(np.lib.format.open_memmap(path, "r")).squeeze()
    if array.ndim != 2 or array.dtype.kind not in "buif":
        raise MobileSodError(f"{path} is not an array of numbers of shape (height, width).")
    require_size(array.shape, path)
    return array


def _from_array(array: NDArray[Any]) -> Values:
    if array.dtype.kind in "bf":
        array = np.nan_to_num(array.astype(np.float32))
        if array.max() <= 1 and array.min() > -1:
            levels = to_grey_levels(array)
            return Values(levels, levels, has_levels=True)
        array = np.rint(array).astype(np.int32)
    levels = (array >> 8 if array.max() > 255 else array).clip(0, 255).astype(np.uint8)
    return Values(array, levels)
