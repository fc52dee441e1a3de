"""Labelled pictures, in the folder layouts that the field's benchmarks are distributed in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mobile_sod.errors import MobileSodError
from mobile_sod.frames.inputs import Frame, read_frame
from mobile_sod.frames.photo import PICTURE_SUFFIXES
from mobile_sod.frames.settings import DepthFormat

# A folder's last word gives its role: RGB, train_images, DUTS-TR-Image, test_depth, GT...
ROLE_WORDS = {
    "photo": ("rgb", "rgbs", "image", "images", "img", "imgs", "photo", "photos"),
    "depth": ("depth", "depths"),
    "mask": ("gt", "gts", "mask", "masks", "label", "labels", "truth", "groundtruth"),
}
USUAL_FOLDERS = {"photo": "RGB", "depth": "depth", "mask": "GT"}
# Some benchmarks repeat the role in each name: 1_left.jpg with 1_GT.png and 1_depth.png.
ROLE_ENDING = re.compile(r"[_-](rgb|ori|left|depth|gt|mask)$")
SUFFIXES = PICTURE_SUFFIXES | {".npy"}
NAMES_SHOWN = 10


@dataclass(frozen=True)
class Sample:
    photo: Path
    depth: Path | None
    mask: Path | None
    depth_format: DepthFormat = DepthFormat.AUTO

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.photo, self.depth, self.mask) if path]

    def frame(self, size: int, *, depth_optional: bool) -> Frame:
        """What a model of this size is fed, exactly as by `predict`."""
        frame = read_frame(
            self.photo,
            self.depth,
            size,
            either_polarity=depth_optional,
            depth_format=self.depth_format,
        )
        if not (depth_optional or self.depth or frame.depth.any()):
            raise MobileSodError(
                f"{self.photo} has {frame.depth_source}, and this model needs it. "
                "Add a depth folder, or use a model or recipe for which depth is optional."
            )
        return frame


def data_set_names(roots: Sequence[Path]) -> list[str]:
    """Each folder's own name, or its path where names repeat, as in NLPR/test and SIP/test."""
    names = [root.resolve().name for root in roots]
    return names if len(set(names)) == len(names) else [str(root) for root in roots]


def name_all(problems: Sequence[object], separator: str = ", ") -> str:
    """A list for an error message, cut short if it is long."""
    shown = separator.join(str(problem) for problem in problems[:NAMES_SHOWN])
    hidden = len(problems) - NAMES_SHOWN
    return f"{shown} and {hidden} more" if hidden > 0 else shown


def role_folder(root: Path, role: str) -> Path | None:
    """The subfolder of `root` that holds the photos, the depth or the masks."""
    if not root.is_dir():
        raise MobileSodError(f"{root} is not a folder.")
    found = [
        folder
        for folder in sorted(root.iterdir())
        if folder.is_dir() and re.split(r"[-_ .]", folder.name.lower())[-1] in ROLE_WORDS[role]
    ]
    if len(found) > 1:
        raise MobileSodError(
            f"{root} has several {role} folders ({name_all([folder.name for folder in found])}). "
            "Put each data set in a folder of its own."
        )
    return found[0] if found else None


def require_role_folder(root: Path, role: str) -> Path:
    folder = role_folder(root, role)
    if folder is None:
        raise MobileSodError(
            f"{root} has no {role} folder. Expected one such as {root / USUAL_FOLDERS[role]}."
        )
    return folder


def pictures_in(folder: Path) -> list[Path]:
    """Sorted, and without hidden files such as the ._ companions that macOS leaves in archives."""
    if not folder.is_dir():
        raise MobileSodError(f"{folder} is not a folder.")
    pictures = sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")
    )
    if not pictures:
        raise MobileSodError(f"{folder} has no pictures.")
    return pictures


class StemIndex:
    def __init__(self, candidates: Sequence[Path]) -> None:
        self._by_key: list[dict[str, list[Path]]] = [{}, {}]
        for path in candidates:
            for index, key in zip(self._by_key, match_keys(path), strict=True):
                index.setdefault(key, []).append(path)

    def find(self, picture: Path) -> Path | None:
        exact, loose = match_keys(picture)
        by_stem, by_name = self._by_key
        # x_left.jpg goes with x_left.png, then x_left_depth.png, then x_depth.png.
        matches = by_stem.get(exact) or by_name.get(exact.lower()) or by_name.get(loose, [])
        if len(matches) > 1:
            raise MobileSodError(f"{picture} matches {name_all(matches)}. Keep only one of them.")
        return matches[0] if matches else None


def partners(pictures: Sequence[Path], folder: Path) -> list[Path]:
    """For each picture, the file of its stem in `folder`. Files left over are an error, too."""
    candidates = pictures_in(folder)
    matches = list(map(StemIndex(candidates).find, pictures))
    found = [match for match in matches if match]
    lonely = [picture.name for picture, match in zip(pictures, matches, strict=True) if not match]

    home = pictures[0].parent
    problems = [f"{folder} has nothing for {name_all(lonely)}."] if lonely else []
    if unused := sorted(path.name for path in set(candidates) - set(found)):
        problems.append(f"{home} has nothing for {folder.name}'s {name_all(unused)}.")
    if problems:
        raise MobileSodError(
            " ".join([*problems, "Files are matched by name; add or remove them."])
        )
    return found


def match_keys(path: Path) -> tuple[str, str]:
    """Its stem, and that in lower case without an ending such as _left or _depth."""
    return path.stem, ROLE_ENDING.sub("", path.stem.lower())


def find_samples(root: Path, *, labelled: bool = True, with_depth: bool = True) -> list[Sample]:
    """Match a data set's files by name. Depth is optional, but then absent from every picture.

    Without `labelled`, masks are optional too, and `root` may be a plain folder of photos.
    """
    find = require_role_folder if labelled else role_folder
    photos = pictures_in(find(root, "photo") or root)
    depth_folder = role_folder(root, "depth") if with_depth else None
    depths, masks = (
        partners(photos, folder) if folder else [None] * len(photos)
        for folder in (depth_folder, find(root, "mask"))
    )
    return [Sample(*files) for files in zip(photos, depths, masks, strict=True)]
