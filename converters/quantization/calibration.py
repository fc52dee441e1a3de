"""Post-training calibration: the quick way to int8 ranges."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor
from torch.fx import GraphModule, Node

from converters.graph import Watched
from converters.inputs import as_tensors, model_inputs
from converters.quantization.grid import STEPS
from converters.quantization.sites import find_sites, runnable_ranges
from converters.rewrites import deployable
from mobile_sod.data.datasets import Sample, data_set_names
from mobile_sod.data.entries import spread
from mobile_sod.data.samples import photos_from
from mobile_sod.models.checkpoint import Checkpoint
from mobile_sod.support.progress import Progress, silent

BINS = 2048
CALIBRATION_PICTURES = 150
Examples = Sequence[tuple[Tensor, Tensor]]


def calibrated(
    checkpoint: Checkpoint,
    folders: Sequence[Path],
    progress: Progress = silent,
    *,
    samples: Sequence[Sample] = (),
) -> Checkpoint:
    """The same weights, with ranges measured on the pictures in `folders`. They need no masks.

    `samples` narrows them to those.
    """
    samples = spread(samples, CALIBRATION_PICTURES) or photos_from(folders, CALIBRATION_PICTURES)
    inputs = []
    for index, sample in enumerate(samples):
        image, depth = model_inputs(sample, checkpoint.config)
        if checkpoint.config.depth_optional:
            # The ranges must hold for every kind of depth that the model promises to take.
            # Where there is none, the photo's brightness has edges and slopes enough to stand in.
            depth = depth if depth.any() else image[..., 1]
            depth = (depth, 255 - depth, depth * 0)[index % 3]
        inputs.append(as_tensors(image, depth))
    entry = {"calibration": {"data": data_set_names(folders), "pictures": len(samples)}}
    ranges = calibrate(deployable(checkpoint), inputs, progress)
    return replace(checkpoint, ranges=ranges, history=(*checkpoint.history, entry), int8_weights={})


@torch.no_grad()
def calibrate(
    module: GraphModule, inputs: Examples, progress: Progress = silent
) -> dict[str, tuple[float, float]]:
    """For each site, the range that loses least to rounding and clipping together."""
    names = {
        node: site.name for site in find_sites(module) if not site.fixed for node in site.nodes
    }
    extents = dict.fromkeys(names.values(), (0.0, 0.0))
    counts = {name: torch.zeros(BINS, dtype=torch.float64) for name in extents}

    def widen(node: Node, value: Tensor) -> None:
        if name := names.get(node):
            low, high = extents[name]
            extents[name] = min(low, value.amin().item()), max(high, value.amax().item())

    def count(node: Node, value: Tensor) -> None:
        if name := names.get(node):
            counts[name] += value.histc(BINS, *extents[name])

    for sweep, watch in enumerate((widen, count)):
        runner = Watched(module, watch)
        for index, (image, depth) in enumerate(inputs):
            runner.run(image, depth)
            progress("Calibrating", sweep * len(inputs) + index + 1, 2 * len(inputs))
    best = {name: _least_error(counts[name], *extents[name]) for name in extents}
    return runnable_ranges(module, best)


def _least_error(counts: Tensor, low: float, high: float) -> tuple[float, float]:
    centres = low + (torch.arange(BINS) + 0.5) * (high - low) / BINS
    shares = torch.linspace(0.1, 1, 46)
    lows, highs = low * shares, high * shares
    below = ((lows[:, None] - centres).clamp_min(0) ** 2 * counts).sum(1)
    above = ((centres - highs[:, None]).clamp_min(0) ** 2 * counts).sum(1)
    # ReLU's zeros are exact on any grid, so they add no rounding error.
    rounded = counts[1:].sum() if low == 0 else counts.sum()
    rounding = ((highs - lows[:, None]) / STEPS) ** 2 / 12 * rounded
    best_low, best_high = divmod(int((below[:, None] + above + rounding).argmin()), len(shares))
    return float(lows[best_low]), float(highs[best_high])
