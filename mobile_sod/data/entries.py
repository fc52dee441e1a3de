"""What every format is read into."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from mobile_sod.contract import Extent
from mobile_sod.data.backdrops import uncut
from mobile_sod.data.names import Split, folded
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.inputs import Frame, read_frame
from mobile_sod.frames.photo import Source, open_picture
from mobile_sod.frames.settings import DepthFormat

Item = TypeVar("Item")
Size = tuple[int, int]
"""Width and height."""


@dataclass(frozen=True)
class Label:
    levels: NDArray[np.uint8]
    """How much of each pixel the object covers, 0..255."""
    void: NDArray[np.bool_] | None = None
    """Where it is neither object nor background."""

    @classmethod
    def of(cls, inside: NDArray[np.bool_], void: NDArray[np.bool_] | None = None) -> "Label":
        return cls(inside * np.uint8(255), void if void is not None and void.any() else None)

    @property
    def inside(self) -> NDArray[np.bool_]:
        """By the field's threshold."""
        return self.levels > 128


class Reader(Protocol):
    def __call__(self, path: Path, size: Size, /) -> Label:
        """The label in the file at `path`, for an upright photo of this size."""


def no_object(path: Path, size: Size) -> Label:
    """The reader of a negative."""
    return Label(np.zeros(size[::-1], np.uint8))


def opacity(path: Path, size: Size) -> Label:
    """The reader of a cut-out."""
    return Label(np.asarray(open_picture(path).convert("RGBA").getchannel("A")))


@dataclass(frozen=True, slots=True)
class Sample:
    photo: Path
    depth: Path | None
    mask: Path | None
    """The file that labels it: a picture, a tool's annotations, or the photo itself."""
    depth_format: DepthFormat = DepthFormat.AUTO
    reader: Reader | None = None
    """Without one, `mask` is a picture that is understood by itself."""

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.photo, self.depth, self.mask) if path]

    @property
    def source(self) -> Source:
        """The photo to show a model. A cut-out's transparency would give its answer away."""
        return uncut(self.photo) if self.reader is opacity else self.photo

    def frame(self, size: int | Extent, *, depth_optional: bool) -> Frame:
        """What a model of this size is fed, exactly as by `predict`."""
        frame = read_frame(
            self.source,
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


@dataclass(frozen=True)
class Reading:
    """The user's choices of how data sets are read."""

    classes: tuple[str, ...] = ()
    """The labels that are the subject, by name or number. With none, all are."""
    depth_format: DepthFormat = DepthFormat.AUTO
    with_depth: bool = True
    with_masks: bool = True

    @classmethod
    def of(
        cls,
        classes: str | int | Iterable[str | int] | None = None,
        depth_format: DepthFormat | str = DepthFormat.AUTO,
        *,
        with_depth: bool = True,
    ) -> "Reading":
        """`classes` may hold lists, such as `cat,dog`."""
        given = [classes] if isinstance(classes, str | int) else classes or ()
        names = (name.strip() for each in given for name in str(each).split(","))
        if depth_format not in list(DepthFormat):
            raise MobileSodError(f"The depth format must be one of {', '.join(DepthFormat)}.")
        return cls(tuple(dict.fromkeys(filter(None, names))), DepthFormat(depth_format), with_depth)


@dataclass
class Listing:
    """What a format's reader found."""

    format: str
    samples: list[Sample] = field(default_factory=list)
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The names of files, by the reason."""
    classes: list[str] = field(default_factory=list)
    """All that it has."""
    matched: set[str] = field(default_factory=set)
    """Those of the user's classes that mean something here."""
    notes: list[str] = field(default_factory=list)
    indexes: list[Path] = field(default_factory=list)
    """The further files that were read, such as a data.yaml."""

    def choose(self, names: Mapping[Item, str], wanted: Sequence[str]) -> set[Item]:
        """The keys of the wanted classes. A name goes before a number, and no choice means all."""
        self.classes = list(dict.fromkeys(names.values()))
        if not wanted:
            return {key for key, name in names.items() if not is_background(name)}
        chosen: set[Item] = set()
        for word in wanted:
            keys = {key for key, name in names.items() if folded(name.strip()) == folded(word)}
            if keys := keys or {key for key in names if str(key) == word}:
                chosen |= keys
                self.matched.add(word)
        return chosen


def is_background(name: str) -> bool:
    return name.strip("_ ").lower() == "background"


Parts = dict[Split | None, Callable[[Reading], Listing]]
"""A data set's splits, each read only when asked for. `None` is a set with no splits."""


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most `most`, evenly spaced, because neighbouring names are often the same scene."""
    count = min(most, len(items))
    return [items[index * len(items) // count] for index in range(count)]


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="mobile-sod-")


def scratch_file(name: str) -> Path:
    """A new place for a file that lasts until the process ends."""
    return Path(mkdtemp(dir=_scratch().name)) / name
