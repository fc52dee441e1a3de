"""What edge refinement gains."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

import mobile_sod
from benchmarks.accuracy import VALIDATION, title
from benchmarks.figures import Table
from benchmarks.mask_measures import boundary_f
from benchmarks.materials import Materials
from mobile_sod.data.datasets import Sample, find_samples
from mobile_sod.data.masks import read_mask
from mobile_sod.evaluation.scores import s_measure
from mobile_sod.frames.levels import to_grey_levels
from mobile_sod.inference.predictor import Predictor


def edge_scores(
    predictor: Predictor, samples: Sequence[Sample], *, refine: bool, use_depth: bool
) -> NDArray[np.float64]:
    """The means of boundary F, S-measure and MAE."""
    scores = []
    for sample in samples:
        assert sample.mask
        truth = read_mask(sample.mask)
        mask = predictor.predict(sample.photo, sample.depth, refine=refine, use_depth=use_depth)
        structure = s_measure(to_grey_levels(mask), truth)
        scores.append((boundary_f(mask > 0.5, truth), structure, abs(mask - truth).mean()))
    return np.asarray(np.mean(scores, 0))


def tables(materials: Materials) -> Iterator[Table]:
    predictor, rows = mobile_sod.load(), []
    for (name, use_depth), refine in product(VALIDATION[:2], (False, True)):
        samples = find_samples(materials.data / name)
        scores = edge_scores(predictor, samples, refine=refine, use_depth=use_depth)
        means = (f"{each:.3f}" for each in scores)
        rows.append([title(name, use_depth), "Refined" if refine else "Bilinear", *means])
    yield Table("edges", ["Data", "Upsampling", "Boundary F", "S-measure", "MAE"], rows)
