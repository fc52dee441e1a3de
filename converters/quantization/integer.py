"""The int8 graph, in the quantize/dequantize notation that all three formats' converters read.

Each backend's own PT2E quantizer would choose its own places and ranges. Writing the notation
once makes every file carry the grids that fine-tuning learned.
"""

from typing import Any

import torch
import torch.ao.quantization.fx._decomposed  # Registers the quantized_decomposed operators.
from torch.fx import GraphModule, Node

from converters.graph import (
    arguments,
    aten,
    call_before,
    calls,
    constant,
    set_arguments,
    tidy,
    value_of,
    varying,
)
from converters.quantization.gates import spell_out_gates
from converters.quantization.grid import HIGHEST, LOWEST, Grid, weight_scales
from converters.quantization.sites import WEIGHTED, find_sites
from converters.rewrites.arithmetic import FULL_VECTOR
from mobile_sod.models.checkpoint import Ranges

notation = torch.ops.quantized_decomposed
ELEMENTWISE = (aten.add.Tensor, aten.sub.Tensor, aten.mul.Tensor)


def to_int8(module: GraphModule, ranges: Ranges, *, float_weights: bool = False) -> GraphModule:
    """Quantize a frozen graph in place.

    With `float_weights`, weights are stored rounded but in float, behind a quantize node. That is
    the only form that litert-torch reads.
    """
    spell_out_gates(module, ranges)
    grids = {node: site.grid(ranges) for site in find_sites(module) for node in site.nodes}
    for node in calls(module, *WEIGHTED):
        quantize_weight(module, node, grids[node.all_input_nodes[0]], as_float=float_weights)
    moving = varying(module)
    for node in calls(module, *ELEMENTWISE):
        for place, operand in enumerate(node.args[:2]):
            if operand not in moving:
                node.update_arg(place, _quantized_constant(module, node, operand, float_weights))
    for node, grid in grids.items():
        if node.users:
            _quantize_activation(node, grid)
    tidy(module)
    return module


def quantize_weight(
    module: GraphModule, node: Node, source: Grid | None = None, *, as_float: bool = False
) -> None:
    """`source` is the grid of the layer's input, if that is fixed."""
    given = arguments(node)
    weight = value_of(module, given["weight"])
    bias = value_of(module, given["bias"]) if source and given["bias"] else None
    scales = weight_scales(weight, bias, source.scale if source else 1.0)
    zero_points = torch.zeros(len(scales), dtype=torch.int64)
    layout = 0, -HIGHEST, HIGHEST, torch.int8
    grid = constant(module, node, scales), constant(module, node, zero_points), *layout
    stored = notation.quantize_per_channel(weight, scales, zero_points, *layout)
    if as_float:
        rounded = constant(
            module, node, notation.dequantize_per_channel(stored, scales, zero_points, *layout)
        )
        integers = call_before(node, notation.quantize_per_channel.default, rounded, *grid)
    else:
        integers = constant(module, node, stored)
    weights = call_before(node, notation.dequantize_per_channel.default, integers, *grid)
    set_arguments(node, weight=weights)


def _quantized_constant(module: GraphModule, user: Node, operand: Any, as_float: bool) -> Node:
    value = value_of(module, operand) if isinstance(operand, Node) else torch.tensor(float(operand))
    shape = user.meta["val"].shape
    value = value.view(*[1] * (len(shape) - value.ndim), *value.shape)
    if value.ndim == 4 and 1 < value.shape[1] < FULL_VECTOR:
        value = value.expand(-1, -1, -1, shape[3])  # As for a gate: see widen_channel_gates.
    grid = Grid.covering(value.min().item(), value.max().item())
    parameters = grid.scale, grid.zero_point, LOWEST, HIGHEST, torch.int8
    if as_float:
        stored = constant(module, user, value)
        integers = call_before(user, notation.quantize_per_tensor.default, stored, *parameters)
    else:
        integers = constant(module, user, notation.quantize_per_tensor(value, *parameters))
    return call_before(user, notation.dequantize_per_tensor.default, integers, *parameters)


def _quantize_activation(node: Node, grid: Grid) -> None:
    parameters = grid.scale, grid.zero_point, LOWEST, HIGHEST, torch.int8
    users = list(node.users)
    integers = call_before(min(users), notation.quantize_per_tensor.default, node, *parameters)
    # A dequantize for each user, so that each operator and its neighbours form their own pattern.
    for user in users:
        values = call_before(user, notation.dequantize_per_tensor.default, integers, *parameters)
        user.replace_input_with(node, values)
