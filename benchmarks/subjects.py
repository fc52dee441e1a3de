"""What the clean-up and the second look gain on ECSSD at its full size, and what they cost."""

import time
from collections.abc import Iterator, Sequence
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import mobile_sod
from benchmarks.figures import Table
from benchmarks.mask_measures import boundary_f, has_stray_piece, is_see_through
from benchmarks.materials import Materials
from mobile_sod.data.datasets import Sample, find_samples
from mobile_sod.data.masks import read_mask
from mobile_sod.evaluation.scores import s_measure
from mobile_sod.frames.settings import Settings
from mobile_sod.inference import second_look
from mobile_sod.inference.predictor import Predictor

Row = list[float]


def measures(
    predictor: Predictor, photo: Image.Image, truth: NDArray[np.bool_], *, raw: bool
) -> Row:
    """See-through, stray at half cover and at a tenth, S, boundary F, MAE, milliseconds."""
    began = time.process_time()
    levels = np.asarray(predictor.render(photo, None, Settings(raw=raw)).picture)
    taken, alpha = time.process_time() - began, levels / np.float32(255)
    faults = is_see_through(alpha), has_stray_piece(alpha), has_stray_piece(alpha, 0.1)
    scores = s_measure(levels, truth), boundary_f(alpha > 0.5, truth), abs(alpha - truth).mean()
    return [*faults, *scores, 1000 * taken]


def _cells(rows: Sequence[Row]) -> list[str]:
    formats = [".1%"] * 3 + [".4f"] * 3 + [".1f"]
    return [format(mean, form) for mean, form in zip(np.mean(rows, 0), formats, strict=True)]


def _truth(sample: Sample) -> NDArray[np.bool_]:
    assert sample.mask
    return read_mask(sample.mask)


def tables(materials: Materials) -> Iterator[Table]:
    predictor = mobile_sod.load()
    samples = sorted(find_samples(materials.data / "ECSSD"), key=lambda each: _truth(each).mean())
    fifth, raw, clean, once = len(samples) // 5, [], [], []
    for number, sample in enumerate(samples):
        photo, truth = Image.open(sample.photo).convert("RGB"), _truth(sample)
        raw.append(measures(predictor, photo, truth, raw=True))
        clean.append(measures(predictor, photo, truth, raw=False))
        if number < fifth:
            with patch.object(second_look, "WORTHWHILE", 0):
                once.append(measures(predictor, photo, truth, raw=False))
    faults = "See-through body", "Stray piece", "Faint stray piece"
    yield Table(
        "subjects",
        ["Pictures", "Mask", *faults, "S-measure", "Boundary F", "MAE", "ms"],
        [
            ["All", "`--raw`", *_cells(raw)],
            ["All", "Default", *_cells(clean)],
            ["Smallest fifth", "`--raw`", *_cells(raw[:fifth])],
            ["Smallest fifth", "Clean-up alone", *_cells(once)],
            ["Smallest fifth", "Default", *_cells(clean[:fifth])],
        ],
    )
