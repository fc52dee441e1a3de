"""What `label` returns, and the record that marks its folder as model-labelled."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mobile_sod.inference.predictions import Failure
from mobile_sod.support.files import write_report

RECORD = "labels.json"
MAX_DOUBT = 0.1
"""docs/label.md has the evidence."""


@dataclass(frozen=True)
class Picture:
    name: str
    source: Path | None
    """The user's photo, if it was among this run's."""
    photo: Path
    mask: Path
    depth: Path | None
    """None also where the depth is inside the photo."""
    kept: bool
    doubt: float | None
    """From 0 to 1. None for a mask that the user has corrected."""
    reviewed: bool
    """The user has corrected, accepted or set aside its mask."""


@dataclass(frozen=True)
class Labelling:
    kept: list[Picture]
    """All that `train` and `evaluate` will read, from earlier runs too."""
    doubtful: list[Picture]
    """Those that are set aside, the most doubtful first."""
    drawn: int
    """How many masks this run made."""
    failed: list[Failure]
    skipped: dict[Path, str]
    """What the folder holds besides photos and their depth, with the reason."""
    page: Path


def write_record(root: Path, model: str, max_doubt: float, pictures: Iterable[Picture]) -> None:
    fields = "name", "kept", "doubt", "reviewed"
    rows = ({name: getattr(each, name) for name in fields} for each in pictures)
    write_report(root / RECORD, rows, labelled_by=model, max_doubt=max_doubt)


def read_record(root: Path) -> tuple[str, float] | None:
    """The model and the threshold, if `label` made this folder."""
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        record = json.loads((root / RECORD).read_bytes())
        return str(record["labelled_by"]), float(record["max_doubt"])
    return None
