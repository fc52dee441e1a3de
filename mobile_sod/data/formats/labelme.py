"""LabelMe: the desktop tool's JSON, and the XML of the older web tool, which CVAT exports."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import msgspec
import numpy as np
from PIL import Image, ImageDraw

from mobile_sod.data.entries import Label, Listing, Reading, Sample, Size, no_object, scratch_file
from mobile_sod.data.formats.common import BOXES, MISSING, UNLABELLED, Locator, read_bytes
from mobile_sod.data.formats.documents import load
from mobile_sod.data.formats.folders import photos_in
from mobile_sod.data.names import Contents, StemIndex
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.decoding import opened
from mobile_sod.frames.decoding import reading as explained
from mobile_sod.frames.limits import require_size

IGNORE = "__ignore__"
LINE_WIDTH, POINT_RADIUS = 10, 5
"""As LabelMe draws them."""


class _Shape(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    mask: str | None = None
    """A PNG in base64, whose corner is the first point."""


class _File(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str | None = None
    image_data: msgspec.Raw = msgspec.Raw()
    image_width: int | None = None
    image_height: int | None = None


def read_labelme(files: Sequence[Path], folders: Sequence[Path], reading: Reading) -> Listing:
    """The photos are in `folders`, where each file says, or inside it."""
    listing = Listing("LabelMe")
    photos = [path for each in folders for path in photos_in(Contents.of(each).pictures, listing)]
    index, locators = StemIndex(photos), dict[Path, Locator]()
    found: list[tuple[Path, Path, set[str], set[str]]] = []
    for source in files:
        content = _load(source)
        if source.parent not in locators:
            locators[source.parent] = Locator([source.parent, *folders])
        # A pair that was renamed still holds its old name.
        twins = [path for path in index.matches(source) if path.stem == source.stem]
        photo = twins[0] if len(twins) == 1 else None
        photo = photo or locators[source.parent].find(content.image_path or "")
        if photo := photo or _embedded(content, source):
            boxed = {shape.label for shape in content.shapes if shape.shape_type == "box"}
            found.append((photo, source, {shape.label for shape in content.shapes}, boxed))
        else:
            listing.skipped[MISSING].append(content.image_path or source.name)
    names = sorted({name for _, _, labels, _ in found for name in labels} - {IGNORE})
    drawing = _Drawing(frozenset(listing.choose({name: name for name in names}, reading.classes)))
    for photo, source, labels, boxed in found:
        if boxed & drawing.chosen and reading.with_masks:
            listing.skipped[BOXES].append(photo.name)
        else:
            reader = drawing if labels & {IGNORE, *drawing.chosen} else no_object
            listing.samples.append(Sample(photo, None, source, reader=reader))
    used = {photo.name for photo, *_ in found}
    listing.skipped[UNLABELLED] += [path.name for path in photos if path.name not in used]
    return listing


def _embedded(content: _File, source: Path) -> Path | None:
    if len(content.image_data) <= len("null"):
        return None
    photo = scratch_file(f"{source.stem}.png")
    with explained(source):
        photo.write_bytes(msgspec.json.decode(content.image_data, type=bytes))
    return photo


def _load(source: Path) -> _File:
    if source.suffix.lower() == ".json":
        return load(source, _File, "a LabelMe file")
    try:
        root = ElementTree.fromstring(read_bytes(source))
        shapes = [
            _from_xml(each, source)
            for each in root.iter("object")
            if each.findtext("deleted", "").strip() != "1"
        ]
        width, height = (
            int(root.findtext(f"imagesize/{a}") or root.findtext(f"size/{b}") or 0)
            for a, b in (("ncols", "width"), ("nrows", "height"))
        )
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise MobileSodError(f"{source} is not LabelMe's XML: {error}. Export it again.") from error
    return _File(shapes, root.findtext("filename", "").strip(), msgspec.Raw(), width, height)


def _from_xml(element: ElementTree.Element, source: Path) -> _Shape:
    name = element.findtext("name", "").strip()
    if file := element.findtext("segm/mask"):
        mask = read_bytes(source.parent / "Masks" / Path(file.strip()).name)
        return _Shape(name, [(0, 0)], "mask", base64.b64encode(mask).decode())
    # Roboflow's Pascal VOC numbers the tags: x1, y1, x2...
    tags = element.findall("polygon//*")
    xs, ys = ([float(tag.text or "") for tag in tags if tag.tag[0] == axis] for axis in "xy")
    is_box = not xs or element.findtext("type", "").strip() == "bounding_box"
    return _Shape(name, list(zip(xs, ys, strict=True)), "box" if is_box else "polygon")


@dataclass(frozen=True)
class _Drawing:
    chosen: frozenset[str]

    def __call__(self, path: Path, size: Size) -> Label:
        """Later shapes cover earlier ones, which is how LabelMe cuts a hole."""
        content = _load(path)
        size = content.image_width or size[0], content.image_height or size[1]
        require_size((max(size[0], 0), max(size[1], 0)), path)
        canvas = Image.new("L", size)
        for shape in content.shapes:
            if not all(abs(each) <= 4 * max(size) for point in shape.points for each in point):
                raise MobileSodError(f"A shape of {path} lies far outside the picture. Redraw it.")
            try:
                _draw(
                    canvas, shape, 2 if shape.label == IGNORE else int(shape.label in self.chosen)
                )
            except (ValueError, TypeError, IndexError) as error:
                raise MobileSodError(
                    f"{path} has a {shape.shape_type or 'polygon'} of {len(shape.points)} points "
                    "that cannot be drawn. Redraw it."
                ) from error
        values = np.asarray(canvas)
        return Label.of(values == 1, values == 2)


def _draw(canvas: Image.Image, shape: _Shape, value: int) -> None:
    pen, points = ImageDraw.Draw(canvas), shape.points
    match shape.shape_type:
        case None | "polygon" | "oriented_rectangle" | "rotation":
            if len(points) > 2:
                pen.polygon(points, fill=value, outline=value)
        case "rectangle":
            xs, ys = zip(*points, strict=True)
            pen.rectangle((min(xs), min(ys), max(xs), max(ys)), fill=value)
        case "circle":
            pen.circle(points[0], math.dist(*points), fill=value, outline=value)
        case "point":
            pen.circle(points[0], POINT_RADIUS, fill=value, outline=value)
        case "line" | "linestrip":
            pen.line(points, fill=value, width=LINE_WIDTH)
        case "mask":
            with opened(io.BytesIO(base64.b64decode(shape.mask or "")), "A shape's mask") as patch:
                inside = patch.convert("L").point(lambda level: 255 * (level > 0))
            canvas.paste(value, (int(points[0][0]), int(points[0][1])), inside)
        case "box":
            pass
        case _:
            raise ValueError(shape.shape_type)
