"""What the name of a file or folder says: its role, its split, and which photo it belongs to."""

import os
import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from mobile_sod.errors import MobileSodError
from mobile_sod.frames.decoding import reading
from mobile_sod.frames.kinds import PICTURE_SUFFIXES


class Role(StrEnum):
    PHOTO = "photo"
    DEPTH = "depth"
    MASK = "mask"


class Split(StrEnum):
    TRAIN = "train"
    VAL = "val"
    TEST = "test"


FOLDER_WORDS = {
    Role.PHOTO: "(rgb|(jpe?g|png)?image|img|photo)s?",
    Role.DEPTH: "depths?|depthmaps?|disp|disparity|disparities",
    Role.MASK: "(gt|mask|label|truth|groundtruth)s?",
}
SPARE_MASK_WORDS = "(annotation|trimap|alpha|matte|seg|segmentation|[a-z]+mask)s?"
"""They name the masks where no other folder does."""
_DEPTH = "(raw[_-]?)?(depths?|disp|disparity)([_-]?(maps?|raw|mm|16|16bit|vis|colou?red))?"
_MASK = "gt|masks?|label|seg|segmentation|trimap|alpha|matte"
# Some benchmarks repeat the role in each name: 1_left.jpg with 1_GT.png and 1_depth.png.
FILE_WORDS = {
    role: re.compile(rf"[_. -]({words}|{endings})$|^({words})[_. -]")
    for role, words, endings in (
        (Role.DEPTH, _DEPTH, "d|dep"),
        (Role.MASK, _MASK, "matting"),
        (Role.PHOTO, "rgb|image|img|photo|colou?r", "ori|left"),
    )
}
SPLIT_WORDS = {
    Split.TRAIN: r"train(ing)?(set|data)?\d*|tr",
    Split.VAL: r"val(id|idation)?(set|data)?\d*",
    Split.TEST: r"test(ing)?(set|data)?\d*|te",
}
SUFFIXES = PICTURE_SUFFIXES | {".npy"}
EXACT_SUFFIXES = (".bmp", ".png", ".tif", ".tiff", ".npy", ".npz")
"""What depth is saved as, the least exact first."""
NAMES_SHOWN = 10


def name_all(problems: Sequence[object], separator: str = ", ", most: int = NAMES_SHOWN) -> str:
    """A list for a message, cut short if it is long."""
    shown = separator.join(str(problem) for problem in problems[:most])
    hidden = len(problems) - most
    return f"{shown} and {hidden} more" if hidden > 0 else shown


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """Each one's own name, or its path where names repeat, as in NLPR/test and SIP/test."""
    names = [path.resolve().name for path in paths]
    return names if len(set(names)) == len(names) else [str(path) for path in paths]


def folded(name: str) -> str:
    """Some file systems ignore letter case, and how an accent is encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def words_of(name: str) -> list[str]:
    return re.split(r"[-_ .]+", name.lower())


def folder_role(name: str) -> Role | None:
    """By its last word, a split's aside: RGB, train_images, DUTS-TR-Image, masks_val, depth_maps"""
    words = [each for each in words_of(name) if not split_of(each) and each not in ("map", "maps")]
    if len(words) > 1 and re.fullmatch("(image|img)s?", words[-1]):  # depth_images are not photos.
        return folder_role(words[-2]) or Role.PHOTO
    found = (role for role, word in FOLDER_WORDS.items() if words and re.fullmatch(word, words[-1]))
    return next(found, None)


def split_of(name: str) -> Split | None:
    """The one split that a word of it names: valid, train2017, DUTS-TE, instances_Test."""
    words = words_of(name)
    named = [
        split
        for split, pattern in SPLIT_WORDS.items()
        if any(re.fullmatch(pattern, word) for word in words)
    ]
    return named[0] if len(named) == 1 else None


def file_role(path: Path) -> Role | None:
    stem = path.stem.lower()
    return next((role for role, words in FILE_WORDS.items() if words.search(stem)), None)


