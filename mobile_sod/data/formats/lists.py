"""Text files that list a photo and its mask on each line, or the names in a split."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from mobile_sod.data.entries import Listing, Parts, Reading, Sample, no_object
from mobile_sod.data.formats.common import (
    MISSING,
    Locator,
    beginning,
    by_split,
    read_lines,
    stem_of,
    with_coding,
)
from mobile_sod.data.names import (
    SPARE_MASK_WORDS,
    SUFFIXES,
    Contents,
    Role,
    file_role,
    folder_role,
    name_all,
    split_of,
    words_of,
)
from mobile_sod.errors import MobileSodError

LIST_SUFFIXES = (".txt", ".lst", ".list", ".csv", ".tsv")
_SUFFIX = "|".join(map(re.escape, sorted(SUFFIXES)))
_FILE_END = re.compile(rf"({_SUFFIX})(?=[\s\"',;|]|$)", re.IGNORECASE)
_SEPARATORS = " \t\xa0\"',;|"


def split_lists(contents: Contents) -> list[Path]:
    """train.txt and its like, but not train_log.txt or a photo's own label."""
    lists = [
        path
        for path in contents.ending(LIST_SUFFIXES)
        if split_of(path.stem)
        and all(split_of(word) or word in ("list", "pairs", "pair") for word in words_of(path.stem))
    ]
    return lists if len(lists) < 5 else []


def find_lists(root: Path, contents: Contents, *, only_splits: bool = False) -> Parts:
    candidates = split_lists(contents) if only_splits else contents.ending(LIST_SUFFIXES)[:20]
    lists = [path for path in candidates if has_pairs(path)]
    return by_split(lists, read_pairs) if len(lists) > only_splits else {}


def has_pairs(path: Path) -> bool:
    return any(len(_FILE_END.findall(line)) > 1 for line in beginning(path).splitlines())


def split_with(lists: Sequence[Path], read: Callable[[Reading], Listing]) -> Parts:
    """The splits of one whole, by lists of its pictures' names."""
    return by_split(lists, partial(_select, read))


def _select(read: Callable[[Reading], Listing], source: Path, reading: Reading) -> Listing:
    listing = read(reading)
    by_stem: dict[str, list[Sample]] = {}
    for sample in listing.samples:
        by_stem.setdefault(sample.photo.stem, []).append(sample)
    listing.samples, listing.indexes = [], [*listing.indexes, source]
    listing.skipped.clear()
    for line in dict.fromkeys(line for _, line in read_lines(source)):
        name = line.strip(_SEPARATORS).replace("\\", "/")
        found = by_stem.get(stem_of(name), [])
        if len(found) > 1:
            folder = name.rpartition("/")[0]
            found = [each for each in found if each.photo.parent.as_posix().endswith(folder)]
        listing.samples += found
        if not found:
            listing.skipped[MISSING].append(name)
    return listing


def read_pairs(source: Path, reading: Reading) -> Listing:
    """A photo that stands alone on its line is a negative."""
    listing = Listing("a list of pairs", indexes=[source])
    header, rows = _table(source)
    columns = _roles(header, rows, source)
    locator = Locator([source.parent, source.absolute().parent.parent, Path()])
    problems, seen = [], set()
    for number, row in rows.items():
        names = {
            role: row[place]
            for role, place in columns.items()
            if row[place:][:1] != [""] and place < len(row)
        }
        files = {role: locator.find(name) for role, name in names.items()}
        if missing := [names[role] for role, path in files.items() if not path]:
            problems += [f"{name} (line {number})" for name in missing]
        elif not (photo := files.get(Role.PHOTO)) or photo == files.get(Role.MASK):
            problems.append(f"a photo apart from the mask (line {number})")
        elif photo in seen:
            listing.skipped["listed twice"].append(photo.name)
        else:
            seen.add(photo)
            depth = files.get(Role.DEPTH) if reading.with_depth else None
            mask = files.get(Role.MASK)
            reader = None if mask else no_object
            listing.samples.append(Sample(photo, depth, mask or source, reader=reader))
    if problems:
        raise MobileSodError(
            f"{source} names files that cannot be found: {name_all(problems)}. "
            "Give each path from the list's own folder."
        )
    return with_coding(listing, reading)


def _table(source: Path) -> tuple[list[str], dict[int, list[str]]]:
    """The last line above the first picture, and the lines with pictures by their numbers."""
    lines = read_lines(source)
    named = [line for _, line in lines if len(_FILE_END.findall(line)) > 1]
    if not named:
        raise MobileSodError(f"{source} has no line with a photo's path and then its mask's.")
    # What follows the first path is the separator, whatever the names hold.
    after = _FILE_END.split(named[0], maxsplit=1)[2].lstrip("\"' \xa0")
    separator = after[0] if after[0] in "\t,;|" else None

    def cells(line: str) -> list[str]:
        if separator:
            row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            return [cell.strip(" \t\xa0'") for cell in row]
        pieces = _FILE_END.split(line)
        paths = [
            (a + b).strip(_SEPARATORS) for a, b in zip(pieces[::2], pieces[1::2], strict=False)
        ]
        return paths or line.split()

    header: list[str] = []
    rows = {}
    for number, line in lines:
        try:
            row = cells(line)
        except csv.Error as error:
            raise MobileSodError(f"{source}, line {number}: {error}.") from error
        if _FILE_END.search(line):
            rows[number] = row
        elif not rows and len(row) > 1:
            header = row
        elif rows and "/" in line.replace("\\", "/"):
            raise MobileSodError(
                f"{source}, line {number}, names no picture. Correct or remove it."
            )
    return header, rows


def _roles(header: Sequence[str], rows: dict[int, list[str]], source: Path) -> dict[Role, int]:
    """Each role's column: by its heading, by its paths' names, or else photo, mask, depth."""
    examples = {
        place: cell
        for row in reversed(rows.values())
        for place, cell in enumerate(row)
        if _FILE_END.search(cell)
    }
    told = {}
    for place, cell in sorted(examples.items()):
        path = Path(cell.replace("\\", "/"))
        headings = words_of(header[place])[::-1] if place < len(header) else []
        hints = [*map(_word_role, headings), *map(_word_role, path.parent.parts[:-3:-1])]
        told[place] = next(filter(None, [*hints, file_role(path)]), None)
    counts = Counter(told.values())
    columns = {role: place for place, role in told.items() if role and counts[role] == 1}
    free = (role for role in (Role.PHOTO, Role.MASK, Role.DEPTH) if role not in columns)
    rest = [place for place in told if place not in columns.values()]
    columns |= dict(zip(list(free), rest, strict=False))
    if Role.PHOTO not in columns or Role.MASK not in columns:
        raise MobileSodError(
            f"{source} does not have both photos and masks. Name its columns photo, mask and depth."
        )
    return columns


def _word_role(word: str) -> Role | None:
    return folder_role(word) or (
        Role.MASK if re.fullmatch(SPARE_MASK_WORDS, word.lower()) else None
    )
