"""Score a model, or a folder of maps, on a labelled data set."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from mobile_sod.data.datasets import (
    Sample,
    name_all,
    partners,
    pictures_in,
    require_role_folder,
    role_folder,
)
from mobile_sod.data.masks import label_of, read_map, read_mask, require_same_way_up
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
    """Scores the masks that `predict` would write."""

    def score(sample: Sample) -> Tally:
        found = predictor.predict(
            sample.photo,
            sample.depth,
            use_depth=use_depth,
            refine=refine,
            depth_format=sample.depth_format,
        )
        return score_picture(
            to_grey_levels(found), label_of(sample, (found.shape[1], found.shape[0]))
        )

    return _total(score, samples, progress)


def match_maps(predictions: Path, root: Path) -> list[tuple[Path, Path]]:
    """Each mask of the data set at `root`, which may be the masks' own folder, with its map.

    The maps are in `predictions`, or in its subfolder of the data set's name.
    """
    only_masks = not role_folder(root, "mask") and not any(each.is_dir() for each in root.iterdir())
    masks = pictures_in(root if only_masks else require_role_folder(root, "mask"))
    own = predictions / root.resolve().name
    return list(zip(partners(masks, own if own.is_dir() else predictions), masks, strict=True))


def evaluate_maps(pairs: Sequence[tuple[Path, Path]], progress: Progress = silent) -> Tally:
    def score(pair: tuple[Path, Path]) -> Tally:
        found, mask = read_map(pair[0]), read_mask(pair[1])
        require_same_way_up(mask, pair[1], (found.shape[1], found.shape[0]), pair[0])
        return score_picture(found, mask)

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
