"""Picture files: which are read, how large, and which way up."""

import hashlib
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from io import BytesIO
from pathlib import Path
from typing import IO

from PIL import (
    ExifTags,
    Image,
    ImageFile,
    JpegImagePlugin,
    PngImagePlugin,
    TiffImagePlugin,
    UnidentifiedImageError,
)
from pillow_heif import register_heif_opener

from mobile_sod.errors import MobileSodError
from mobile_sod.frames import jpeg, tiff
from mobile_sod.frames.bit_depth import to_bytes
from mobile_sod.frames.kinds import RAW, not_a_photo, unread_kind
from mobile_sod.frames.limits import MAX_PIXELS, MAX_TEXT_BYTES, require_size, too_large

# Pillow knows many more, some of which it hands to other programs.
FORMATS = (
    JpegImagePlugin.JpegImageFile.format,
    PngImagePlugin.PngImageFile.format,
    TiffImagePlugin.TiffImageFile.format,
    *("HEIF", "WEBP", "BMP", "AVIF", "GIF", "PPM", "JPEG2000"),
)
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""By EXIF orientation, from the stored pixels to upright."""
WIDE_CHANNELS = re.compile(r"(RGB[AX]?|LA);16[BLN]")

register_heif_opener(thumbnails=False)
# Pillow's own limit is below what phones now take, and cannot be set for one call.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, MAX_TEXT_BYTES)
PngImagePlugin.MAX_TEXT_MEMORY = max(PngImagePlugin.MAX_TEXT_MEMORY, MAX_TEXT_BYTES)
# NumPy's default is float64, which Pillow can unpack but does not list for TIFF.
for _order, _unpacker in ((b"II", "F;64F"), (b"MM", "F;64BF")):
    TiffImagePlugin.OPEN_INFO.setdefault((_order, 1, (3,), 1, (64,), ()), ("F", _unpacker))


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Turn whatever a decoder raises inside the block into one line about `name`."""
    try:
        yield
    except MobileSodError:
        raise
    except FileNotFoundError as error:
        raise MobileSodError(f"{name} does not exist.") from error
    except Image.DecompressionBombError as error:
        raise too_large(name) from error
    except MemoryError as error:
        raise MobileSodError(f"{name} does not fit in memory. Scale it down.") from error
    except Exception as error:  # On damaged files, the decoders raise a dozen kinds.
        if isinstance(name, Path) and name.is_file() and not name.stat().st_size:
            problem = "is empty. Copy it again."
        elif isinstance(error, UnidentifiedImageError):
            if isinstance(name, Path) and (kind := unread_kind(name)):
                raise not_a_photo(name, kind) from error
            problem = "is damaged, or is not a JPEG, HEIC, PNG, WebP, BMP or TIFF picture."
        elif isinstance(error, OSError) and error.strerror:
            problem = f"cannot be read: {error.strerror}."
        else:
            problem = f"is damaged or cut short ({' '.join(str(error).split())}). Copy it again."
        raise MobileSodError(f"{name} {problem}") from error


def file_digest(path: Path) -> bytes:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@contextmanager
def stream_of(source: Path | IO[bytes], name: Path | str) -> Iterator[IO[bytes]]:
    """At its start. Whatever a decoder raises inside the block becomes one line."""
    with (
        reading(name),
        source.open("rb") if isinstance(source, Path) else nullcontext(source) as file,
    ):
        stream = file if file.seekable() else BytesIO(file.read())
        stream.seek(0)
        yield stream


@contextmanager
def opened(source: Path | IO[bytes], name: Path | str) -> Iterator[Image.Image]:
    """A picture whose header has passed, and whose pixels are as a rule not yet decoded."""
    with stream_of(source, name) as file:
        # Many raw files open as their own thumbnail.
        if isinstance(source, Path) and unread_kind(source) == RAW:
            raise not_a_photo(name, RAW)
        page = tiff.main_page(file, name)
        if page and page.samples is not None:
            deep = Image.fromarray(to_bytes(page.samples, name))
            deep.getexif()[ExifTags.Base.Orientation] = page.orientation
            deep.info["icc_profile"] = page.profile
            yield deep
            return
        with Image.open(file, formats=FORMATS) as picture:
            if page:
                picture.seek(page.number)
            require_size(picture.size, name)
            yield picture


def orientation_of(picture: Image.Image) -> int:
    """How the file stores its pixels, as an EXIF orientation. Ask before they are decoded."""
    orientation = picture.info.get("original_orientation") if picture.format == "HEIF" else None
    orientation = orientation or _pending_orientation(picture)
    return orientation if orientation in TURNS else 1


def _pending_orientation(picture: Image.Image) -> int:
    try:
        return int(picture.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, TypeError, ValueError):  # Viewers, too, show a photo with broken EXIF.
        return 1


def _correct_byte_order(picture: Image.Image) -> None:
    """libtiff unpacks a compressed TIFF to native order, and Pillow would swap these again."""
    if isinstance(picture, TiffImagePlugin.TiffImageFile) and picture.tile:
        tile = picture.tile[0]
        if tile.codec_name == "libtiff" and isinstance(tile.args, tuple):
            unpacker = re.sub(r"(?<=\d)B(?=[FS]$)", "N", tile.args[0])
            picture.tile = [tile._replace(args=(unpacker, *tile.args[1:]))]


def _decoded(picture: Image.Image) -> Image.Image:
    try:
        picture.load()
    except OSError:
        if isinstance(picture, JpegImagePlugin.JpegImageFile) and picture.fp:
            picture.fp.seek(0)
            if whole := jpeg.without_end_marker(picture.fp.read()):
                return whole
        raise
    return picture


def upright(picture: Image.Image) -> Image.Image:
    """Decode and turn. Unlike `ImageOps.exif_transpose`, this never copies or rewrites EXIF."""
    _correct_byte_order(picture)
    picture = _decoded(picture)  # The HEIF and TIFF decoders turn it themselves, and clear the tag.
    turn = TURNS.get(_pending_orientation(picture))
    return picture if turn is None else picture.transpose(turn)


def has_wide_channels(picture: Image.Image) -> bool:
    """Several of 16 bits, of which Pillow keeps only the top byte. Ask before it is decoded."""
    return bool(WIDE_CHANNELS.search(str(getattr(picture, "tile", ""))))


def low_bytes(picture: ImageFile.ImageFile) -> Image.Image:
    """Upright: what Pillow drops of wide channels, got by reading them in the other byte order."""

    def swapped(mode: str) -> str:
        big = mode.endswith("B") or (mode.endswith("N") and sys.byteorder == "big")
        return mode[:-1] + ("L" if big else "B")

    picture.tile = [
        tile._replace(args=swapped(tile.args))
        if isinstance(tile.args, str)
        else tile._replace(args=(swapped(tile.args[0]), *tile.args[1:]))
        for tile in picture.tile
        if tile.args
    ]
    return upright(picture)