def match_keys(path: Path) -> tuple[str, str]:
    """Its stem, and that in lower case without a word such as _left or _depth."""
    stem = folded(path.stem)
    matches = [match for words in FILE_WORDS.values() if (match := words.search(stem))]
    if not matches:
        return path.stem, stem
    word = max(matches, key=lambda match: match.start() > 0)
    return path.stem, stem[: word.start()] + stem[word.end() :]


@dataclass(frozen=True)
class Contents:
    """A folder's, sorted, and without hidden ones such as the companions that macOS archives."""

    files: list[Path]
    folders: list[Path]

    @classmethod
    def of(cls, folder: Path) -> "Contents":
        if not folder.is_dir():
            raise MobileSodError(f"{folder} is not a folder.")
        files: list[Path] = []
        folders: list[Path] = []
        with reading(folder), os.scandir(folder) as entries:
            for name, is_folder in sorted((entry.name, entry.is_dir()) for entry in entries):
                if not name.startswith((".", "__MACOSX")):
                    (folders if is_folder else files).append(folder / name)
        return cls(files, folders)

    def ending(self, suffixes: Iterable[str]) -> list[Path]:
        wanted = tuple(suffixes)
        return [path for path in self.files if path.name.lower().endswith(wanted)]

    @property
    def pictures(self) -> list[Path]:
        return self.ending(SUFFIXES)


def pictures_in(folder: Path) -> list[Path]:
    if not (pictures := Contents.of(folder).pictures):
        raise MobileSodError(f"{folder} has no pictures.")
    return pictures


class StemIndex:
    def __init__(self, candidates: Iterable[Path]) -> None:
        self._by_stem: dict[str, list[Path]] = {}
        self._by_name: dict[str, list[Path]] = {}
        for path in candidates:
            stem, name = match_keys(path)
            self._by_stem.setdefault(stem, []).append(path)
            for key in {name, folded(stem)}:
                self._by_name.setdefault(key, []).append(path)

    def matches(self, picture: Path) -> list[Path]:
        """x_left.jpg goes with x_left.png, then x_left_depth.png, x_left.jpg.png, x_depth.png."""
        return (
            self._by_stem.get(picture.stem)
            or self._by_name.get(folded(picture.stem))
            or self._by_name.get(folded(picture.name))
            or self._by_name.get(match_keys(picture)[1], [])
        )

    def find(self, picture: Path) -> Path | None:
        matches = self.matches(picture)
        if len(matches) > 1:
            raise MobileSodError(f"{picture} matches {name_all(matches)}. Keep only one of them.")
        return matches[0] if matches else None


@dataclass(frozen=True)
class Sorted:
    photos: list[Path]
    depth: dict[Path, Path]
    """By photo."""


def sort_folder(files: Sequence[Path], sure: Container[str] = ()) -> Sorted:
    """Tell one folder's photos from the depth maps beside them, such as a.jpg and a_depth.png.

    A name alone makes no depth map: it must also be that of a photo. `sure` are the stems of
    files that are known to be photos.
    """
    arrays = {path for path in files if path.suffix.lower() in (".npy", ".npz")}
    named = arrays | {path for path in files if _is_named_as_depth(path) and path.stem not in sure}
    index = StemIndex(sorted(named))
    maps = {path: index.matches(path) for path in files if path not in named} if named else {}
    taken = arrays.union(*maps.values())
    depth = {}
    for photo, matches in maps.items():
        # Depth tools often save a preview beside the values themselves.
        if exact := [path for path in matches if path.suffix.lower() in EXACT_SUFFIXES]:
            depth[photo] = max(exact, key=_exactness)
    return Sorted([path for path in files if path not in taken], depth)


def _is_named_as_depth(path: Path) -> bool:
    word = FILE_WORDS[Role.DEPTH].search(path.stem.lower())
    # view_d.jpg, after view_c.jpg, is a photo.
    return bool(word and (len(word[0]) > 2 or path.suffix.lower() in EXACT_SUFFIXES))


def _exactness(path: Path) -> tuple[int, bool]:
    is_preview = path.stem.lower().endswith(("vis", "red"))
    return EXACT_SUFFIXES.index(path.suffix.lower()), not is_preview
