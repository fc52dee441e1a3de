"""What several formats need."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from mobile_sod.data.coding import Levels, find_coding
from mobile_sod.data.entries import Listing, Parts, Reading
from mobile_sod.data.names import Contents, Split, folded, folder_role, name_all, split_of
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.decoding import reading as explained

MAX_TEXT_BYTES = 4 << 30
MISSING = "named but not found"
BOXES = "with a box but no outline"
UNLABELLED = "with no label"


def read_bytes(path: Path) -> bytes:
    with explained(path):
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise MobileSodError(f"{path} is over the limit of 4 GB. Split it.")
        return path.read_bytes()


def read_text(path: Path) -> str:
    content = read_bytes(path)
    return content.decode(json.detect_encoding(content), errors="replace")


def read_lines(path: Path) -> list[tuple[int, str]]:
    """Numbered from 1, and without empty ones or comments."""
    lines = enumerate(map(str.strip, read_text(path).splitlines()), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


def beginning(path: Path) -> str:
    """Enough to tell one format from another."""
    with explained(path), path.open("rb") as file:
        content = file.read(1 << 16)
    return content.decode(json.detect_encoding(content), errors="ignore")


def by_split(paths: Sequence[Path], read: Callable[[Path, Reading], Listing]) -> Parts:
    """Each file or folder as the split that it is named for."""
    splits = [split_of(path.stem if path.is_file() else path.name) for path in paths]
    named = [path for path, split in zip(paths, splits, strict=True) if split]
    parts: Parts = {split: partial(read, path) for path, split in zip(paths, splits, strict=True)}
    if len(paths) > 1 and named:
        parts.pop(None, None)
    if len(parts) < len(named or paths):
        raise MobileSodError(
            f"{paths[0].parent} holds several data sets ({name_all([p.name for p in paths])}). "
            "Name the one that you mean."
        )
    return parts


def merged(listings: Iterable[Listing]) -> Listing:
    first, *rest = listings
    for other in rest:
        first.samples += other.samples
        for reason, names in other.skipped.items():
            first.skipped[reason] += names
    return first


def with_coding(
    listing: Listing, reading: Reading, names: Mapping[int, str] | None = None
) -> Listing:
    """Give the samples that have no reader the one that suits their mask pictures."""
    masks = [each.mask for each in listing.samples if each.mask and not each.reader]
    if masks and reading.with_masks:
        coding = (
            Levels(certain=True)
            if labeller(masks[0].parent)
            else find_coding(masks, listing, reading, names or {})
        )
        listing.samples = [replace(each, reader=each.reader or coding) for each in listing.samples]
    return listing


def labeller(folder: Path) -> str | None:
    """The model that labelled the data set which this folder is, or is part of."""
    folder = folder.absolute()
    for inner in (folder / "GT", folder, *folder.parents):
        record = inner.parent / "labels.json"
        is_part = folder_role(inner.name) or inner.name == "doubtful"
        if is_part and record.is_file() and '"labelled_by"' in beginning(record):
            try:
                return str(json.loads(read_bytes(record))["labelled_by"])
            except (ValueError, KeyError, TypeError, RecursionError) as error:
                raise MobileSodError(f"{record} is damaged ({error}). Label again.") from error
    return None


class Locator:
    """Finds the files that a list or a tool names, often by their paths on another machine."""

    def __init__(self, bases: Iterable[Path]) -> None:
        self._bases = [base for base in dict.fromkeys(bases) if base.is_dir()]
        self._candidates: dict[str, list[dict[str, Path]]] = {}
        self._listed: dict[Path, dict[str, Path]] = {}

    def find(self, name: str) -> Path | None:
        """By the longest end of its path that exists in one of the bases."""
        folder, _, file = name.strip().replace("\\", "/").rpartition("/")
        if folder not in self._candidates:
            parts = folder.split("/")
            tails = ("/".join(parts[start:]) for start in range(len(parts) + 1))
            places = (base / tail for tail in tails for base in self._bases)
            self._candidates[folder] = list(filter(None, map(self._files, dict.fromkeys(places))))
        for files in self._candidates[folder]:
            if found := files.get(file) or files.get(folded(file)):
                return found
        return None

    def _files(self, folder: Path) -> dict[str, Path]:
        if folder not in self._listed:
            try:
                files = Contents.of(folder).files
            except (MobileSodError, OSError):
                files = []
            self._listed[folder] = {folded(path.name): path for path in files}
            self._listed[folder].update((path.name, path) for path in files)
        return self._listed[folder]


def stem_of(name: str) -> str:
    """Of a path as any system writes it."""
    return re.sub(r".*[/\\]|\.(jpe?g|png|bmp|webp|tiff?|hei[cf])$", "", name, flags=re.IGNORECASE)


def split_folders(contents: Contents) -> dict[Split, Path]:
    return {split: each for each in contents.folders if (split := split_of(each.name))}
