"""The depth that phones keep inside a photo's file."""

import math
from base64 import b64decode
from contextlib import nullcontext
from io import BytesIO
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from mobile_sod.errors import MobileSodError
from mobile_sod.frames import channel, jpeg, xmp
from mobile_sod.frames.channel import Grey, Nearness
from mobile_sod.frames.decoding import opened, orientation_of, reading, stream_of
from mobile_sod.frames.depth import Depth, fits, one_plane, samples_of, turn, turn_to_fit
from mobile_sod.frames.limits import require_size
from mobile_sod.frames.photo import Origin, Photo

GDEPTH = "http://ns.google.com/photos/1.0/depthmap"
DYNAMIC_DEPTH = "http://ns.google.com/photos/dd/1.0/depthmap"
CONTAINER_ITEMS = (
    "http://ns.google.com/photos/dd/1.0/item",
    "http://ns.google.com/photos/1.0/container/item",
)
MAP_SIGNATURES = jpeg.START, b"\x89PNG"
APPLE = "http://ns.apple.com/pixeldatainfo/1.0"
HEIF_UNIFORM_DISTANCE = 2
NAME = "the depth map inside it"


def find_embedded(photo: Photo) -> Depth | None:
    """Raises MobileSodError if there is depth that cannot be used."""
    if (origin := photo.origin) is None:
        return None
    header = nullcontext(origin) if isinstance(origin, Image.Image) else opened(origin, NAME)
    with reading(NAME), header as picture:
        if picture.format == "HEIF":
            return _from_heif(picture)
        return _from_google(picture, origin) or _from_apple_jpeg(picture, origin)


def _from_heif(picture: Image.Image) -> Depth | None:
    for image in picture.info.get("depth_images", ()):
        require_size(image.size, NAME)
        values = _levels(image.to_pillow())
        if image.info["metadata"].get("representation_type") == HEIF_UNIFORM_DISTANCE:
            # Its range would change only the spacing, and files often leave that out.
            values = 1 - values
        # The decoder has applied whatever rotation the map declares.
        upright = fits(values, picture.size)
        return _fitted(values, picture.size, 1 if upright else orientation_of(picture), "HEIC")
    return None


def _from_apple_jpeg(picture: Image.Image, file: Origin) -> Depth | None:
    """One of the file's further pictures, among mattes and a gain map."""
    if "mp" not in picture.info:
        return None
    for content in jpeg.further_pictures(_content(file)):
        if APPLE.encode() not in content:
            continue
        with JpegImageFile(BytesIO(content)) as frame:
            require_size(frame.size, NAME)
            about = xmp.fields_of(xmp.parse(xmp.packets_of(frame)), APPLE)
            if (kind := about.get("AuxiliaryImageType")) in ("disparity", "depth"):
                values = _levels(frame)
                if kind == "depth":
                    values = _from_range(values, about["FloatMinValue"], about["FloatMaxValue"])
                size, orientation = _upright_size(picture), orientation_of(picture)
                return _fitted(values, size, orientation, "iPhone JPEG")
    return None


def _content(file: Origin) -> bytes:
    if isinstance(file, Image.Image):
        raise MobileSodError(f"{NAME} is lost once the photo is decoded. Pass the path.")
    with stream_of(file, NAME) as stream:
        return stream.read()


def _upright_size(picture: Image.Image) -> tuple[int, int]:
    return picture.size[::-1] if orientation_of(picture) > 4 else picture.size


def _fitted(values: Nearness, size: tuple[int, int], orientation: int, kind: str) -> Depth:
    turned = turn_to_fit(values, size, orientation)
    if turned is None:
        raise MobileSodError(f"{NAME} has another shape than the photo.")
    return Depth(turned, f"embedded {kind} depth")


def _from_google(picture: Image.Image, file: Origin) -> Depth | None:
    packets = xmp.packets_of(picture)
    if not any(b"/depthmap" in packet or b"Depth" in packet for packet in packets):
        return None
    root = xmp.parse(packets)
    # The first camera took the photo itself. Its map may also be a segmentation.
    about, gdepth = next(xmp.structures(root, DYNAMIC_DEPTH), {}), xmp.fields_of(root, GDEPTH)
    is_depth = about.get("ItemSemantic", "Depth").lower() == "depth"
    content = None
    if is_depth and "DepthURI" in about:
        source = "embedded Dynamic Depth"
        content = _item(file, root, "DataURI", about["DepthURI"])
    if content is None and "Data" in gdepth:
        source, about, content = "embedded GDepth", gdepth, b64decode(gdepth["Data"] + "==")
    if content is None and is_depth:
        source, about = "embedded GContainer depth", about or gdepth
        content = _item(file, root, "Semantic", "Depth")
    if content is None:
        if is_depth and "DepthURI" in about:
            raise _missing()
        return None
    with opened(BytesIO(content), NAME) as image:
        levels = _levels(image)
    values: Nearness | Grey
    match about.get("Format", "RangeInverse").lower():
        case "rangeinverse":
            values = 1 - levels
        case "rangelinear":
            values = _from_range(levels, about["Near"], about["Far"])
        case _:
            raise MobileSodError(f"{NAME} is neither RangeInverse nor RangeLinear.")
    # Both formats stretch their map over the stored pixels, whatever its shape.
    orientation = orientation_of(picture)
    turned = turn_to_fit(values, _upright_size(picture), orientation)
    return Depth(turn(values, orientation) if turned is None else turned, source)


def _item(file: Origin, root: Element, field: str, value: str) -> bytes | None:
    """The bytes of the item that has that value, if a directory lists one."""
    for namespace in CONTAINER_ITEMS:
        items = list(xmp.structures(root, namespace))
        for number, item in enumerate(items[1:], 1):
            if item.get(field, "").lower() == value.lower():
                return _cut_out(_content(file), items, number)
    return None


def _cut_out(content: bytes, items: list[dict[str, str]], number: int) -> bytes:
    """Items follow the photo in the directory's order. Some apps append bytes of their own, and
    others put them in between, so the item is sought from both ends."""
    lengths = [0, *(int(item.get("Length", 0)) for item in items[1:])]
    spans = [
        length + int(item.get("Padding", 0)) for length, item in zip(lengths, items, strict=True)
    ]
    while number and not lengths[number]:  # It shares the bytes of the one before it.
        number -= 1
    first = jpeg.end_of(content)
    for start in (first + sum(spans[:number]), len(content) - sum(spans[number:])):
        if number and start >= first and content.startswith(MAP_SIGNATURES, start):
            return content[start : start + lengths[number]]
    raise _missing()


def _missing() -> MobileSodError:
    return MobileSodError(f"{NAME} is missing from the file.")


def _levels(picture: Image.Image) -> Nearness:
    """0..1."""
    samples: NDArray[Any] = one_plane(samples_of(picture), NAME)
    return samples.astype(np.float32) / np.float32(255 if samples.itemsize == 1 else 65535)


def _from_range(levels: Nearness, near: str | float, far: str | float) -> Nearness:
    near, far = float(near), float(far)
    if not 0 <= near < far < math.inf:
        raise MobileSodError(f"{NAME} has no valid range.")
    return channel.from_distance(levels * (1 - near / far) + near / far)
