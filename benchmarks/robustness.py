"""How the shipped file holds up when depth goes wrong, or there is nothing to see."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import mobile_sod
from benchmarks.figures import Table
from benchmarks.materials import Materials
from converters.parity.agreement import compare_masks
from mobile_sod.data.datasets import Sample, find_samples
from mobile_sod.data.masks import read_mask
from mobile_sod.evaluation.scores import s_measure, score_picture
from mobile_sod.frames.levels import to_grey_levels
from mobile_sod.inference.predictor import Predictor
from mobile_sod.runtimes.runner import Pixels

Distance = NDArray[np.uint16]
Fault = Callable[[Distance, np.random.Generator], NDArray[Any]]


def shrunk(distance: Distance, _: np.random.Generator) -> Distance:
    height, width = distance.shape
    size = (80, 60) if width > height else (60, 80)
    return np.asarray(Image.fromarray(distance).resize(size, Image.Resampling.NEAREST))


def patchy(distance: Distance, random: np.random.Generator) -> Distance:
    coarse = Image.fromarray(random.random((12, 12), np.float32))
    field = np.asarray(coarse.resize(distance.shape[::-1], Image.Resampling.BICUBIC))
    return np.where(field < np.percentile(field, 30), 0, distance)


def shifted(distance: Distance, _: np.random.Generator) -> Distance:
    down, right = (round(side * 0.02) for side in distance.shape)
    return np.pad(distance, ((down, 0), (right, 0)), "edge")[:-down, :-right]


FAULTS: dict[str, Fault] = {
    "at 80 x 60": shrunk,
    "with 30% holes, scattered": lambda each, random: each * (random.random(each.shape) > 0.3),
    "with 30% holes, in patches": patchy,
    "shifted by 2%": shifted,
    "that is noise": lambda each, random: random.integers(0, 256, each.shape, np.uint8),
}


def depth_rows(predictor: Predictor, samples: Sequence[Sample]) -> list[list[str]]:
    random = np.random.default_rng(0)
    true = [np.asarray(Image.open(str(sample.depth))) for sample in samples]
    variants = {name: [fault(each, random) for each in true] for name, fault in FAULTS.items()}
    others = true[len(true) // 2 :] + true[: len(true) // 2]
    variants["of another scene"] = [
        other if other.shape == own.shape else other.T
        for own, other in zip(true, others, strict=True)
    ]
    labels = [read_mask(Path(str(sample.mask))) for sample in samples]
    rows = []
    for name, depths in variants.items():
        masks = map(predictor.predict, (sample.photo for sample in samples), depths)
        score = fmean(map(s_measure, map(to_grey_levels, masks), labels))
        rows.append([f"S with depth {name}", f"{score:.4f}"])

    return rows


def file_rows(predictor: Predictor, samples: Sequence[Sample]) -> list[list[str]]:
    """`predict` never passes constant or inverted depth on, but an app might."""
    inputs = [predictor.model_inputs(each.photo, each.depth) for each in samples]
    scores = []
    for sample, (image, depth) in zip(samples, inputs, strict=True):
        mask = predictor.runner.run(image, np.full_like(depth, 128))
        tally = score_picture(to_grey_levels(mask), read_mask(Path(str(sample.mask))))
        scores.append(tally.s_measure)
    return [
        ["S with the file's depth input constant, unrefined", f"{fmean(scores):.4f}"],
        [
            "Mean IoU with the file's depth input inverted",
            f"{iou_inverted(predictor, inputs):.4f}",
        ],
    ]


def iou_inverted(predictor: Predictor, inputs: Sequence[tuple[Pixels, Pixels]]) -> float:
    run = predictor.runner.run
    inverted = [run(image, 255 - depth) for image, depth in inputs]
    return compare_masks([run(*each) for each in inputs], inverted).mean_iou


def largest_on_blanks(predictor: Predictor) -> float:
    """Through the file alone: flat colours, a gradient and grain."""
    size, random = predictor.runner.contract.image.width, np.random.default_rng(0)
    ramp = np.linspace(-30, 30, size)[:, None, None]
    colours = [(0, 0, 0), (255, 255, 255), (128, 128, 128), (255, 0, 0), (90, 150, 230)]
    pictures = [
        (np.full((size, size, 3), colour) + texture).clip(0, 255).astype(np.uint8)
        for colour in colours
        for texture in (0, ramp, random.normal(0, 6, (size, size, 3)))
    ]
    return max(float(predictor.runner.run(each, each[..., 0] * 0).max()) for each in pictures)


def tables(materials: Materials) -> Iterator[Table]:
    predictor, samples = mobile_sod.load(), find_samples(materials.data / "nlpr-val")
    blanks = "Highest probability on flat colours, gradients and grain"
    rows = [
        *depth_rows(predictor, samples),
        *file_rows(predictor, samples),
        [blanks, f"{largest_on_blanks(predictor):.4f}"],
    ]
    yield Table("robustness", ["Check", "Result"], rows)
