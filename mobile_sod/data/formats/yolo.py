"""Ultralytics YOLO's segmentation: a text file for each photo, and a polygon on each line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from mobile_sod.data.entries import Label, Listing, Parts, Reading, Sample, Size, no_object
from mobile_sod.data.formats.common import BOXES, MISSING, Locator, read_lines, read_text
from mobile_sod.data.formats.folders import photos_in, walk
from mobile_sod.data.names import Contents, Split, folded, split_of
from mobile_sod.errors import MobileSodError

MAX_CONFIGURATION = 1 << 20
BOX_NUMBERS = 4
NUDGE = 0.05
"""Ultralytics cuts off a pixel's fraction. 17 / 640, written to six places, must not become 16."""


def read_configuration(source: Path) -> Parts:
    settings, names = _settings(source)
    home, given = source.parent, str(settings.get("path") or ".")
    # `path` is often one on another machine, and Roboflow's splits begin with a needless "../".
    bases = [home / given, home, home / Path(given).name]
    parts: Parts = {}
    for key, entries in settings.items():
        if entries and (split := split_of(str(key))) and "_" not in str(key):
            listed = entries if isinstance(entries, list) else [entries]
            if not all(isinstance(each, str) for each in listed):
                raise MobileSodError(f"'{key}' in {source} must be a path, or a list of paths.")
            places = [_place(each, bases) for each in listed]
            if all(places):
                parts[split] = partial(read_yolo, list(filter(None, places)), names, source)
            elif split is Split.TRAIN or any(places):
                raise MobileSodError(f"{source} names {entries}, which is not there. Correct it.")
    if not parts:
        raise MobileSodError(f"{source} names no train, val or test pictures that are there.")
    if settings.get("val") == settings.get("train"):
        parts.pop(Split.VAL, None)
    return parts


def _settings(source: Path) -> tuple[dict[Any, Any], dict[str, str]]:
    text = read_text(source)
    try:
        # Every value stays text, so that a class named "no" or "on" keeps its name.
        settings = yaml.load(text, yaml.BaseLoader) if len(text) < MAX_CONFIGURATION else None
    except (yaml.YAMLError, RecursionError) as error:
        raise MobileSodError(f"{source} is not YAML: {' '.join(str(error).split())}") from error
    if not isinstance(settings, dict) or "kpt_shape" in settings:
        raise MobileSodError(f"{source} is not the data.yaml of a YOLO segmentation data set.")
    names = settings.get("names") or {}
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    known = {str(key): name for key, name in pairs if isinstance(name, str)}
    return {key: each for key, each in settings.items() if each not in ("null", "~")}, known


def _place(entry: str, bases: Sequence[Path]) -> Path | None:
    parts = entry.replace("\\", "/").split("/")
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    if parts[0] == "..":  # A neighbour's train/ is less likely than our own.
        tails.insert(1, tails.pop(0))
    return next((b / tail for tail in tails for b in bases if (b / tail).exists()), None)


def class_names(root: Path) -> dict[str, str]:
    """For a folder that was named without its data.yaml."""
    for folder in (root, root.absolute().parent):
        if (folder / "data.yaml").is_file():
            return _settings(folder / "data.yaml")[1]
        for listed in (folder / "classes.txt", folder / "labels" / "classes.txt"):
            if listed.is_file():
                return {str(key): line for key, (_, line) in enumerate(read_lines(listed))}
    return {}


def read_yolo(
    places: Sequence[Path], names: Mapping[str, str], index: Path | None, reading: Reading
) -> Listing:
    """`places` are folders of photos, or lists of them. A photo with no label is a negative."""
    listing = Listing("YOLO", indexes=[each for each in (index, *places) if each])
    labels: dict[Path, dict[str, Path]] = {}
    found = []
    for photo in dict.fromkeys(path for place in places for path in _photos(place, listing)):
        if photo.parent not in labels:
            labels[photo.parent] = _labels(photo.parent)
        label = labels[photo.parent].get(folded(photo.stem))
        rows = _rows(label) if label else []
        boxed = {key for key, numbers in rows if len(numbers) <= BOX_NUMBERS + 1}
        found.append((photo, label, {key for key, _ in rows}, boxed))
    if found and reading.with_masks and not any(label for _, label, _, _ in found):
        raise MobileSodError(
            f"No photo of {places[0]} has a label. YOLO keeps that of images/a.jpg in labels/a.txt."
        )
    used = {key: key for _, _, keys, _ in found for key in sorted(keys)}
    drawing = _Drawing(frozenset(listing.choose(used | dict(names), reading.classes)))
    for photo, label, keys, boxed in found:
        if boxed & drawing.chosen and reading.with_masks:
            listing.skipped[BOXES].append(photo.name)
        else:
            reader = drawing if keys & drawing.chosen else no_object
            listing.samples.append(Sample(photo, None, label or photo, reader=reader))
    if all(place.is_dir() for place in places):
        spare = {p for each in labels.values() for p in each.values()} - {f[1] for f in found}
        listing.skipped["with no photo"] += sorted({p.name for p in spare} - {"classes.txt"})
    return listing


def _photos(place: Path, listing: Listing) -> list[Path]:
    if place.is_dir():
        return [path for _, files in walk(place) for path in photos_in(files, listing)]
    locator = Locator([place.parent, place.absolute().parent.parent])
    found = {line: locator.find(line) for _, line in read_lines(place)}
    listing.skipped[MISSING] += [line for line, path in found.items() if not path]
    return list(filter(None, found.values()))


def _labels(folder: Path) -> dict[str, Path]:
    """In the folder whose path has "labels" for the last "images", or else beside the photos."""
    for each in (folder, *folder.parents):
        if each.name.lower() == "images":
            twins = [p for p in Contents.of(each.parent).folders if p.name.lower() == "labels"]
            if twins and (twins[0] / folder.relative_to(each)).is_dir():
                folder = twins[0] / folder.relative_to(each)
            break
    return {folded(path.stem): path for path in Contents.of(folder).ending([".txt"])}


def _rows(path: Path) -> list[tuple[str, list[str]]]:
    rows = []
    for number, line in read_lines(path):
        key, *numbers = line.split()
        key = key.removesuffix(".0")
        if not (key.isdecimal() and len(key) < 10 and len(numbers) >= BOX_NUMBERS):
            raise MobileSodError(
                f"{path}, line {number}, is not a class's number and then x y x y..., "
                "with spaces between them."
            )
        rows.append((str(int(key)), numbers))
    return rows


@dataclass(frozen=True)
class _Drawing:
    chosen: frozenset[str]

    def __call__(self, path: Path, size: Size) -> Label:
        canvas = np.zeros(size[::-1], np.uint8)
        for key, numbers in _rows(path):
            if key in self.chosen:
                try:
                    # An odd one out, at the end, is a model's confidence.
                    points = np.array(numbers[: len(numbers) // 2 * 2], float).reshape(-1, 2)
                except ValueError as error:
                    raise MobileSodError(f"{path}: {error}. Write numbers as 0.25.") from error
                if not (abs(points - 0.5) <= 1).all():
                    raise MobileSodError(
                        f"{path} has a point far outside 0..1. Divide by the width and the height."
                    )
                # One at a time, or the overlap of two would be a hole.
                cv2.fillPoly(canvas, [np.floor(points * size + NUDGE).astype(np.int32)], (255,))
        return Label(canvas)
