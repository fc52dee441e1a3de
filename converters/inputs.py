"""Real pictures as a model's inputs, for calibration and parity."""

from dataclasses import replace

import torch
from torch import Tensor

from mobile_sod.data.datasets import Sample
from mobile_sod.data.samples import bundled_samples
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.photo import Photo
from mobile_sod.models.registry import ModelConfig
from mobile_sod.runtimes.runner import Pixels, to_planes
from mobile_sod.training.store import decode


def model_inputs(
    sample: Sample, config: ModelConfig, photo: Photo | None = None
) -> tuple[Pixels, Pixels]:
    image, depth, _ = decode(replace(sample, mask=None), config.size, photo)
    if config.depth_optional or sample.depth:
        return image, depth
    if sample in bundled_samples():
        # Only one of them has depth. Two runtimes must agree on another scene's depth as well.
        return image, decode(bundled_samples()[0], config.size)[1]
    raise MobileSodError(
        f"{sample.photo} has no depth, and this model needs it. Add a depth folder."
    )


def as_tensors(image: Pixels, depth: Pixels) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(to_planes(image)), torch.from_numpy(to_planes(depth))
