"""The int8 graph, in the quantize/dequantize notation that all three formats' converters read.

Each backend's own PT2E quantizer would choose its own places and ranges. Writing the notation
once makes every file carry the grids that fine-tuning learned.
"""

import torch
import torch.ao.quantization.fx._decomposed  # Registers the quantized_decomposed operators.
from torch.fx import GraphModule, Node

from converters.graph import arguments, call_before, calls, constant, set_arguments, tidy, value_of
from converters.quantization.grid import HIGHEST, LOWEST, Grid, weight_scales
from converters.quantization.sites import WEIGHTED, find_sites
from mobile_sod.errors import MobileSodError
from mobile_sod.models.checkpoint import Ranges

notation = torch.ops.quantized_decomposed


def to_int8(module: GraphModule, ranges: Ranges, *, float_weights: bool = False) -> GraphModule:
    """Quantize a frozen graph in place.

    With `float_weights`, weights are stored rounded but in float, behind a quantize node. That is
    the only form that litert-torch reads.
    """
    grids = {node: site.grid(ranges) for site in find_sites(module) for node in site.nodes}
    for node in calls(module, *WEIGHTED):
        quantize_weight(module, node, grids[node.all_input_nodes[0]], as_float=float_weights)
    for node, grid in grids.items():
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


def _quantize_activation(node: Node, grid: Grid) -> None:
    parameters = grid.scale, grid.zero_point, LOWEST, HIGHEST, torch.int8
    users = list(node.users)
    if not users:
        raise MobileSodError(
            f"This network never reads its {node.name}, so that input has no int8 form. "
            "Convert it with --precision float."
        )
    integers = call_before(min(users), notation.quantize_per_tensor.default, node, *parameters)
    # A dequantize for each user, so that each operator and its neighbours form their own pattern.
    for user in users:
        values = call_before(user, notation.dequantize_per_tensor.default, integers, *parameters)
        user.replace_input_with(node, values)
