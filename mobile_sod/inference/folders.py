"""From a photo or a folder of photos to files: which depth goes with which, and where to write."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from mobile_sod.data.names import StemIndex, match_keys, pictures_in
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.decoding import reading
from mobile_sod.frames.saving import OPTIONS, require_format, save
from mobile_sod.frames.settings import Settings
from mobile_sod.inference.predictor import Predictor
from mobile_sod.support.files import prepare_folder
from mobile_sod.support.guard import Guard
from mobile_sod.support.parallel import map_in_order, usable_cores
from mobile_sod.support.progress import Progress, silent

# Each worker holds a decoded photo, so this bounds the memory on a large machine.
MAX_WORKERS = 8
NAMED_AS_DEPTH = re.compile(r"([_-]depth\.\w+|\.npy)$", re.IGNORECASE)
# Unasked, only a name and a format that leave no doubt will do. The least exact is first.
DEPTH_SUFFIXES = (".png", ".tif", ".tiff", ".npy")
SURELY_DEPTH = re.compile(rf"[_-]depth({'|'.join(map(re.escape, DEPTH_SUFFIXES))})$", re.IGNORECASE)


@dataclass(frozen=True)
class Written:
    photo: Path
    target: Path
    depth_source: str


def predict_files(
    predictor: Predictor,
    source: Path,
    depth: Path | None,
    out: Path,
    settings: Settings,
    progress: Progress = silent,
    *,
    force: bool = False,
) -> list[Written | MobileSodError]:
    """Each photo's outcome, in order. A bad file does not stop the others."""
    photos, maps = _inputs(source, depth)
    if source.is_dir() and out.suffix.lower() in OPTIONS and not out.is_dir():
        raise MobileSodError(f"{source} is a folder, so --out must be one too, not {out.name}.")
    guard = Guard([*photos, *maps, predictor.runner.path], force=force)
    check: Callable[[Path], None] = guard.check_named
    if source.is_dir() or out.is_dir() or not out.suffix:
        prepare_folder(out)
        check = guard.check_derived
        targets = [out / name for name in _result_names(photos)]
    else:
        require_format(out, transparent=settings.transparent)
        targets = [out]
    candidates = maps if depth else _most_exact(maps)
    index = None if depth and not depth.is_dir() else StemIndex(candidates)

    def write(job: tuple[Path, Path]) -> Written:
        photo, target = job
        check(target)
        partner = index.find(photo) if index else depth
        remark = f"; {depth} has nothing of that name" if depth and not partner else ""
        result = predictor.render(photo, partner, settings, guessed=not depth)
        save(result.picture, target)
        return Written(photo, target, result.depth_source + remark)

    outcomes = []
    jobs = zip(photos, targets, strict=True)
    for outcome in map_in_order(write, jobs, min(usable_cores(), MAX_WORKERS)):
        outcomes.append(outcome)
        progress("Predicting", len(outcomes), len(photos))
    return outcomes


def _inputs(source: Path, depth: Path | None) -> tuple[list[Path], list[Path]]:
    for path in (source, depth):
        if path and not path.exists():
            raise MobileSodError(f"{path} does not exist.")
    photos = [source]
    if source.is_dir():
        if depth and not depth.is_dir():
            raise MobileSodError(f"{source} is a folder, so --depth must be one too.")
        photos = [path for path in _listed(source) if path.suffix.lower() != ".npy"]
    maps = [] if depth is None else _listed(depth) if depth.is_dir() else [depth]
    if source.is_dir() and not depth:
        maps = _depth_beside(photos, _listed(source))
        photos = sorted(set(photos) - set(maps))
    if photos and depth and depth.samefile(photos[0].parent):
        maps = [path for path in maps if NAMED_AS_DEPTH.search(path.name)]
        photos = [path for path in photos if not NAMED_AS_DEPTH.search(path.name)]
    if not photos:
        raise MobileSodError(f"{source} has only depth, and no photos.")
    return photos, maps


def _depth_beside(photos: Sequence[Path], files: Sequence[Path]) -> list[Path]:
    named = {path for path in files if SURELY_DEPTH.search(path.name)}
    stems = {key.lower() for photo in set(photos) - named for key in match_keys(photo)}
    return sorted(path for path in named if match_keys(path)[1] in stems)


def _most_exact(maps: Sequence[Path]) -> list[Path]:
    """One for each photo. Depth tools often save a preview beside the values themselves."""
    ranked = sorted(maps, key=lambda path: DEPTH_SUFFIXES.index(path.suffix.lower()))
    return list({match_keys(path)[1]: path for path in ranked}.values())


def _listed(folder: Path) -> list[Path]:
    with reading(folder):
        return [path for path in pictures_in(folder) if not path.is_dir()]


def _result_names(photos: Sequence[Path]) -> list[str]:
    """<stem>.png. Photos that share a stem keep their own suffix too: a.jpg.png and a.heic.png."""
    stems = Counter(_folded(photo.stem) for photo in photos)
    taken, names = set(stems), []
    for photo in photos:
        stem = photo.stem
        if stems[_folded(stem)] > 1:
            choices = chain([photo.name], (f"{photo.name}-{number}" for number in count(2)))
            stem = next(choice for choice in choices if _folded(choice) not in taken)
            taken.add(_folded(stem))
        names.append(f"{stem}.png")
    return names


def _folded(name: str) -> str:
    """Some file systems ignore letter case, and how an accent is encoded."""
    return unicodedata.normalize("NFC", name).casefold()
