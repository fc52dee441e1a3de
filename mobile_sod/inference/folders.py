"""From the paths that a user gives to a list of jobs: each photo, its depth, and its result."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path

from mobile_sod.data.names import (
    Contents,
    Role,
    Sorted,
    StemIndex,
    file_role,
    folded,
    folder_role,
    match_keys,
    sort_folder,
    words_of,
)
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.kinds import ARRAY_SUFFIXES, PICTURE_SUFFIXES, is_video, what_is
from mobile_sod.support.marks import is_own_result

MAP_SUFFIXES = PICTURE_SUFFIXES | ARRAY_SUFFIXES


@dataclass(frozen=True)
class Item:
    path: Path
    """A photo or a video."""
    place: Path = Path()
    """The subfolder of the output that its result goes in."""
    named_depth: Sequence[Path] = ()
    """What --depth has for it. More than one is an error."""
    depth_beside: Path | None = None


@dataclass
class Listing:
    items: list[Item] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)
    """With the reason."""
    maps: list[Path] = field(default_factory=list)
    """All the depth that was seen, used or not."""


def list_items(paths: Sequence[Path], depth: Path | None, *, with_videos: bool) -> Listing:
    """`with_videos` is for those that lie in a folder."""
    for path in (*paths, depth):
        if path and not path.exists():
            raise MobileSodError(f"{path} does not exist.")
    if depth and not depth.is_dir():
        if len(paths) > 1 or paths[0].is_dir():
            raise MobileSodError("There are several photos, so --depth must be a folder.")
        return Listing([Item(paths[0], named_depth=[depth])], maps=[depth])
    listing, by_folder = Listing(), defaultdict(list)
    for path in dict.fromkeys(paths):
        if path.is_dir():
            place = Path(path.resolve().name if len(paths) > 1 else "")
            _add_tree(listing, path, place, depth, with_videos)
        else:
            by_folder[path.parent].append(path)
    for folder, files in by_folder.items():
        beside = _beside(folder, files)
        # A shell's *.png takes in the depth maps too.
        maps = {beside.depth.get(path) for path in files}
        _add(listing, [path for path in files if path not in maps], beside, Path(), depth)
    return listing


def _beside(folder: Path, photos: Sequence[Path]) -> Sorted:
    try:
        files = Contents.of(folder).ending(MAP_SUFFIXES)
    except MobileSodError:  # A file can be readable in a folder that cannot be listed.
        files = []
    if len(photos) == 1:
        key = match_keys(photos[0])[1]
        files = [path for path in files if key in folded(path.name)]
    return sort_folder(files)


def _add_tree(
    listing: Listing, root: Path, place: Path, depth: Path | None, with_videos: bool
) -> None:
    before = len(listing.items)
    tree = list(_walk(root, depth, listing.skipped, set()))
    wanted = {
        path
        for _, files in tree
        for path in files
        if path.suffix.lower() in MAP_SUFFIXES or (with_videos and is_video(path))
    }
    results = set(filter(is_own_result, wanted))
    if results != wanted:  # A folder of nothing but results was given on purpose.
        wanted -= results
        listing.skipped |= dict.fromkeys(sorted(results), "an earlier result")
    for folder, files in tree:
        found = sort_folder([path for path in files if path in wanted and not is_video(path)])
        videos = [path for path in files if path in wanted and is_video(path)]
        inner = folder.relative_to(root)
        _add(listing, [*found.photos, *videos], found, place / inner, depth and depth / inner)
    used = {*(item.path for item in listing.items), *listing.maps, *listing.skipped}
    for path in (path for _, files in tree for path in files if path not in used):
        listing.skipped[path] = "depth that is not used" if path in wanted else what_is(path)
    if len(listing.items) == before:
        seen = sorted({reason for path, reason in listing.skipped.items() if root in path.parents})
        raise MobileSodError(
            f"{root} has no photos{'. Skipped: ' if seen else ''}{'; '.join(seen)}."
        )


def _walk(
    folder: Path, depth: Path | None, skipped: dict[Path, str], seen: set[Path]
) -> Iterator[tuple[Path, list[Path]]]:
    seen.add(folder.resolve())
    contents = Contents.of(folder)
    yield folder, contents.files
    is_data_set = any(folder_role(each.name) == Role.PHOTO for each in contents.folders)
    for inner in contents.folders:
        role = folder_role(inner.name) if is_data_set or len(words_of(inner.name)) == 1 else None
        if depth and inner.samefile(depth):
            continue
        if inner.resolve() in seen:
            skipped[inner] = "a link to a folder that is already listed"
        elif role in (Role.DEPTH, Role.MASK):
            skipped[inner] = "named as a folder of depth or masks"
        else:
            try:
                yield from _walk(inner, depth, skipped, seen)
            except MobileSodError:
                skipped[inner] = "a folder that cannot be read"


def _add(
    listing: Listing, photos: Sequence[Path], beside: Sorted, place: Path, depth: Path | None
) -> None:
    """`photos` are of one folder, and `depth` is the folder of their maps."""
    maps = Contents.of(depth).ending(MAP_SUFFIXES) if depth and depth.is_dir() else []
    if depth and maps and photos and depth.samefile(photos[0].parent):
        maps = [p for p in maps if file_role(p) == Role.DEPTH or p.suffix.lower() in ARRAY_SUFFIXES]
        names = {path.name for path in maps}
        photos = [path for path in photos if path.name not in names]
    index = StemIndex(maps)
    listing.items += [Item(p, place, index.matches(p), beside.depth.get(p)) for p in photos]
    listing.maps += [*maps, *beside.depth.values()]


def result_paths(items: Sequence[Item], suffixes: Sequence[str]) -> list[Path]:
    """<stem>.png. Photos that share a stem keep their own suffix too: a.jpg.png and a.heic.png."""
    plain = [item.place / (item.path.stem + end) for item, end in zip(items, suffixes, strict=True)]
    uses = Counter(folded(str(path)) for path in plain)
    taken, paths = set(uses), []
    for item, path in zip(items, plain, strict=True):
        if uses[folded(str(path))] > 1:
            stems = chain([item.path.name], (f"{item.path.name}-{number}" for number in count(2)))
            path = next(
                each for each in map(path.with_stem, stems) if folded(str(each)) not in taken
            )
            taken.add(folded(str(path)))
        paths.append(path)
    return paths
