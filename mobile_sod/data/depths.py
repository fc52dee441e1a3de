"""The depth that goes with a data set's photos, whatever format their labels are in."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from PIL import Image

from mobile_sod.data.entries import Sample, spread
from mobile_sod.data.names import (
    Contents,
    Role,
    StemIndex,
    folder_role,
    name_all,
    sort_folder,
    split_of,
)
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.embedded import find_embedded
from mobile_sod.frames.photo import Photo
from mobile_sod.frames.settings import DepthFormat
from mobile_sod.support.parallel import map_in_order

PORTRAIT_SUFFIXES = (".jpg", ".jpeg", ".heic", ".heif", ".hif")
LOOKED_INTO = 100


def with_depth(samples: Sequence[Sample], root: Path, form: DepthFormat) -> list[Sample]:
    """From a depth folder in `root` that mirrors the photos', or else from beside each photo."""
    contents = cache(Contents.of)

    @cache
    def maps(folder: Path) -> StemIndex | dict[Path, Path]:
        for place in _depth_folders(folder.absolute(), root.absolute(), contents):
            if pictures := contents(place).pictures:
                return StemIndex(pictures)
        return sort_folder(contents(folder).pictures).depth

    def find(photo: Path) -> Path | None:
        known = maps(photo.parent)
        return known.find(photo) if isinstance(known, StemIndex) else known.get(photo)

    found = [replace(s, depth=s.depth or find(s.photo), depth_format=form) for s in samples]
    photos = {each.photo for each in found}
    return [replace(each, depth=None) if each.depth in photos else each for each in found]


def _depth_folders(
    folder: Path, root: Path, contents: Callable[[Path], Contents]
) -> Iterator[Path]:
    for above in (folder, *folder.parents):
        if not above.is_relative_to(root):
            return
        rest = folder.relative_to(above).parts
        found = [each for each in contents(above).folders if folder_role(each.name) is Role.DEPTH]
        if len(found) > 1 and rest:
            found = [each for each in found if split_of(each.name) is split_of(rest[0])]
        if len(found) > 1:
            raise MobileSodError(
                f"{above} has several depth folders ({name_all([each.name for each in found])}). "
                "Keep one."
            )
        for each in found:
            yield from filter(Path.is_dir, (each.joinpath(*rest), each.joinpath(*rest[1:])))


def count_depth(samples: Sequence[Sample]) -> int:
    """With that inside portraits. Most sets have none, so a few are looked into before all are."""
    rest = [s.photo for s in samples if not s.depth and s.photo.suffix.lower() in PORTRAIT_SUFFIXES]
    inside = 0
    if any(map(_holds_depth, spread(rest, LOOKED_INTO))):
        inside = sum(each is True for each in map_in_order(_holds_depth, rest))
    return sum(1 for each in samples if each.depth) + inside


def _holds_depth(path: Path) -> bool:
    with suppress(MobileSodError):
        return find_embedded(Photo(Image.Image(), path.name, origin=path)) is not None
    return False
