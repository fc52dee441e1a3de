"""What `label` is worth to PocketSal, and how well its doubt picks out the wrong masks."""

import statistics
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import mobile_sod
from benchmarks.figures import Table
from benchmarks.materials import Materials
from mobile_sod.data.datasets import find_samples
from mobile_sod.data.entries import Sample, spread
from mobile_sod.data.masks import read_mask
from mobile_sod.labelling.results import Picture
from mobile_sod.weights import LABELLING_MODEL

LABELLED, SCORED, EPOCHS = 64, 120, 6
JUDGED = 300


def _linked(root: Path, files: Iterable[Path]) -> Path:
    for path in files:
        (root / path.parent.name).mkdir(exist_ok=True)
        (root / path.parent.name / path.name).symlink_to(path.resolve())
    return root


def _data_set(materials: Materials, samples: Sequence[Sample]) -> Path:
    return _linked(materials.new_folder(), (path for each in samples for path in each.files))


def worth(
    materials: Materials,
    labeller: str | Path = LABELLING_MODEL,
    labelled: int = LABELLED,
    scored: int = SCORED,
    epochs: int = EPOCHS,
) -> Table:
    """The labelled photos are those of the street collection that nobody has drawn masks for."""
    photos = spread(sorted((materials.data / "photos" / "RGB").glob("street-*")), labelled)
    ours, street = materials.new_folder(), find_samples(materials.data / "street")
    kept = len(mobile_sod.label(_linked(materials.new_folder(), photos), ours, model=labeller).kept)
    theirs = _data_set(materials, spread(street[1::2], kept))
    tuned = [
        mobile_sod.train(
            "pocketsal",
            init="pocketsal",
            data=data,
            out=materials.new_folder(),
            epochs=epochs,
            hold_out=0,
        ).checkpoint
        for data in (ours, theirs)
    ]
    test = _data_set(materials, spread(street[::2], scored))
    titles = (
        "As shipped",
        f"Fine-tuned on the {kept} of {len(photos)} photos that `label` kept",
        f"Fine-tuned on {kept} photos with people's masks",
    )
    results = mobile_sod.evaluate(["pocketsal", *tuned], data=test)
    return Table(
        "label-worth",
        ["PocketSal", "S-measure", "Weighted F", "MAE", "Scored photos it trained on"],
        [
            [
                title,
                *(f"{x:.3f}" for x in (each.scores.s_measure, each.scores.weighted_f)),
                f"{each.scores.mae:.4f}",
                f"{each.trained_on} of {each.scores.images}",
            ]
            for title, each in zip(titles, results, strict=True)
        ],
    )


def _iou(mask: Path, truth: NDArray[np.bool_]) -> float:
    found = np.asarray(Image.open(mask)) > 128
    return float((found & truth).sum() / (found | truth).sum())


def doubt(materials: Materials, model: str | Path = "pocketsal-int8", count: int = JUDGED) -> Table:
    samples = spread(find_samples(materials.data / "ECSSD"), count)
    truths = {each.photo.stem: read_mask(each.mask) for each in samples if each.mask}
    photos = _linked(materials.new_folder(), (each.photo for each in samples))
    done = mobile_sod.label(photos, materials.new_folder(), model=model)
    pictures: list[Picture] = [*done.kept, *done.doubtful]
    judged = [(each.doubt or 0, _iou(each.mask, truths[each.name])) for each in pictures]
    wrong = [doubt for doubt, iou in judged if iou < 0.7]
    rows = []
    for limit in (0.05, 0.1, 0.2, 1):
        kept = [iou for doubt, iou in judged if doubt <= limit]
        aside = [iou for doubt, iou in judged if doubt > limit]
        means = (f"{statistics.fmean(each):.3f}" if each else "" for each in (kept, aside))
        caught = f"{sum(each > limit for each in wrong)} of {len(wrong)}"
        rows.append([str(limit), f"{len(aside) / len(judged):.0%}", *means, caught])
    headings = "Set aside", "IoU of the kept", "IoU of the set aside", "Wrong masks set aside"
    return Table("label-doubt", ["`--max-doubt`", *headings], rows)


def tables(materials: Materials) -> Iterator[Table]:
    yield doubt(materials)
    yield worth(materials)
