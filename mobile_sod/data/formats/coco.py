"""COCO's instances: polygons and both kinds of run lengths, drawn by pycocotools."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from mobile_sod.data.entries import Label, Listing, Reading, Sample, Size, no_object
from mobile_sod.data.formats.common import BOXES, MISSING, Locator, split_folders
from mobile_sod.data.formats.documents import decode, load
from mobile_sod.data.names import Contents, Role, folder_role, split_of, words_of
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.limits import require_size

_NO_OUTLINE = re.compile(rb"(null|[\[\]{}\s])*")
_COMPRESSED = re.compile("(?:[P-o]{0,6}[0-O])+")
Key = int | str


class _Image(msgspec.Struct, gc=False):
    id: Key
    file_name: str
    width: int | None = None
    height: int | None = None


class _Annotation(msgspec.Struct, gc=False):
    image_id: Key
    category_id: Key | None = None
    segmentation: msgspec.Raw = msgspec.Raw()
    """Left as text until it is drawn. As objects, it would take ten times the file's size."""


class _Category(msgspec.Struct):
    id: Key
    name: str | int = ""


class _File(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = msgspec.field(default_factory=list)


class _Runs(msgspec.Struct):
    size: tuple[int, int]
    counts: str | list[int]


def read_coco(source: Path, reading: Reading) -> Listing:
    content, listing = load(source, _File, "a COCO file"), Listing("COCO")
    names: dict[str, str] = {str(each.category_id): "" for each in content.annotations}
    names = {key: key for key in names} | {str(c.id): str(c.name) for c in content.categories}
    chosen = listing.choose(names, reading.classes)
    outlines = defaultdict(list)
    for each in content.annotations:
        if str(each.category_id) in chosen:
            outlines[str(each.image_id)].append(each.segmentation)
    if len({str(image.id) for image in content.images}) < len(content.images):
        raise MobileSodError(f"{source} gives two images one id. Export it again.")

    locator, seen = Locator(_photo_folders(source)), set()
    # Label Studio scales what was drawn on the upright photo by the size of its stored pixels.
    stretched = source.name == "result.json"
    for image in content.images:
        shapes = outlines.pop(str(image.id), [])
        if not (photo := locator.find(image.file_name)):
            listing.skipped[MISSING].append(image.file_name)
        elif photo in seen:
            listing.skipped["listed twice"].append(image.file_name)
        elif reading.with_masks and any(_NO_OUTLINE.fullmatch(bytes(each)) for each in shapes):
            listing.skipped[BOXES].append(image.file_name)
        else:
            seen.add(photo)
            reader = _Drawing(image, shapes, stretched) if shapes else no_object
            listing.samples.append(Sample(photo, None, source, reader=reader))
    listing.skipped["annotated but not listed"] += [f"image {key}" for key in outlines]
    return listing


def _photo_folders(source: Path) -> list[Path]:
    """COCO's own train2017/, CVAT's images/Train/, Roboflow's own folder, FiftyOne's data/."""
    home, subset = source.parent, source.stem.partition("_")[2] or source.stem
    is_apart = words_of(home.absolute().name)[-1] in ("annotations", "annotation", "labels")
    root = home.absolute().parent if is_apart else home
    inner = Contents.of(root).folders
    places = [root, *(p for p in inner if folder_role(p.name) is Role.PHOTO or p.name == "data")]
    split = split_of(source.stem)
    own = [place / subset for place in places]
    if split:
        own += [split_folders(Contents.of(place)).get(split, own[0]) for place in places]
        own += [place for place in places[1:] if split_of(place.name) is split]
    own += [folder / "images" for folder in own]
    shared = [place for place in places[1:] if split_of(place.name) in (None, split)]
    return [*own, home, *shared, root]


@dataclass(frozen=True, slots=True, eq=False)
class _Drawing:
    image: _Image
    shapes: list[msgspec.Raw]
    stretched: bool

    def __call__(self, path: Path, size: Size) -> Label:
        name = f"{self.image.file_name} in {path}"
        width, height = self.image.width or size[0], self.image.height or size[1]
        require_size((max(width, 0), max(height, 0)), name)
        scale = np.divide(size, (width, height))
        kind: Any = list[list[float] | float] | _Runs
        polygons, masks = [], []
        for text in self.shapes:
            shape = decode(text, kind, name, "a COCO segmentation")
            if isinstance(shape, _Runs):
                masks.append(_from_runs(shape, name))
            else:
                parts = shape if all(isinstance(each, list) for each in shape) else [shape]
                polygons += [_points(part, (width, height), name) for part in parts]
        if self.stretched and not masks:
            polygons, (width, height) = [points * scale for points in polygons], size
        if drawn := [points.ravel().tolist() for points in polygons if len(points) > 2]:
            masks.append(_pixels(coco_mask.merge(coco_mask.frPyObjects(drawn, height, width))))
        if len({mask.shape for mask in masks}) > 1:
            raise MobileSodError(f"The masks of {name} differ in size. Export it again.")
        return Label.of(np.any(masks, 0) if masks else np.zeros((height, width), bool))


def _points(numbers: list[Any], size: Size, name: str) -> NDArray[np.float64]:
    if len(numbers) % 2 or any(isinstance(each, list) for each in numbers):
        raise MobileSodError(f"A polygon of {name} is not pairs of numbers. Export it again.")
    points = np.reshape(numbers, (-1, 2)).astype(np.float64)
    # pycocotools takes memory in proportion to the outline's length.
    if not (abs(points) <= 4 * max(size)).all():
        raise MobileSodError(f"A polygon of {name} lies far outside the picture. Export it again.")
    return points


def _from_runs(runs: _Runs, name: str) -> NDArray[np.uint8]:
    """pycocotools gives whatever was in memory for the pixels that the runs do not reach."""
    height, width = runs.size
    require_size((max(width, 0), max(height, 0)), name)
    coded = {"size": [height, width], "counts": runs.counts}
    if isinstance(runs.counts, list):
        if sum(runs.counts) == height * width and min(runs.counts) >= 0:
            return _pixels(coco_mask.frPyObjects(coded, height, width))
    elif _COMPRESSED.fullmatch(runs.counts):
        try:
            mask = _pixels(coded)
            if coco_mask.encode(mask)["counts"] == coco_mask.merge([coded, coded])["counts"]:
                return mask
        except ValueError:
            pass
    raise MobileSodError(f"The run lengths of {name} do not add up to its size. Export it again.")


def _pixels(coded: Any) -> NDArray[np.uint8]:
    return np.asarray(coco_mask.decode(coded))
