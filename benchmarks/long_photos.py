"""Whether a panorama or a tall screenshot keeps its subject."""

from collections.abc import Iterator, Sequence
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import mobile_sod
from benchmarks.figures import Table
from benchmarks.materials import Materials
from mobile_sod.data.datasets import Sample, find_samples
from mobile_sod.data.masks import label_of
from mobile_sod.inference import long_photos
from mobile_sod.inference.predictor import Predictor

ASPECT = 5
CLEAR_SIDE = 0.13
"""The share of a photo that is background on both sides, if it is to be lengthened."""
Labelled = tuple[NDArray[np.uint8], NDArray[np.bool_]]


def lengthened(samples: Sequence[Sample]) -> Iterator[tuple[Labelled, Labelled]]:
    """Photos, each beside a wide or tall copy in which the background is mirrored on and on."""
    random = np.random.default_rng(0)
    for sample in samples:
        picture = Image.open(sample.photo).convert("RGB")
        photo, truth = np.asarray(picture), label_of(sample, picture.size)
        for axis in (1, 0):
            rows, inside = photo.swapaxes(0, axis), truth.swapaxes(0, axis)
            first, last = np.flatnonzero(inside.any(1))[[0, -1]]
            if min(first, len(rows) - 1 - last) < CLEAR_SIDE * len(rows):
                continue
            extra = ASPECT * rows.shape[1] - len(rows)
            before = int(extra * random.uniform(0.2, 0.8))
            order = np.r_[
                np.pad(np.arange(first), (before, 0), "reflect"),
                first : last + 1,
                np.pad(np.arange(last + 1, len(rows)), (0, extra - before), "reflect"),
            ]
            yield (photo, truth), (photo.take(order, axis), np.asarray(truth.take(order, axis)))


def iou(predictor: Predictor, labelled: Labelled) -> float:
    photo, truth = labelled
    found = np.asarray(predictor.render(photo).picture) > 127
    return float((found & truth).sum() / (found | truth).sum())


def table(samples: Sequence[Sample]) -> Table:
    predictor, scores = mobile_sod.load(), []
    for ordinary, long in lengthened(samples):
        with patch.object(long_photos, "LONG", np.inf):
            squashed = iou(predictor, long)
        scores.append([iou(predictor, ordinary), squashed, iou(predictor, long)])
    names = "The photo as it was", "Lengthened, squashed whole", "Lengthened, by windows"
    return Table(
        "long photos",
        [f"{len(scores)} pictures", "Mean IoU", "With IoU under 0.5"],
        [
            [name, f"{column.mean():.3f}", str(np.sum(column < 0.5))]
            for name, column in zip(names, np.transpose(scores), strict=True)
        ],
    )


def tables(materials: Materials) -> Iterator[Table]:
    yield table(find_samples(materials.data / "ecssd-val")[-60:])
