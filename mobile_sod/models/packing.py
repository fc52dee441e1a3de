"""Large kernels on an int8 grid for each output, stored at one byte a weight."""

from collections.abc import Mapping

import torch
from torch import Tensor

FEWEST_WEIGHTS = 30_000
"""A smaller layer stays in float: it adds little to the file, and draws the mask's edge."""
SCALES_PREFIX = "scales/"


def rounded(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The weights that an int8 file would hold. Rounding them again changes nothing."""
    return {**weights, **{name: _join(*_split(weights[name])) for name in _large(weights)}}


def pack(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Without loss: only a kernel that is already rounded becomes integers and scales."""
    packed = dict(weights)
    for name in _large(weights):
        integers, scales = _split(weights[name])
        if _join(integers, scales).equal(weights[name]):
            packed |= {name: integers, SCALES_PREFIX + name: scales}
    return packed


def unpack(packed: Mapping[str, Tensor]) -> dict[str, Tensor]:
    weights = dict(packed)
    for key in packed:
        if (name := key.removeprefix(SCALES_PREFIX)) != key:
            if packed[key].shape != packed[name].shape[:1]:
                raise ValueError(f"the scales of {name} do not fit it")
            weights[name] = _join(packed[name], weights.pop(key))
    return weights


def _large(weights: Mapping[str, Tensor]) -> list[str]:
    return [
        name
        for name, each in weights.items()
        if name.endswith(".weight") and each.ndim > 1 and each.numel() >= FEWEST_WEIGHTS
    ]


def _split(kernel: Tensor) -> tuple[Tensor, Tensor]:
    rows = kernel.half().float().flatten(1)
    scales = rows.abs().amax(1).clamp_min(torch.finfo(torch.float16).tiny) / 127
    return (rows / scales[:, None]).round().to(torch.int8).view(kernel.shape), scales


def _join(integers: Tensor, scales: Tensor) -> Tensor:
    return (integers * scales.view(-1, *[1] * (integers.ndim - 1))).half()
