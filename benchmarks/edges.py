"""What edge refinement gains."""

import statistics
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_erosion, distance_transform_edt

import mobile_sod
from benchmarks.accuracy import VALIDATION, title
from benchmarks.figures import Table
from benchmarks.materials import Materials
from mobile_sod.data.datasets import Sample, find_samples
from mobile_sod.data.masks import read_mask
from mobile_sod.evaluation.scores import s_measure
from mobile_sod.frames.levels import to_grey_levels
from mobile_sod.inference.predictor import Predictor

BOUNDARY_PIXELS = 2


def boundary_f(found: NDArray[np.bool_], truth: NDArray[np.bool_]) -> float:
    """From the share of each outline that lies within BOUNDARY_PIXELS of the other."""
    ours, theirs = (mask & ~binary_erosion(mask, border_value=1) for mask in (found, truth))
    if not (ours.any() and theirs.any()):
        return float(ours.any() == theirs.any())
    shares = [
        float(np.mean(distance_transform_edt(~other)[outline] <= BOUNDARY_PIXELS))
        for outline, other in ((ours, theirs), (theirs, ours))
    ]
    return float(statistics.harmonic_mean(shares))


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
