"""Depth from beside a photo, whatever form its sensor wrote, turned as the photo is."""

import re
from dataclasses import dataclass
from math import log
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mobile_sod.errors import MobileSodError
from mobile_sod.frames import channel, decoding, tiff
from mobile_sod.frames.arrays import NAMED_AS_DEPTH, read_array
from mobile_sod.frames.channel import Grey, Nearness
from mobile_sod.frames.kinds import unread_kind
from mobile_sod.frames.limits import require_size
from mobile_sod.frames.photo import Photo, Source, file_of
from mobile_sod.frames.settings import DepthFormat

# Benchmarks' maps are a few pixels off their photos' shapes, but 3:2 is not 4:3.
ASPECT_TOLERANCE = log(1.1)
# Lossy formats tint grey by a few levels; a colour map differs by far more, nearly everywhere.
GREY_SPREAD, COLOURED_SHARE = 24, 0.05
NAMED_AS_DISPARITY = re.compile(r"(?<![a-z])disp(arity)?(map)?(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Depth:
    values: Nearness | Grey
    """Upright, at its own size."""
    source: str


def load_depth(source: Source, photo: Photo, form: DepthFormat = DepthFormat.AUTO) -> Depth:
    own_orientation, label = 1, ""
    if file := file_of(source, "The depth file"):
        name = str(file[1])
        samples, own_orientation, label = _read_file(*file)
    elif isinstance(source, Image.Image):
        name = "The depth image"
        samples, own_orientation = _read_picture(source, name)
    else:
        name, samples = "The depth array", np.asarray(source)
    plane = one_plane(samples, name)
    if form == DepthFormat.AUTO and plane.dtype != np.uint8 and NAMED_AS_DISPARITY.search(label):
        form = DepthFormat.DISPARITY
    values = _to_nearness(plane, form, name)
    orientation = photo.orientation if own_orientation == 1 else 1
    turned = turn_to_fit(values, photo.pixels.size, orientation)
    if turned is None:
        raise mismatch(values, name, photo.pixels.size, photo.name)
    return Depth(turned, name)


def mismatch(
    values: Nearness | Grey, name: str, size: tuple[int, int], partner: str
) -> MobileSodError:
    """For a map that does not lie as its partner of this (width, height) does."""
    return MobileSodError(
        f"{name} is {values.shape[1]}x{values.shape[0]} but {partner} is {size[0]}x{size[1]}. "
        + (
            "Rotate one so that they match."
            if fits(values.T, size)
            else "Crop them to the same view."
        )
    )


def turn_to_fit(
    values: Nearness | Grey, size: tuple[int, int], orientation: int
) -> Nearness | Grey | None:
    """Depth lies as the photo's stored pixels do, unless its shape says that it is upright."""
    turned = turn(values, orientation)
    best = min(turned, values, key=lambda each: _misfit(each, size))
    return best if fits(best, size) else None


def turn(values: Nearness | Grey, orientation: int) -> Nearness | Grey:
    if orientation not in decoding.TURNS:
        return values
    return np.asarray(Image.fromarray(values).transpose(decoding.TURNS[orientation]))


def fits(values: Nearness | Grey, size: tuple[int, int]) -> bool:
    return _misfit(values, size) <= ASPECT_TOLERANCE + 0.5 / int(min(values.shape))


def _misfit(values: Nearness | Grey, size: tuple[int, int]) -> float:
    return abs(log(values.shape[1] * size[1] / (values.shape[0] * size[0])))


def samples_of(picture: Image.Image) -> NDArray[Any]:
    """Pillow's `convert("L")` would clip 16 bits, and hide false colour."""
    plain = picture.mode in ("L", "F") or picture.mode.startswith("I")
    return np.asarray(picture if plain else picture.convert("RGB"))


def one_plane(samples: NDArray[Any], name: str) -> NDArray[Any]:
    plane = samples.squeeze() if samples.ndim > 2 else samples
    if plane.dtype.kind not in "uif" or plane.ndim < 2 or plane.shape[2:] not in ((), (3,), (4,)):
        raise MobileSodError(
            f"{name} holds {samples.dtype} of shape {samples.shape}. "
            "Depth is numbers of shape (height, width)."
        )
    require_size(plane.shape, name)
    if plane.ndim == 2:
        return plane
    red, green, blue = np.moveaxis(plane[::3, ::3, :3], -1, 0).astype(np.float32)
    spread = GREY_SPREAD if plane.dtype == np.uint8 else 0
    with np.errstate(invalid="ignore"):
        coloured = np.maximum(abs(red - green), abs(blue - green)) > spread
    if coloured.mean() > COLOURED_SHARE:
        raise MobileSodError(
            f"{name} is in false colour, from which depth cannot be recovered. "
            "Save the depth itself, as grey, 16-bit or .npy."
        )
    return plane[..., 1]


def _read_file(source: Path | IO[bytes], name: Path | str) -> tuple[NDArray[Any], int, str]:
    """Its samples, the orientation that they were turned by, and what they are called."""
    label = source.stem if isinstance(source, Path) else ""
    with decoding.stream_of(source, name) as file:
        if array := read_array(file, name):
            return array[0], 1, array[1] if NAMED_AS_DEPTH.fullmatch(array[1]) else label
        if (page := tiff.main_page(file, name)) and page.samples is not None:
            plane = one_plane(page.samples, str(name)).astype(np.float32)
            return turn(plane, page.orientation), page.orientation, label
        if isinstance(source, Path) and (kind := unread_kind(source)):
            raise MobileSodError(
                f"{name} is {kind} that cannot be read. Save depth as .npy, 16-bit PNG or TIFF."
            )
        with decoding.opened(file, name) as picture:
            return *_read_picture(picture, str(name)), label


def _read_picture(picture: Image.Image, name: str) -> tuple[NDArray[Any], int]:
    # The top byte alone would leave a room some twenty levels.
    if decoding.has_wide_channels(picture):
        raise MobileSodError(f"{name} has several 16-bit channels. Save the depth as one.")
    with decoding.reading(name):
        orientation = decoding.orientation_of(picture)
        return samples_of(decoding.upright(picture)), orientation


def _to_nearness(samples: NDArray[Any], form: DepthFormat, name: str) -> Nearness | Grey:
    if form == DepthFormat.DEPTH16:
        if samples.dtype.kind == "f" or samples.itemsize == 1:
            raise MobileSodError(f"{name} holds {samples.dtype}, but DEPTH16 is 16-bit integers.")
        return channel.from_depth16(samples.astype(np.uint16))
    if form == DepthFormat.DISPARITY:
        return channel.from_disparity(samples)
    if form == DepthFormat.AUTO and samples.dtype == np.uint8:
        return samples
    return channel.from_distance(samples)
