"""What the values in a set of mask pictures mean: levels, numbered regions or a trimap.

One picture seldom tells. 255 is the object beside 0 alone and a void border beside 0 and 1, so the
meaning is taken from a sample of the set.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import median

import numpy as np
from numpy.typing import NDArray

from mobile_sod.data.entries import Label, Listing, Reading, Size, is_background, spread
from mobile_sod.data.names import name_all
from mobile_sod.data.values import COLOUR, Values, colour_value, read_values
from mobile_sod.errors import MobileSodError
from mobile_sod.support.marks import is_own_result

SURVEYED = 48
VOC_VOID = colour_value(224, 224, 192)
HIGHEST = (255, 65535, -1)
THIN = 0.06
"""The widest that a border is, as a share of the picture's shorter side."""
FAINT = 64
"""Values that never pass it are numbers, since nobody could see them as levels."""


class Survey:
    """The values of one mask, and how they lie."""

    def __init__(self, mask: Values) -> None:
        self.values, self.has_levels = mask.values, mask.has_levels

    @cached_property
    def areas(self) -> dict[int, int]:
        values = self.values
        if values.dtype == np.uint8:
            counts = np.bincount(values.ravel())
            return {int(value): int(counts[value]) for value in np.flatnonzero(counts)}
        return _counted(values)

    @cached_property
    def _steps(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The values on the two sides of each change between neighbouring pixels."""
        sides = []
        for values in (self.values, self.values.T):
            changes = values[1:] != values[:-1]
            sides.append(np.stack([values[1:][changes], values[:-1][changes]]))
        first, second = np.concatenate(sides, 1).astype(np.int64)
        return first, second

    def contact(self, value: int, other: int | None = None) -> int:
        """The length of a region's outline, or of the part that it shares with another."""
        one, two = self._steps
        if other is None:
            return int(((one == value) | (two == value)).sum())
        return int((((one == value) & (two == other)) | ((one == other) & (two == value))).sum())

    @cached_property
    def frame(self) -> dict[int, int]:
        """The values along the top and sides. People are often cut off by the bottom."""
        values = self.values
        return _counted(np.concatenate([values[0], values[:, 0], values[:, -1]]))

    @cached_property
    def is_soft(self) -> bool:
        """Its values between the extremes are edges or slopes, not regions."""
        values = sorted(self.areas)
        if len(values) < 3:
            return False
        if self.has_levels or values[-1] <= FAINT:
            return self.has_levels
        one, two = self._steps
        outlines = _counted(np.concatenate([one, two]))
        if median(self.areas[each] / outlines[each] for each in values[1:-1]) < 0.75:
            return True
        return len(values) > FAINT and bool((abs(one - two) <= values[-1] / 64).mean() > 0.9)


def _counted(values: NDArray[np.integer]) -> dict[int, int]:
    found, counts = np.unique(values, return_counts=True)
    return dict(zip(found.tolist(), counts.tolist(), strict=True))


@dataclass(frozen=True)
class Levels:
    """Black is background and white is object. Grey is kept as it is."""

    certain: bool = False
    """A faint mask is faint, and not one with another mark for the object."""
    soft: bool = False
    """Most of the set has soft edges, so flat patches of grey are not regions."""
    inverted: bool = False

    def __call__(self, path: Path, size: Size = (0, 0)) -> Label:
        return self.read(read_values(path), path)

    def read(self, mask: Values, path: Path) -> Label:
        # A correction may be of 0 and 1, or in a colour.
        is_grey = (
            self.certain and mask.values.max() > 1 and np.array_equal(mask.values, mask.levels)
        )
        if is_grey or (self.certain and is_own_result(path)):
            return Label(mask.levels)
        label = self._upright(mask, path)
        return Label(~label.levels, label.void) if self.inverted else label

    def _upright(self, mask: Values, path: Path) -> Label:
        values = mask.values
        low, peak = int(values.min()), int(values.max())
        if low == peak:
            return Label.of(values > 0)
        inside = values == peak
        if np.count_nonzero(inside) + np.count_nonzero(values == low) == values.size:
            return Label.of(inside)
        if not (self.soft and peak > FAINT) and not (survey := Survey(mask)).is_soft:
            return _regions([survey], path).read(mask)
        return _stretched(mask)


def _stretched(mask: Values) -> Label:
    """A mask that never passes the field's threshold has another mark for the object."""
    levels = mask.levels
    peak = int(levels.max())
    return Label(levels if not FAINT < peak <= 128 else (levels * (255 / peak)).astype(np.uint8))


@dataclass(frozen=True)
class Regions:
    """Each value is an instance or a class."""

    background: int = 0
    void: frozenset[int] = frozenset()
    chosen: frozenset[int] | None = None
    """By default, all the rest."""

    def __call__(self, path: Path, size: Size = (0, 0)) -> Label:
        mask = read_values(path)
        if self.chosen is None and (survey := Survey(mask)).is_soft and len(survey.areas) > 8:
            return _stretched(mask)
        return self.read(mask)

    def read(self, mask: Values) -> Label:
        void = np.isin(mask.values, list(self.void))
        if self.chosen is not None:
            return Label.of(np.isin(mask.values, list(self.chosen)), void)
        return Label.of((mask.values != self.background) & ~void, void)


def find_coding(
    masks: Sequence[Path], listing: Listing, reading: Reading, names: Mapping[int, str]
) -> Levels | Regions:
    """How to read these masks, noted in `listing`. `names` are of classes, by their values."""
    surveys = []
    for path in spread(masks, SURVEYED):
        # Whoever reads the set names all of its unreadable files together.
        with suppress(MobileSodError):
            surveys.append(_shrunk(read_values(path)))
    if not surveys:
        return Levels()
    flat = [each for each in surveys if not each.is_soft]
    soft = len(surveys) - len(flat) > sum(len(each.areas) > 2 for each in flat)
    values = {value for each in flat for value in each.areas}
    has_classes = names or _numbers(reading.classes).keys() - {"0"}
    is_white = values in ({0, 255}, {0, 65535}, {255}) and 255 not in names
    if soft or is_white or (_is_two_tone(flat) and not has_classes):
        return _polarity(Levels(soft=soft), surveys, masks[0].parent, listing, reading)

    background = next((value for value, name in names.items() if is_background(name)), None)
    chosen = listing.choose(names, reading.classes) if reading.classes else set()
    for word, numbers in _numbers(reading.classes).items():
        if word not in listing.matched and _any_has(numbers, values, masks):
            listing.matched.add(word)
            chosen.update(numbers)
    # A class is its number in a palette, and its colour in an RGB picture.
    chosen |= {value for value in names if names[value] in {names.get(each) for each in chosen}}
    coding = _regions(flat, masks[0].parent, background, chosen=bool(chosen))
    void = coding.void - chosen - set(names) | ({VOC_VOID} - set(names))
    if not names and reading.classes:
        listing.notes.append("its masks name no classes")
    listing.classes = listing.classes or _shown(values - void - {coding.background})
    listing.notes.append(
        f"masks of numbered regions, with {_shown({coding.background})[0]} as background"
        + (f" and {', '.join(_shown(void & values))} as neither" if void & values else "")
    )
    # Where the classes have names and none is wanted, no pixel is.
    picky = chosen or (names and reading.classes)
    return Regions(coding.background, void, frozenset(chosen) if picky else None)


def _shrunk(mask: Values) -> Survey:
    """With its measures taken, it need not hold a large picture."""
    survey = Survey(mask)
    _ = survey.is_soft, survey.frame, survey.contact(0) if len(survey.areas) > 1 else 0
    survey.values = np.broadcast_to(mask.values[:1, :1].copy(), mask.values.shape)
    return survey


def _shown(values: set[int] | frozenset[int]) -> list[str]:
    return [f"#{each - COLOUR:06x}" if each >= COLOUR else str(each) for each in sorted(values)]


def _numbers(words: Sequence[str]) -> dict[str, range]:
    """Of `3`, `129-255` and `#ff0000`."""
    numbers = {}
    for word in words:
        if match := re.fullmatch(r"([0-9]{1,5})(?:-([0-9]{1,5}))?", word):
            numbers[word] = range(int(match[1]), int(match[2] or match[1]) + 1)
        elif re.fullmatch("#[0-9a-fA-F]{6}", word):
            value = colour_value(*bytes.fromhex(word[1:]))
            numbers[word] = range(value, value + 1)
    return numbers


def _any_has(numbers: range, surveyed: set[int], masks: Sequence[Path]) -> bool:
    return any(value in numbers for value in surveyed) or any(
        value in numbers for path in masks for value in Survey(read_values(path)).areas
    )


def _is_two_tone(surveys: Sequence[Survey]) -> bool:
    """Each has one mark on black, whichever that is. So does a set with one instance a picture."""
    return all(len(each.areas.keys() - {0}) <= 1 for each in surveys)


def _polarity(
    coding: Levels, surveys: Sequence[Survey], folder: Path, listing: Listing, reading: Reading
) -> Levels:
    shares = [
        sum(count for value, count in each.frame.items() if value > max(each.areas) / 2)
        / sum(each.frame.values())
        for each in surveys
        if len(each.areas) > 1
    ]
    words = {word.lower(): word for word in reading.classes}
    if "white" in words:
        listing.matched.add(words["white"])
    elif "black" in words and shares and median(shares) > 0.5:
        listing.matched.add(words["black"])
        listing.notes.append("black in its masks is the object")
        return replace(coding, inverted=True)
    elif sum(share > 0.7 for share in shares) > len(shares) * 2 / 3:
        raise MobileSodError(
            f"The masks in {folder} look inverted: most are white around the picture's edges. "
            "Add --classes black if black is the object, or --classes white if white is."
        )
    return coding


def _regions(
    surveys: Sequence[Survey], place: Path, background: int | None = None, *, chosen: bool = False
) -> Regions:
    """With `chosen`, the user has said which values are the object, and nothing is in doubt."""
    values = {value for each in surveys for value in each.areas}
    frame = sum((Counter(each.frame) for each in surveys), Counter[int]())
    [(commonest, count)] = frame.most_common(1)
    named = background in values
    if not named or background is None:
        outside = commonest in HIGHEST and count > 0.7 * frame.total()
        background = 0 if 0 in values and not outside else commonest
        if background and ((outside and 0 in values) or count < 0.5 * frame.total()) and not chosen:
            raise _ambiguous(place, values, "it is not clear which is the background")

    objects = values - {background, VOC_VOID}
    void = {VOC_VOID} & values
    for highest in objects.intersection(HIGHEST):
        rest = [value for value in objects - {highest} if value < COLOUR]
        beside = sum(len(each.areas) > 2 for each in surveys if highest in each.areas)
        alone = sum(set(each.areas) == {background, highest} for each in surveys)
        # Numbers that count up do not reach it. Ones that are spread to be seen do.
        apart = highest < 0 or (rest and highest - max(rest) > 5 * min(rest))
        if apart and beside >= alone:
            void.add(highest)
    if len(objects) == 2 and not void and not named:
        for band, inner in (sorted(objects), sorted(objects, reverse=True)):
            if not _surrounds(surveys, band, inner, background):
                continue
            usual = (background, inner) == (0, 255) or (inner, background, band) == (1, 2, 3)
            if usual or _width(surveys, band) < THIN:
                void.add(band)
            elif not chosen:
                doubt = f"{_shown({band})[0]} may be an object or a trimap's unknown band"
                raise _ambiguous(place, values, doubt)
    return Regions(background, frozenset(void))


def _surrounds(surveys: Sequence[Survey], band: int, inner: int, background: int) -> bool:
    several = [each for each in surveys if len(each.areas) > 1]
    through, direct = (
        sum(each.contact(inner, other) for each in several) for other in (band, background)
    )
    return direct < 0.15 * through


def _width(surveys: Sequence[Survey], band: int) -> float:
    return median(
        2 * each.areas[band] / each.contact(band) / min(each.values.shape)
        for each in surveys
        if band in each.areas and len(each.areas) > 1
    )


def _ambiguous(place: Path, values: set[int], doubt: str) -> MobileSodError:
    return MobileSodError(
        f"The masks of {place} hold the values {name_all(_shown(values))}, and {doubt}. "
        "Say which values are the object with --classes."
    )
