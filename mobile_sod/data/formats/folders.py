"""Masks as pictures: in a folder of their own, or beside their photos."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from mobile_sod.data.entries import Listing, Parts, Reading, Sample, opacity, spread
from mobile_sod.data.formats.common import UNLABELLED, read_lines, split_folders, with_coding
from mobile_sod.data.formats.lists import split_lists, split_with
from mobile_sod.data.names import (
    SPARE_MASK_WORDS,
    Contents,
    Role,
    Split,
    StemIndex,
    file_role,
    folder_role,
    name_all,
    sort_folder,
    split_of,
    words_of,
)
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.decoding import opened
from mobile_sod.frames.photo import open_picture
from mobile_sod.support.marks import is_own_result
from mobile_sod.support.parallel import map_in_order

RESULTS = "written by mobile-sod"
MASK_SUFFIXES = (".png", ".bmp", ".tif", ".tiff")


def role_folders(contents: Contents, role: Role) -> dict[Split | None, Path]:
    """By split, for train_images beside test_images, or images/train beside images/test."""
    named = [each for each in contents.folders if folder_role(each.name) is role]
    found = _mask_folders(contents) if role is Role.MASK else named
    if len(found) == 1:
        inner = Contents.of(found[0])
        splits = dict[Split | None, Path](() if inner.pictures else split_folders(inner).items())
        return splits or {split_of(found[0].name): found[0]}
    by_split = {split_of(each.name): each for each in found}
    if len(by_split) < len(found) or None in by_split:
        raise MobileSodError(
            f"{found[0].parent} has several {role} folders ({name_all([f.name for f in found])}). "
            "Put each data set in a folder of its own."
        )
    return by_split


def _mask_folders(contents: Contents) -> list[Path]:
    """Those that hold pictures, and not a tool's text. annotations/trimaps is one, too."""
    sure = [each for each in contents.folders if folder_role(each.name) is Role.MASK]
    spare = [p for p in contents.folders if re.fullmatch(SPARE_MASK_WORDS, words_of(p.name)[-1])]
    for group in (sure, spare):
        if found := [each for each in group if next(walk(each), None)]:
            inner = Contents.of(found[0])
            nested = _mask_folders(inner) if len(found) == 1 and not inner.pictures else []
            return nested if len(nested) == 1 else found
    return []


def find_folders(root: Path, contents: Contents) -> Parts:
    masks = {
        split: folder
        for split, folder in role_folders(contents, Role.MASK).items()
        if split is None or next(walk(folder), None)
    }
    photos = role_folders(contents, Role.PHOTO) if masks else {}
    if len(photos) == len(masks) == 1:
        [photo_folder], [mask_folder] = photos.values(), masks.values()
        whole = partial(read_folders, photo_folder, mask_folder)
        lists = split_lists(contents)
        return split_with(lists, whole) if len(lists) > 1 else {None: whole}
    if len(masks) == 1 and not photos and contents.pictures:
        return {None: partial(read_folders, root, next(iter(masks.values())))}
    return {
        split: partial(read_folders, photos[split], masks[split])
        for split in photos
        if split in masks
    }


def walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[tuple[Path, list[Path]]]:
    """It and the folders below it that hold pictures, with them."""
    contents, seen = Contents.of(folder), above | {folder.resolve()}
    if pictures := contents.pictures:
        yield folder, pictures
    for inner in contents.folders:
        if inner.resolve() not in seen:
            yield from walk(inner, seen)


def read_folders(
    photos: Path,
    masks: Path,
    reading: Reading,
    names: Mapping[int, str] | None = None,
    *,
    complete: bool = True,
) -> Listing:
    """Subfolders mirror each other. Unless `complete`, a photo may have no mask."""
    listing = Listing("folders of photos and masks")
    lonely: list[str] = []
    labels = {folder.relative_to(masks): files for folder, files in walk(masks)}
    for folder, files in walk(photos):
        if own := labels.pop(folder.relative_to(photos), None):
            lonely += _pair(files, own, listing)
        elif not folder.is_relative_to(masks) and folder_role(folder.name) is not Role.DEPTH:
            listing.skipped["in a subfolder with no masks"] += [path.name for path in files]
    unused = listing.skipped.pop("unused", [])
    if not listing.samples:
        unused += [path.name for files in labels.values() for path in files]
    else:
        listing.skipped["with no photo"] += [p.name for files in labels.values() for p in files]
    problems = [f"{masks} has nothing for {name_all(lonely)}."] if lonely and complete else []
    if unused:
        problems.append(f"{photos} has nothing for {masks.name}'s {name_all(unused)}.")
    if problems:
        advice = " Photos with no object go in a folder named negatives." * bool(lonely)
        raise MobileSodError(
            f"{' '.join(problems)} Files are matched by name; add or remove them.{advice}"
        )
    listing.skipped[UNLABELLED] += lonely
    return with_coding(listing, reading, names)


