"""The pictures that a model was trained on or chosen by.

A checkpoint holds their fingerprints in its history. An exported file goes to phones, so its are
kept in a list beside it, under the fingerprint of its float weights. So are the shipped models'.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mobile_sod.data.fingerprints import Fingerprints
from mobile_sod.errors import MobileSodError
from mobile_sod.support.files import write_report
from mobile_sod.weights import FOLDER

LIST_NAME = "seen.json"
USES = ("trained_on", "validated_on")


@dataclass(frozen=True)
class Seen:
    trained_on: Fingerprints = field(default_factory=Fingerprints)
    validated_on: Fingerprints = field(default_factory=Fingerprints)

    @classmethod
    def in_entries(cls, entries: Iterable[Mapping[str, Any]], source: object) -> "Seen":
        try:
            listed = list(entries)
            return cls(
                *(Fingerprints.from_text(*(each.get(use, "") for each in listed)) for use in USES)
            )
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise MobileSodError(f"The record of pictures in {source} is damaged.") from error

    def __or__(self, other: "Seen") -> "Seen":
        return Seen(self.trained_on | other.trained_on, self.validated_on | other.validated_on)

    def as_entry(self, beyond: "Seen | None" = None) -> dict[str, str]:
        """Without those that are on record already."""
        new = {use: getattr(self, use) - getattr(beyond or Seen(), use) for use in USES}
        return {use: pictures.to_text() for use, pictures in new.items() if len(pictures)}


def seen_by(
    weights: str, history: Iterable[Mapping[str, Any]] = (), file: Path | None = None
) -> Seen:
    """By the model whose float weights have this fingerprint."""
    seen = Seen.in_entries(history, file or "the checkpoint")
    for folder in {FOLDER, file.parent if file else FOLDER}:
        source = folder / LIST_NAME
        own = (each for each in _listed(source) if weights in each["checkpoints"])
        seen |= Seen.in_entries(own, source)
    return seen


def record_seen(folder: Path, weights: str, parts: Iterable[Mapping[str, str]]) -> None:
    """Put these entries in the folder's list, in place of the model's earlier ones."""
    entries = _listed(folder / LIST_NAME)
    for each in entries:
        each["checkpoints"] = [other for other in each["checkpoints"] if other != weights]
    for part in filter(None, parts):
        same = (each for each in entries if each == {**part, "checkpoints": each["checkpoints"]})
        if not (entry := next(same, None)):
            entries.append(entry := {"checkpoints": [], **part})
        entry["checkpoints"].append(weights)
    if entries:
        write_report(folder / LIST_NAME, [each for each in entries if each["checkpoints"]])


def _listed(source: Path) -> list[dict[str, Any]]:
    if not source.is_file():
        return []
    try:
        entries = json.loads(source.read_bytes())["results"]
        return [{**each, "checkpoints": list(each["checkpoints"])} for each in entries]
    except (OSError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise MobileSodError(f"{source} is not mobile-sod's list of pictures. Move it.") from error
