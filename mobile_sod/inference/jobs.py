"""Predicting for each of a user's photos and videos, and writing the results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from mobile_sod.data.names import name_all
from mobile_sod.errors import MobileSodError, needs_extra
from mobile_sod.frames import compose
from mobile_sod.frames.kinds import PICTURE_SUFFIXES, VIDEO_SUFFIXES, is_video
from mobile_sod.frames.photo import Source
from mobile_sod.frames.saving import require_format, save
from mobile_sod.frames.settings import Product, Settings
from mobile_sod.inference.folders import Item, Listing, list_items, result_paths
from mobile_sod.inference.predictions import Failure, Prediction, Predictions, sighting_of
from mobile_sod.inference.predictor import Predictor
from mobile_sod.support.files import prepare_folder
from mobile_sod.support.guard import Guard
from mobile_sod.support.parallel import map_in_order, usable_cores
from mobile_sod.support.progress import Progress

# Each worker holds a decoded photo, so this bounds the memory on a large machine.
MAX_WORKERS = 8


@dataclass(frozen=True)
class Request:
    predictor: Predictor
    settings: Settings
    depth: Source | None
    out: Path | None
    report: Path | None
    force: bool
    progress: Progress


def predict_all(sources: Sequence[Source], request: Request) -> Predictions:
    """A bad file does not stop the others. A lone photo's or video's error is raised."""
    paths = [Path(each) for each in sources if isinstance(each, str | PathLike)]
    if not sources or (len(sources) > 1 and len(paths) < len(sources)):
        raise MobileSodError("Give one photo, or one or more paths.")
    alone = len(sources) == 1 and not (paths and paths[0].is_dir())
    depth = Path(request.depth) if isinstance(request.depth, str | PathLike) else None
    if not alone and request.depth is not None and not depth:
        raise MobileSodError("There are several photos, so `depth` must be a folder.")
    listing = list_items(paths, depth, with_videos=bool(find_spec("av"))) if paths else Listing()
    batch = _Batch(request, listing, alone)
    if alone:
        photo = listing.items[0] if paths else sources[0]
        predictions = Predictions([batch.run(photo, batch.targets[0])], [], {})
    else:
        predictions = batch.run_all()
    if request.report:
        predictions.write_json(request.report)
    return predictions


class _Batch:
    def __init__(self, request: Request, listing: Listing, alone: bool) -> None:
        self.request, self.listing = request, listing
        settings, out = request.settings, request.out
        named = (
            Path(each)
            for each in (request.depth, settings.background)
            if isinstance(each, str | PathLike)
        )
        inputs = [request.predictor.runner.path, *filter(Path.is_file, named), *listing.maps]
        self.guard = Guard([*inputs, *(item.path for item in listing.items)], force=request.force)
        self.guard.check_named(request.report)
        self.settings = replace(settings, background=compose.decoded(settings.background))
        self.is_named = bool(out and alone and out.suffix and not out.is_dir())
        self.targets = self._targets()
        if request.report and request.report.resolve() in (t.resolve() for t in self.targets if t):
            raise MobileSodError(f"{request.report} is named for two results. Rename one.")

    def _targets(self) -> Sequence[Path | None]:
        out, items = self.request.out, self.listing.items
        if out is None or self.is_named:
            return [out] * max(1, len(items))
        if not items:
            raise MobileSodError(f"A photo in memory has no name, so {out} must be a file's.")
        if out.suffix.lower() in PICTURE_SUFFIXES | VIDEO_SUFFIXES and not out.is_dir():
            raise MobileSodError(
                f"There are several results, so --out must be a folder, not {out.name}."
            )
        prepare_folder(out)
        video = ".mov" if self.settings.transparent else ".mp4"
        suffixes = [video if is_video(item.path) else ".png" for item in items]
        return [out / path for path in result_paths(items, suffixes)]

    def run_all(self) -> Predictions:
        jobs = list(zip(self.listing.items, self.targets, strict=True))
        photos = [job for job in jobs if not is_video(job[0].path)]
        outcomes = []
        workers = min(usable_cores(), MAX_WORKERS)
        for outcome in map_in_order(self._attempt, photos, workers):
            outcomes.append(outcome)
            self.request.progress("Predicting", len(outcomes), len(photos))
        # In this thread, where Ctrl-C can stop them. Their codecs use the other cores.
        outcomes += [self._attempt(job) for job in jobs if is_video(job[0].path)]
        results = [each for each in outcomes if isinstance(each, Prediction)]
        failed = [each for each in outcomes if isinstance(each, Failure)]
        return Predictions(results, failed, self.listing.skipped)

    def _attempt(self, job: tuple[Item, Path | None]) -> Prediction | Failure:
        try:
            return self.run(*job)
        except MobileSodError as error:
            return Failure(job[0].path, str(error))

    def run(self, source: Item | Source, target: Path | None) -> Prediction:
        video = source.path if isinstance(source, Item) and is_video(source.path) else None
        if target:
            if not video:
                require_format(target, transparent=self.settings.transparent)
            (self.guard.check_named if self.is_named else self.guard.check_derived)(target)
        return self._video(video, target) if video else self._photo(source, target)

    def _photo(self, source: Item | Source, target: Path | None) -> Prediction:
        request, path, remark = self.request, None, ""
        render = partial(request.predictor.render, settings=self.settings)
        if not isinstance(source, Item):
            result = render(source, request.depth)
        else:
            path, named = source.path, source.named_depth
            if len(named) > 1:
                raise MobileSodError(f"{path} matches {name_all(named)}. Keep only one of them.")
            if named:
                result = render(path, named[0])
            elif request.depth is None or isinstance(request.depth, str | PathLike):
                result = render(path, source.depth_beside, guessed=True)
                remark = f"; {request.depth} has nothing of that name" if request.depth else ""
            else:
                result = render(path, request.depth)
        found = bool(result.subjects)
        # An empty mask is an answer, and an earlier result must not pass for this photo's.
        if target and (found or self.settings.product == Product.MASK or target.exists()):
            save(result.picture, target)
        else:
            target = None
        about = result.depth_source + remark
        if request.out or request.report:
            return Prediction(path, target, found, list(map(sighting_of, result.subjects)), about)
        return Prediction(path, None, found, list(result.subjects), about, result.picture)

    def _video(self, path: Path, target: Path | None) -> Prediction:
        request = self.request
        if not target:
            raise MobileSodError(f"{path} is a video. Give --out a name for its result.")
        if self.is_named and request.depth is not None:
            raise MobileSodError(f"{path} is a video, and --depth is for photos. Leave it out.")
        with needs_extra("video", f"Reading {path.name}"):
            from mobile_sod.inference.video import predict_video
        return predict_video(
            request.predictor.stream(self.settings), path, target, request.progress
        )
