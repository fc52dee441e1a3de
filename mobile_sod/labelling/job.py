"""One run of `label`: take in the user's review, label what is new, and report."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from mobile_sod.data.names import Contents, folded, name_all
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.settings import DepthFormat, Settings
from mobile_sod.inference.folders import Item
from mobile_sod.inference.looking import frame_for
from mobile_sod.inference.predictions import Failure
from mobile_sod.labelling import sources, views
from mobile_sod.labelling.notes import Note
from mobile_sod.labelling.page import PAGE, write_page
from mobile_sod.labelling.results import (
    MAX_DOUBT,
    RECORD,
    Labelling,
    Picture,
    read_record,
    write_record,
)
from mobile_sod.labelling.shelves import DEPTH, PHOTOS, Entry, Shelves
from mobile_sod.runtimes.runner import Runner
from mobile_sod.support.files import SCRATCH_PREFIX, prepare_folder
from mobile_sod.support.guard import Guard
from mobile_sod.support.parallel import map_in_order
from mobile_sod.support.progress import Progress

log = logging.getLogger("mobile_sod")


@dataclass(frozen=True)
class Request:
    folder: Path
    out: Path
    depth: Path | None
    depth_format: DepthFormat
    max_doubt: float | None
    accept: Sequence[str]
    force: bool


class Job:
    def __init__(self, runner: Runner, request: Request, progress: Progress) -> None:
        self.runner, self.request, self.progress = runner, request, progress
        out, self.model = request.out, runner.path.stem
        self.earlier_model, max_doubt = _claim(out, request.folder) or (self.model, MAX_DOUBT)
        self.max_doubt = max_doubt if request.max_doubt is None else request.max_doubt
        self.listing = sources.find_photos(request.folder, request.depth, out)
        inputs = [runner.path, *self.listing.maps, *(item.path for item in self.listing.items)]
        self.guard = Guard(inputs)
        self.shelves = Shelves(out, self.guard)
        self.failed: dict[str, Failure] = {}

    def run(self) -> Labelling:
        out, items, known = self.request.out, self.listing.items, self.shelves.entries
        accepted = self._named(self.request.accept)
        self.guard.check_named(out / RECORD, out / PAGE)
        # First, so that what a kill leaves is marked too.
        if not (out / RECORD).exists():
            write_record(out, self.model, self.max_doubt, ())
        self._review(accepted)
        jobs = list(zip(items, sources.entries_for(items, known, self.progress), strict=True))
        drawn = self._label([job for job in jobs if job[1].name not in self.failed])
        for entry in known.values():
            if entry.name not in self.failed:
                self.shelves.sort(entry, self.max_doubt)

        pictures = self._pictures({entry.name: item.path for item, entry in jobs})
        models = sorted({entry.note.model for entry in known.values() if entry.note})
        write_record(out, " and ".join(models) or self.earlier_model, self.max_doubt, pictures)
        kept = [each for each in pictures if each.kept]
        aside = sorted((each for each in pictures if not each.kept), key=lambda p: -(p.doubt or 0))
        write_page(out, aside, self.progress)
        failed = list(self.failed.values())
        return Labelling(kept, aside, drawn, failed, self.listing.skipped, out / PAGE)

    def _named(self, names: Sequence[str]) -> set[str]:
        """By their names on the page, or by any of their files."""
        known = {folded(name): name for name, each in self.shelves.entries.items() if each.masks}
        found = {
            name: known.get(folded(name)) or known.get(folded(Path(name).stem)) for name in names
        }
        if unknown := [name for name, match in found.items() if not match]:
            raise MobileSodError(
                f"{self.request.out} has no picture named {name_all(unknown)}. "
                f"Give --accept a name from its {PAGE}."
            )
        return set(filter(None, found.values()))

    def _review(self, accepted: set[str]) -> None:
        for entry in self.shelves.entries.values():
            try:
                self.shelves.settle(entry)
                if entry.name in accepted:
                    self.shelves.move(entry, kept=True)
            except MobileSodError as error:
                self.failed[entry.name] = Failure(entry.photo, str(error))
        for folder in {path.parent for path in self.request.out.rglob(f"{SCRATCH_PREFIX}*")}:
            prepare_folder(folder)

    def _is_by_another_model(self, entry: Entry) -> bool:
        if not entry.note or self.shelves.is_reviewed(entry):
            return False
        return entry.note.checkpoint != self.runner.contract.checkpoint

    def _label(self, jobs: Sequence[tuple[Item, Entry]]) -> int:
        others = [entry.note for _, entry in jobs if self._is_by_another_model(entry)]
        if others and others[0] and not self.request.force:
            raise MobileSodError(
                f"{self.request.out} was labelled with other weights ({others[0].model}). Name "
                "that model, or add --force to redraw the masks that you have not reviewed."
            )
        pending = [
            (item, entry, draws)
            for item, entry in jobs
            if (draws := not entry.masks or self._is_by_another_model(entry))
            or (not entry.depth and (item.named_depth or item.depth_beside))
        ]
        drawn, before = 0, len(jobs) - len(pending)
        self.progress("Labelling", before, len(jobs))
        outcomes = zip(pending, map_in_order(lambda job: self._one(*job), pending), strict=True)
        for done, ((item, entry, draws), outcome) in enumerate(outcomes, before + 1):
            if isinstance(outcome, MobileSodError):
                self.failed[entry.name] = Failure(item.path, str(outcome))
            else:
                drawn += draws
                if outcome:
                    log.info("%s: using %s.", item.path, outcome)
            self.progress("Labelling", done, len(jobs))
        return drawn

    def _one(self, item: Item, entry: Entry, draws: bool) -> str:
        """Returns what the user should know about its depth. The mask is written last."""
        if len(named := item.named_depth) > 1:
            raise MobileSodError(f"{item.path} matches {name_all(named)}. Keep only one of them.")
        depth, form = named[0] if named else item.depth_beside, self.request.depth_format
        settings = Settings(depth_format=form)
        frame = frame_for(self.runner, item.path, depth, settings, guessed=not named)
        drawing = views.draw(self.runner, frame) if draws else None

        kept = self.shelves.is_kept(entry)
        if not entry.photo:
            target = self.shelves.folder(PHOTOS, kept) / f"{entry.name}{item.path.suffix}"
            entry.photo = sources.copy(item.path, target, self.guard)
        is_used = frame.depth_source == str(depth)
        if depth and is_used and not entry.depth:
            folder = self.shelves.folder(DEPTH, kept)
            entry.depth = sources.carry_depth(
                depth, frame.photo, form, folder, entry.name, self.guard
            )
        if drawing:
            doubt = round(drawing[1], 4)
            note = Note(self.model, self.runner.contract.checkpoint, doubt, doubt <= self.max_doubt)
            self.shelves.put(entry, Image.fromarray(drawing[0]), note)
        has_problem = not is_used and (depth or frame.depth_source.startswith("no depth ("))
        return frame.depth_source if has_problem else ""

    def _pictures(self, origins: dict[str, Path]) -> list[Picture]:
        return [
            Picture(
                name,
                origins.get(name),
                entry.photo,
                entry.masks[0],
                entry.depth,
                self.shelves.is_kept(entry),
                entry.note.doubt if entry.note else None,
                self.shelves.is_reviewed(entry),
            )
            for name, entry in sorted(self.shelves.entries.items())
            if entry.photo and entry.masks and name not in self.failed
        ]


def _claim(out: Path, folder: Path) -> tuple[str, float] | None:
    """Files are moved about in `out`, so it must be new, empty, or an earlier run's."""
    if folder.resolve().is_relative_to(out.resolve()):
        raise MobileSodError(f"{out} holds the photos themselves. Give --out a new folder.")
    record = read_record(out)
    if not record and out.exists() and Contents.of(out) != Contents([], []):
        raise MobileSodError(
            f"{out} is not empty, and has no {RECORD} that `label` wrote. Give --out a new folder."
        )
    return record
