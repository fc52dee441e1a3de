"""Real pictures as a model's inputs, for calibration and parity."""

from dataclasses import replace

import torch
from torch import Tensor

from mobile_sod.contract import Extent
from mobile_sod.data.datasets import Sample
from mobile_sod.data.samples import bundled_samples
from mobile_sod.frames.inputs import Frame
from mobile_sod.models.registry import ModelConfig
from mobile_sod.runtimes.runner import Pixels, to_planes


def frame_of(sample: Sample, config: ModelConfig, size: Extent | None = None) -> Frame:
    """By default at the size that the model was trained at."""
    size = size or Extent.of(config.size)
    if not (config.depth_optional or sample.depth) and sample in bundled_samples():
        # Only one of them has depth. Two runtimes must agree on another scene's depth as well.
        other = bundled_samples()[0].frame(size, depth_optional=False)
        return replace(sample.frame(size, depth_optional=True), depth=other.depth)
    return sample.frame(size, depth_optional=config.depth_optional)


def model_inputs(
    sample: Sample, config: ModelConfig, size: Extent | None = None
) -> tuple[Pixels, Pixels]:
    frame = frame_of(sample, config, size)
    return frame.image, frame.depth


def as_tensors(image: Pixels, depth: Pixels) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(to_planes(image)), torch.from_numpy(to_planes(depth))
