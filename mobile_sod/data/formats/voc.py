"""Pascal VOC's segmentation, and what CVAT and LabelMe export in its layout."""

from functools import partial
from pathlib import Path

from mobile_sod.data.entries import Listing, Parts, Reading
from mobile_sod.data.formats.common import read_lines
from mobile_sod.data.formats.folders import read_folders, role_folders
from mobile_sod.data.formats.lists import split_lists, split_with
from mobile_sod.data.names import Contents, Role
from mobile_sod.data.values import colour_value
from mobile_sod.errors import MobileSodError

CLASSES = (
    *("background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair"),
    *("cow", "diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa"),
    *("train", "tvmonitor"),
)
MASK_FOLDERS = ("segmentationclass", "segmentationclasspng", "segmentationobject")


def find_voc(root: Path, contents: Contents) -> Parts:
    folders = {each.name.lower(): each for each in contents.folders}
    masks = next((folders[name] for name in MASK_FOLDERS if name in folders), None)
    photos = role_folders(contents, Role.PHOTO) if masks else {}
    if not masks or len(photos) != 1:
        return {}
    whole = partial(_read, root, next(iter(photos.values())), masks)
    sets = root / "ImageSets" / "Segmentation"
    lists = split_lists(Contents.of(sets)) if sets.is_dir() else []
    return split_with(lists, whole) if lists else {None: whole}


def _read(root: Path, photos: Path, masks: Path, reading: Reading) -> Listing:
    names = {} if masks.name.lower() == "segmentationobject" else _names(root)
    listing = read_folders(photos, masks, reading, names, complete=False)
    listing.format = "Pascal VOC"
    return listing


def _names(root: Path) -> dict[int, str]:
    """Each class, by its number and by its colour."""
    if (source := root / "labelmap.txt").is_file():
        rows = [_class_and_colour(source, *line) for line in read_lines(source)]
    else:
        listed = root / "class_names.txt"
        names = [line for _, line in read_lines(listed)] if listed.is_file() else CLASSES
        rows = [(name, _colour(number)) for number, name in enumerate(names)]
    numbers = {number: name for number, (name, _) in enumerate(rows)}
    return numbers | {colour: name for name, colour in rows}


def _class_and_colour(source: Path, number: int, line: str) -> tuple[str, int]:
    try:
        name, colour, *_ = line.split(":")
        red, green, blue = bytes(map(int, colour.split(",")))
    except ValueError as error:
        raise MobileSodError(
            f"{source}, line {number}, is not a class and its colour, such as cat:64,0,0::."
        ) from error
    return name.strip(), colour_value(red, green, blue)


def _colour(number: int) -> int:
    """The bits of a class's number are dealt to red, green and blue in turn, from the top down."""
    red, green, blue = (
        sum((number >> (3 * place + channel) & 1) << (7 - place) for place in range(3))
        for channel in range(3)
    )
    return colour_value(red, green, blue)
