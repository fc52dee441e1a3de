"""Score a model, or a folder of maps, on labelled samples."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from mobile_sod.data.datasets import DataSet, Sample
from mobile_sod.data.formats.folders import walk
from mobile_sod.data.masks import read_label, read_map, require_same_way_up, upright_size
from mobile_sod.data.names import Contents, StemIndex, folded, name_all
from mobile_sod.errors import MobileSodError
from mobile_sod.evaluation.scores import Tally, add_tallies, score_picture
from mobile_sod.frames.levels import to_grey_levels
from mobile_sod.support.parallel import map_in_order
from mobile_sod.support.progress import Progress, silent

if TYPE_CHECKING:
    from mobile_sod.inference.predictor import Predictor

Item = TypeVar("Item")


def evaluate_model(
    predictor: "Predictor",
    samples: Sequence[Sample],
    *,
    use_depth: bool = True,
    refine: bool = True,
    progress: Progress = silent,
) -> Tally:
    """Scores the probabilities that the predictor gives."""

    def score(sample: Sample) -> Tally:
        found = predictor.predict(
            sample.source,
            sample.depth,
            use_depth=use_depth,
            refine=refine,
            depth_format=sample.depth_format,
        )
        label = read_label(sample, (found.shape[1], found.shape[0]))
        return score_picture(to_grey_levels(found), label.inside, label.void)

    return _total(score, samples, progress)


def match_maps(predictions: Path, data: DataSet) -> list[tuple[Path, Sample]]:
    """The maps are in `predictions`, or in its subfolder of the data set's name."""
    folder, root = predictions, data.root.resolve()
    for names in ((root.parent.name,), (root.name, root.stem), (data.summary.split or "",)):
        inner = {folded(each.name): each for each in Contents.of(folder).folders}
        folder = next((inner[name] for name in map(folded, names) if name in inner), folder)
    maps = Contents.of(folder).pictures or [path for _, files in walk(folder) for path in files]
    index, pairs, lonely = StemIndex(maps), [], []
    for sample in data.samples:
        found = index.matches(sample.photo) or index.matches(sample.mask or sample.photo)
        if len(found) > 1:
            found = [
                path for path in found if path.parent.name == sample.photo.parent.name
            ] or found
        if len(found) > 1:
            raise MobileSodError(
                f"{sample.photo} matches {name_all(found)}. Keep only one of them."
            )
        if found:
            pairs.append((found[0], sample))
        else:
            lonely.append(f"{sample.photo.stem}.png")
    problems = [f"{folder} has nothing for {name_all(lonely)}."] if lonely else []
    is_whole = not (data.summary.split or data.summary.skipped)
    if is_whole and (spare := set(maps) - {path for path, _ in pairs}):
        problems.append(f"{data.root} has nothing for {name_all(sorted(p.name for p in spare))}.")
    if problems:
        raise MobileSodError(f"{' '.join(problems)} Files are matched by name; add or remove them.")
    return pairs


def evaluate_maps(pairs: Sequence[tuple[Path, Sample]], progress: Progress = silent) -> Tally:
    def score(pair: tuple[Path, Sample]) -> Tally:
        path, sample = pair
        found, label = read_map(path), read_label(sample, upright_size(sample.photo))
        size = found.shape[1], found.shape[0]
        require_same_way_up(label.levels, sample.mask or sample.photo, size, path)
        return score_picture(found, label.inside, label.void)

    return _total(score, pairs, progress)


def _total(score: Callable[[Item], Tally], items: Sequence[Item], progress: Progress) -> Tally:
    """A score over fewer pictures would not compare with anyone's, so a bad file is an error."""
    total, errors = None, []
    for done, result in enumerate(map_in_order(score, items), 1):
        if isinstance(result, MobileSodError):
            errors.append(str(result))
        else:
            total = add_tallies(total, result)
        progress("Scoring", done, len(items))
    if errors or not total:
        raise MobileSodError(name_all(list(dict.fromkeys(errors)), " "))
    return total
