"""The user's photos: finding them and their depth, naming them in the set, and copying them."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

import numpy as np

from mobile_sod.data.depths import with_depth
from mobile_sod.data.entries import Sample
from mobile_sod.data.names import SUFFIXES, Role, folded, folder_role, match_keys
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.decoding import file_digest
from mobile_sod.frames.depth import NAMED_AS_DISPARITY, load_depth, turn
from mobile_sod.frames.photo import Photo
from mobile_sod.frames.settings import DepthFormat
from mobile_sod.inference.folders import Item, Listing, list_items
from mobile_sod.labelling.shelves import DISPARITY, Entry
from mobile_sod.support.files import atomic
from mobile_sod.support.guard import Guard
from mobile_sod.support.parallel import map_in_order
from mobile_sod.support.progress import Progress

MAX_NAME_BYTES = 200
TURNED_BACK = {6: 8, 8: 6}
"""Every other EXIF orientation undoes itself."""


def find_photos(folder: Path, depth: Path | None, out: Path) -> Listing:
    """As `predict` finds them, and with a data set's depth folder too. `out` may be inside."""
    for each in filter(None, (folder, depth)):
        if not each.is_dir():
            raise MobileSodError(f"{each} is not a folder.")
    listing = list_items([folder], depth, with_videos=False)

    def is_outside(path: Path) -> bool:
        return not path.parent.resolve().joinpath(path.name).is_relative_to(out.resolve())

    items = [item for item in listing.items if is_outside(item.path)]
    if not items:
        raise MobileSodError(f"{folder} has no photos outside {out}.")
    root = folder.absolute().parent if folder.name.upper() == "RGB" else folder
    samples = [Sample(item.path, item.depth_beside, None) for item in items]
    samples = samples if depth else with_depth(samples, root, DepthFormat.AUTO)
    maps = [each.depth for each in samples if each.depth]
    used = {*maps, *(parent for path in maps for parent in path.parents)}
    return Listing(
        [replace(item, depth_beside=s.depth) for item, s in zip(items, samples, strict=True)],
        {
            path: reason.partition(", which")[0]
            for path, reason in listing.skipped.items()
            if is_outside(path) and path not in used and path.absolute() not in used
        },
        [*listing.maps, *maps],
    )


def entries_for(items: Sequence[Item], known: dict[str, Entry], progress: Progress) -> list[Entry]:
    """Each photo's entry, which joins `known` if it is new.

    A photo is known by its content, so that a mask stays with it whatever is renamed or added.
    """
    copies = [entry.photo for entry in known.values() if entry.photo]
    paths, digests = [*copies, *(item.path for item in items)] if copies else [], {}
    for path, digest in zip(paths, map_in_order(file_digest, paths), strict=True):
        digests[path] = digest
        progress("Comparing", len(digests), len(paths))
    unclaimed = defaultdict(list)
    for entry in known.values():
        if entry.photo:
            unclaimed[digests[entry.photo]].append(entry)
    taken = {key for entry in known.values() for key in _keys(entry.name, entry.photo)}
    entries = []
    for item in items:
        wanted = _name_of(item)
        if same := unclaimed.get(digests.get(item.path, b"")):
            same.remove(entry := min(same, key=lambda each: each.name != wanted))
        else:
            names = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
            name = next(each for each in names if taken.isdisjoint(_keys(each, item.path)))
            taken |= _keys(name, item.path)
            entry = known[name] = Entry(name)
        entries.append(entry)
    return entries


def _name_of(item: Item) -> str:
    """The set is flat, since a subfolder such as "test shots" would be read as a split."""
    parts = item.place.parts
    parts = parts[1:] if parts and folder_role(parts[0]) is Role.PHOTO else parts
    name = "-".join([*parts, item.path.stem])
    while len(name.encode(errors="surrogateescape")) > MAX_NAME_BYTES:
        name = name[1:].lstrip(".")
    return name


def _keys(name: str, photo: Path | None) -> set[str]:
    """All by which a data set's reader would pair a file with it: IMG_1.jpg takes 1.png, too."""
    file_name = name + (photo.suffix if photo else "")
    return {folded(name), folded(file_name), match_keys(Path(f"{name}.png"))[1]}


def copy(source: Path, target: Path, guard: Guard) -> Path:
    """Byte for byte, and so with any depth that is inside it."""
    guard.check_derived(target)
    with atomic(target, mark=False) as draft:
        shutil.copyfile(source, draft)
    return target


def carry_depth(
    depth: Path, photo: Photo, form: DepthFormat, folder: Path, name: str, guard: Guard
) -> Path:
    """A copy, if that reads the same under its new name and with no option. Or else its values."""
    is_named = any(map(NAMED_AS_DISPARITY.search, (depth.stem, name)))
    if form == DepthFormat.AUTO and depth.suffix.lower() in SUFFIXES and not is_named:
        return copy(depth, folder / f"{name}{depth.suffix}", guard)
    upright = load_depth(depth, photo, form).values
    guard.check_derived(target := folder / f"{name}{DISPARITY}")
    with atomic(target) as draft:
        np.save(draft, turn(upright, TURNED_BACK.get(photo.orientation, photo.orientation)))
    return target
