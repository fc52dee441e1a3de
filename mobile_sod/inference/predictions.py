"""What `predict` returns, and what its --json file holds."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from PIL import Image

from mobile_sod.inference.subjects import Sighting
from mobile_sod.support.files import write_report

NOTHING_FOUND = "nothing found"


@dataclass(frozen=True)
class Prediction:
    source: Path | None
    """None for a photo that was given in memory."""
    target: Path | None
    """The file that was written."""
    found: bool
    """It has a subject, or for a video, some frame has."""
    subjects: list[Sighting]
    """Those that the result shows, the largest first. None are listed for a video."""
    depth_source: str
    picture: Image.Image | None = None
    """The result itself, if no file was asked for. Its subjects then have their masks too."""
    frames: int | None = None
    """Of a video."""
    damage: str | None = None
    """What is missing from a video that could be read only in part."""


@dataclass(frozen=True)
class Failure:
    source: Path | None
    error: str


@dataclass(frozen=True)
class Predictions:
    results: list[Prediction]
    failed: list[Failure]
    skipped: dict[Path, str]
    """What the folders hold besides photos, videos and their depth, with the reason."""

    def write_json(self, target: Path) -> None:
        write_report(
            target,
            map(_entry, self.results),
            failed=[{"source": _text(each.source), "error": each.error} for each in self.failed],
            skipped=[{"source": str(path), "reason": why} for path, why in self.skipped.items()],
        )


def sighting_of(subject: Sighting) -> Sighting:
    """Without its mask, of which a large folder's would fill the memory."""
    return Sighting(*(getattr(subject, each.name) for each in fields(Sighting)))


def _entry(result: Prediction) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "source": _text(result.source),
        "output": _text(result.target),
        "status": "found" if result.found else NOTHING_FOUND,
        "depth": result.depth_source,
    }
    if result.frames is not None:
        return entry | {"frames": result.frames, "damage": result.damage}
    return entry | {"subjects": [vars(sighting_of(each)) for each in result.subjects]}


def _text(path: Path | None) -> str | None:
    return str(path) if path else None
