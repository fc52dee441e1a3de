"""Which format a file or folder is in. Each tool's library is imported only for its own format."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from mobile_sod.data.entries import Listing, Parts, Reading, spread
from mobile_sod.data.formats import folders, lists, voc
from mobile_sod.data.formats.common import beginning, by_split, split_folders
from mobile_sod.data.names import Contents, Role, folder_role, split_of, words_of
from mobile_sod.errors import MobileSodError, needs_extra

Finder = Callable[[Path, Contents], Parts]
YAML_SUFFIXES = (".yaml", ".yml")
MAX_NESTING = 4
_COCO = re.compile(r'"(images|annotations|categories)"\s*:\s*\[\s*(\]|\{\s*"\w+")')
_LABELME = re.compile(r'"(shapes|imageData)"\s*:|<annotation\b')


def find_parts(path: Path, last: Finder | None = None, nesting: int = 0) -> Parts:
    """Empty if it has no labels, and `last` finds nothing either."""
    if path.is_file():
        return _from_file(path)
    contents = Contents.of(path)
    for find in _FINDERS:
        if parts := find(path, contents):
            return parts
    if nesting < MAX_NESTING and not contents.pictures:
        inner = [each for each in contents.folders if not folder_role(each.name)]
        splits = [each for each in inner if split_of(each.name)]
        found = {each: find_parts(each, last, nesting + 1) for each in splits}
        whole = {at: read for at, own in found.items() if len(own) == 1 for read in own.values()}
        # Among folders of unlabelled photos, a lone "train" may be of the railway.
        if len(whole) > 1 or (whole and not last):
            return by_split(list(whole), lambda folder, reading: whole[folder](reading))
        # An archive often unpacks into a folder of its own.
        if len(contents.folders) == len(inner) == 1:
            return find_parts(inner[0], last, nesting + 1)
    return last(path, contents) if last else {}


def _from_file(path: Path) -> Parts:
    suffix = path.suffix.lower()
    if suffix in YAML_SUFFIXES:
        return _yolo_configuration(path)
    if suffix in lists.LIST_SUFFIXES:
        return {None: partial(lists.read_pairs, path)}
    if suffix in (".json", ".xml"):
        if _LABELME.search(beginning(path)):
            return {None: partial(_read_labelme, [path], [])}
        return {None: partial(_read_coco, path)}
    raise MobileSodError(
        f"{path} is not a data set. Give a folder, a COCO .json, a data.yaml or a list of pairs."
    )


def _find_yolo(root: Path, contents: Contents) -> Parts:
    files = [
        path
        for path in contents.ending(YAML_SUFFIXES)[:20]
        if re.search(r"\b(train|val|test)\W?\s*:", text := beginning(path))
        and re.search(r"\b(names|nc)\W?\s*:", text)
    ]
    if usual := [path for path in files if path.stem.lower() == "data"] or files:
        if len(usual) > 1:
            raise MobileSodError(f"{root} has several YAML files. Name the one that you mean.")
        return _yolo_configuration(usual[0])
    named = {each.name.lower(): each for each in contents.folders}
    if not named.keys() >= {"images", "labels"}:
        return {}
    labels = Contents.of(named["labels"])
    if labels.ending([".txt"]):
        return {None: partial(_read_yolo, root, named["images"])}
    return {
        split: partial(_read_yolo, root, named["images"] / folder.name)
        for split, folder in split_folders(labels).items()
        if Contents.of(folder).ending([".txt"])
    }


def _yolo_configuration(path: Path) -> Parts:
    with needs_extra("evaluate", "Reading YOLO"):
        from mobile_sod.data.formats.yolo import read_configuration
    return read_configuration(path)


def _read_yolo(root: Path, photos: Path, reading: Reading) -> Listing:
    with needs_extra("evaluate", "Reading YOLO"):
        from mobile_sod.data.formats.yolo import class_names, read_yolo
    return read_yolo([photos], class_names(root), None, reading)


def _label_folders(contents: Contents) -> list[Contents]:
    """The folder itself, and those in it where tools keep their files."""
    words = ("annotations", "annotation", "labels", "json", "jsons", "labelme")
    inner = [each for each in contents.folders if words_of(each.name)[-1] in words]
    return [contents, *map(Contents.of, inner)]


def _find_coco(root: Path, contents: Contents) -> Parts:
    files = [
        path
        for folder in _label_folders(contents)
        for path in folder.ending([".json"])[:20]
        if _COCO.search(text := beginning(path))
        and (len(text) > 50_000 or '"images"' in text)
        and '"labelled_by"' not in text
    ]
    instances = [path for path in files if path.name.startswith("instances")]
    return by_split(instances or files, _read_coco)


def _read_coco(path: Path, reading: Reading) -> Listing:
    with needs_extra("evaluate", "Reading COCO"):
        from mobile_sod.data.formats.coco import read_coco
    return read_coco(path, reading)


def _find_labelme(root: Path, contents: Contents) -> Parts:
    photos = [each for each in contents.folders if folder_role(each.name) is Role.PHOTO]
    for folder in (*_label_folders(contents), *map(Contents.of, photos)):
        files = folder.ending([".json", ".xml"])
        if any(_LABELME.search(beginning(path)) for path in spread(files, 8)):
            return {None: partial(_read_labelme, files, [root, *photos])}
    return {}


def _read_labelme(files: Sequence[Path], photos: Sequence[Path], reading: Reading) -> Listing:
    with needs_extra("evaluate", "Reading LabelMe"):
        from mobile_sod.data.formats.labelme import read_labelme
    stems = {path.stem for folder in photos for path in Contents.of(folder).pictures}
    own = [path for path in files if path.stem in stems or _LABELME.search(beginning(path))]
    return read_labelme(own, photos, reading)


_FINDERS: tuple[Finder, ...] = (
    partial(lists.find_lists, only_splits=True),
    voc.find_voc,
    folders.find_folders,
    _find_yolo,
    _find_coco,
    _find_labelme,
    lists.find_lists,
    folders.find_flat,
    folders.find_cut_outs,
)