def _pair(files: Sequence[Path], masks: Sequence[Path], listing: Listing) -> list[str]:
    """Add them to `listing`, and return the names of the photos that have no mask."""
    index = StemIndex(masks)
    claims: dict[Path | None, list[Path]] = {}
    for photo in sort_folder(files, {mask.stem for mask in masks}).photos:
        claims.setdefault(index.find(photo), []).append(photo)
    lonely = without_results(claims.pop(None, []), listing, keep_some=False)
    for mask, photos in claims.items():
        assert mask
        if len(photos) > 1:
            photos = without_results(photos, listing)
            photos.sort(key=lambda path: (path.stem != mask.stem, path.suffix.lower() == ".png"))
            listing.skipped["named as another photo is"] += [path.name for path in photos[1:]]
        listing.samples.append(Sample(photos[0], None, mask))
    listing.skipped["unused"] += [mask.name for mask in masks if mask not in claims]
    return [path.name for path in lonely]


def without_results(files: list[Path], listing: Listing, *, keep_some: bool = True) -> list[Path]:
    """With `keep_some`, a folder of nothing but our results is meant to be read."""
    results = set(filter(is_own_result, files))
    if keep_some and len(results) == len(files):
        return files
    listing.skipped[RESULTS] += [path.name for path in files if path in results]
    return [path for path in files if path not in results]


def photos_in(files: list[Path], listing: Listing) -> list[Path]:
    return sort_folder(without_results(files, listing)).photos


def find_flat(root: Path, contents: Contents) -> Parts:
    """a.jpg with a_mask.png, mask_a.png or a.png."""
    listing = Listing("photos and masks in one folder")
    files = photos_in(contents.pictures, listing)
    masks = {path for path in files if file_role(path) is Role.MASK}
    index = StemIndex(sorted(masks))
    if not any(index.matches(path) for path in files if path not in masks):
        stems = {path.stem for path in files if path.suffix.lower() not in MASK_SUFFIXES}
        twins = [p for p in files if p.suffix.lower() in MASK_SUFFIXES and p.stem in stems]
        if not twins or not all(map(_may_be_mask, spread(twins, 4))):
            return {}
        masks, index = set(twins), StemIndex(twins)
    for photo in files:
        if photo not in masks:
            if mask := index.find(photo):
                listing.samples.append(Sample(photo, None, mask))
            else:
                listing.skipped[UNLABELLED].append(photo.name)
    used = {each.mask for each in listing.samples}
    listing.skipped["with no photo"] += sorted(path.name for path in masks - used)
    return {None: lambda reading: with_coding(listing, reading, _class_table(root))}


def _may_be_mask(path: Path) -> bool:
    picture = open_picture(path)
    return picture.mode != "RGB" or picture.getcolors(1024) is not None


def _class_table(root: Path) -> dict[int, str]:
    """Roboflow's rows of a pixel value and its class."""
    table, names = root / "_classes.csv", {}
    for _, line in read_lines(table) if table.is_file() else ():
        cells = list(filter(None, (cell.strip(' "\xa0') for cell in re.split("[,;\t]", line))))
        numbers = [cell for cell in cells if re.fullmatch(r"[0-9]{1,5}(\.0*)?", cell)]
        if numbers and len(cells) > 1:
            cells.remove(numbers[0])
            names[int(float(numbers[0]))] = cells[0]
    return names


def find_cut_outs(root: Path, contents: Contents) -> Parts:
    some = spread(sort_folder(contents.pictures).photos, 8)
    verdicts = [each is True for each in map_in_order(_is_cut_out, some)]
    return {None: partial(_read_cut_outs, contents)} if sum(verdicts) * 2 > len(some) else {}


def _is_cut_out(path: Path) -> bool:
    with opened(path, path) as picture:
        if not picture.has_transparency_data:
            return False
        alpha = picture.convert("RGBA").getchannel("A")
    return any(alpha.histogram()[:129])


def _read_cut_outs(contents: Contents, reading: Reading) -> Listing:
    listing = Listing("transparent cut-outs")
    files = sort_folder(contents.pictures).photos
    for path, verdict in zip(files, map_in_order(_is_cut_out, files), strict=True):
        if verdict is False:
            listing.skipped["with no transparency"].append(path.name)
        else:  # An unreadable one is named when it is read, with the others.
            listing.samples.append(Sample(path, None, path, reader=opacity))
    return listing


def find_photos(root: Path, contents: Contents) -> Parts:
    """With no labels."""

    def read(folder: Path, reading: Reading) -> Listing:
        listing = Listing("photos with no masks")
        for inner, files in walk(folder):
            words = inner.relative_to(folder).parts
            if not any(folder_role(word) in (Role.DEPTH, Role.MASK) for word in words):
                listing.samples += [Sample(path, None, None) for path in photos_in(files, listing)]
        return listing

    folders = role_folders(contents, Role.PHOTO) or {None: root}
    return {split: partial(read, folder) for split, folder in folders.items()}


def find_masks(root: Path, contents: Contents) -> Parts:
    """With no photos, which scoring other people's maps does not need."""

    def read(folder: Path, reading: Reading) -> Listing:
        masks = [path for _, files in walk(folder) for path in files]
        return with_coding(Listing("masks", [Sample(path, None, path) for path in masks]), reading)

    folders = role_folders(contents, Role.MASK) or ({} if contents.folders else {None: root})
    return {split: partial(read, folder) for split, folder in folders.items()}
