"""A photo from any source, upright and in 8-bit RGB."""

from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile

from mobile_sod.contract import Extent
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.bit_depth import to_bytes
from mobile_sod.frames.decoding import (
    has_wide_channels,
    low_bytes,
    opened,
    orientation_of,
    reading,
    upright,
)
from mobile_sod.frames.limits import require_size

# By the shorter side. Video frames are below the first, and so match an app's arithmetic.
LARGE_SIDE, PREVIEW_SIDE = 1100, 384

Source = str | PathLike[str] | bytes | bytearray | memoryview | Image.Image | NDArray[Any]
Origin = Path | IO[bytes] | Image.Image


@dataclass(frozen=True)
class Photo:
    pixels: Image.Image
    """Upright RGB, on white where the photo is transparent."""
    name: str
    orientation: int = 1
    """How its file stores it, as an EXIF orientation."""
    alpha: Image.Image | None = None
    profile: bytes | None = None
    """The ICC profile of `pixels`."""
    origin: Origin | None = None
    """Where to look for embedded depth."""

    @property
    def reduction(self) -> int:
        side = min(self.pixels.size)
        return side // PREVIEW_SIDE if side > LARGE_SIDE else 1

    def preview(self) -> Image.Image:
        """A large photo averaged in blocks of `reduction`, which is far quicker than a resize."""
        return self.pixels.reduce(self.reduction) if self.reduction > 1 else self.pixels


def open_picture(path: Path) -> Image.Image:
    """Decode a picture file and turn it upright."""
    with opened(path, path) as picture:
        return upright(picture)


def file_of(source: Source, unnamed: str) -> tuple[Path | IO[bytes], Path | str] | None:
    """The file and its name, if `source` is one."""
    if isinstance(source, str | PathLike):
        return Path(source), Path(source)
    if isinstance(source, bytes | bytearray | memoryview):
        return BytesIO(source), unnamed
    return None


def load_photo(source: Source) -> Photo:
    if file := file_of(source, "The photo"):
        return _from_file(*file)
    if isinstance(source, Image.Image):
        filename = getattr(source, "filename", None)
        name = str(filename or "The photo")
        require_size(source.size, name)
        with reading(name):
            # Once decoded, a picture lets go of its stream, unless that has further frames.
            stream = getattr(source, "_fp" if source.format == "MPO" else "fp", None)
            return _from_picture(source, name, Path(name) if filename else stream or source)
    picture = _from_array(np.asarray(source), "The photo")
    return Photo(picture, "The photo") if picture.mode == "RGB" else load_photo(picture)


def squash(picture: Image.Image, size: int | Extent) -> NDArray[np.uint8]:
    """Resize, whatever the aspect, as the papers do."""
    return np.asarray(picture.resize(Extent.of(size).size, Image.Resampling.BILINEAR))


def _from_file(file: Path | IO[bytes], name: Path | str) -> Photo:
    with opened(file, name) as picture:
        is_wide = has_wide_channels(picture) and picture.mode == "RGB"
        photo = _from_picture(picture, str(name), file)
    if not is_wide or (high := np.asarray(photo.pixels)).max() >= 64:
        return photo
    # Fewer than 16 bits may be in use, and then the top byte alone is nearly black.
    with opened(file, name) as picture:
        assert isinstance(picture, ImageFile.ImageFile)
        samples = high * np.uint16(256) + np.asarray(low_bytes(picture))
    return replace(photo, pixels=_from_array(samples, photo.name))


def _from_picture(picture: Image.Image, name: str, origin: Origin) -> Photo:
    orientation, profile = orientation_of(picture), picture.info.get("icc_profile")
    may_hold_depth = picture.format in ("JPEG", "MPO", "HEIF")
    picture, alpha = upright(picture), None
    if picture.mode == "F" or picture.mode.startswith("I"):
        picture = _from_array(np.asarray(picture), name)
    if picture.has_transparency_data:
        alpha = (picture if picture.mode == "RGBA" else picture.convert("RGBA")).getchannel("A")
    if profile and profile[16:20] != b"RGB ":
        picture, profile = _to_srgb(picture, profile), None
    if alpha:
        layer, picture = picture.convert("RGBA"), Image.new("RGB", picture.size, "white")
        picture.paste(layer, mask=alpha)
    pixels = picture if picture.mode == "RGB" else picture.convert("RGB")
    return Photo(
        pixels, name, orientation, alpha, profile or None, origin if may_hold_depth else None
    )


def _to_srgb(picture: Image.Image, profile: bytes) -> Image.Image:
    """A CMYK or grey profile cannot go with RGB pixels, so it is applied now if it can be."""
    from PIL import ImageCms

    with suppress(ImageCms.PyCMSError):
        srgb = ImageCms.createProfile("sRGB")
        return (
            ImageCms.profileToProfile(picture, BytesIO(profile), srgb, outputMode="RGB") or picture
        )
    return picture


def _from_array(values: NDArray[Any], name: str) -> Image.Image:
    if values.ndim < 2 or values.shape[2:] not in ((), (1,), (3,), (4,)):
        raise MobileSodError(
            f"{name} has shape {values.shape}. Pass a path, bytes, a PIL image, or an array of "
            "shape (height, width) or (height, width, 3 or 4)."
        )
    require_size(values.shape, name)
    return Image.fromarray(to_bytes(values[..., 0] if values.shape[2:] == (1,) else values, name))
