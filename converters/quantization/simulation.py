"""A float graph that rounds as the int8 files do, and through which gradients pass."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.fx import GraphModule, Node

from converters.graph import arguments, call_before, calls, set_arguments, take_over, tidy
from converters.quantization.grid import HIGHEST, LOWEST, Grid, weight_scales
from converters.quantization.sites import WEIGHTED, find_sites
from mobile_sod.models.checkpoint import Ranges

# Adam moves every parameter at about the same pace, and a range must move faster than a weight.
RANGE_PACE = 200.0


class _Round(torch.autograd.Function):
    """Straight through for values, and learned step size for the scale (Esser et al., ICLR 2020).

    Written out because torch's own learnable fake quantization is several times slower on a CPU.
    """

    @staticmethod
    def forward(ctx: Any, values: Tensor, scale: Tensor, low: int, high: int) -> Tensor:
        steps = values / scale
        rounded = steps.round().clamp_(low, high)
        ctx.save_for_backward(steps, rounded)
        ctx.limits = low - 0.5, high + 0.5
        return rounded * scale

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, None, None]:
        steps, rounded = ctx.saved_tensors
        inside: Tensor = torch.ops.aten.hardtanh_backward(gradient, steps, *ctx.limits)
        if not ctx.needs_input_grad[1]:
            return inside, None, None, None
        return inside, (gradient * rounded).addcmul_(inside, steps, value=-1).sum(), None, None


class Rounding(nn.Module):
    """One site's grid. Its scale is learned; its zero point stays where calibration put it."""

    def __init__(self, start: Grid, *, learned: bool) -> None:
        super().__init__()
        self.start = start
        self.growth = nn.Parameter(torch.zeros(()), requires_grad=learned)
        self.frozen = False

    @property
    def scale(self) -> Tensor:
        return self.start.scale * (self.growth * RANGE_PACE).exp()

    @property
    def grid(self) -> Grid:
        return Grid(self.scale.item(), self.start.zero_point)

    def forward(self, values: Tensor) -> Tensor:
        scale, zero = self.scale.detach() if self.frozen else self.scale, self.start.zero_point
        rounded: Tensor = _Round.apply(values, scale, LOWEST - zero, HIGHEST - zero)
        return rounded


def _rounded_weight(weight: Tensor, bias: Tensor | None, input_scale: float) -> Tensor:
    with torch.no_grad():
        scales = weight_scales(weight, bias, input_scale).view(-1, *[1] * (weight.ndim - 1))
        error = (weight / scales).round_().mul_(scales).sub_(weight)
    return weight + error


def simulate_int8(module: GraphModule, ranges: Ranges) -> dict[str, Rounding]:
    """Insert the rounding in place. Returns the sites whose ranges can be learned, by name."""
    learned: dict[str, Rounding] = {}
    scales: dict[Node, float] = {}
    for index, site in enumerate(find_sites(module)):
        rounding = Rounding(site.grid(ranges), learned=not site.fixed)
        module.add_submodule(f"rounding.{index}", rounding)
        if not site.fixed:
            learned[site.name] = rounding
        for node in (each for each in site.nodes if each.users):
            with module.graph.inserting_before(min(node.users)):
                rounded = module.graph.call_module(f"rounding.{index}", (node,))
            take_over(rounded, node)
            scales[rounded] = rounding.start.scale
    round_weights(module, scales)
    return learned


def round_weights(module: GraphModule, input_scales: Mapping[Node, float] = {}) -> None:
    """In place. A layer's input scale matters only beside a dead filter."""
    for node in calls(module, *WEIGHTED):
        given = arguments(node)
        operands = given["weight"], given["bias"], input_scales.get(given["input"], 1.0)
        set_arguments(node, weight=call_before(node, _rounded_weight, *operands))
    tidy(module)
