"""int8 weights alone, with each activation quantized by the runtime from the values that it has.

A transformer's few loud channels leave a fixed grid too coarse for the rest. This needs no data.
"""

from operator import getitem

import torch
from torch.fx import GraphModule, Node

from converters.graph import arguments, call_before, calls, set_arguments, tidy, value_of
from converters.quantization.grid import HIGHEST, LOWEST
from converters.quantization.integer import notation, quantize_weight
from converters.quantization.sites import WEIGHTED
from mobile_sod.models.packing import FEWEST_WEIGHTS

FINEST_SCALE = 2**-12


def to_dynamic_int8(module: GraphModule, *, activations: bool = True) -> GraphModule:
    """Quantize a frozen graph in place. Without `activations`, the arithmetic stays in float."""
    for node in calls(module, *WEIGHTED):
        if value_of(module, arguments(node)["weight"]).numel() >= FEWEST_WEIGHTS:
            quantize_weight(module, node)
            if activations:
                _quantize_input(node)
    tidy(module)
    return GraphModule(module, module.graph)


def _quantize_input(node: Node) -> None:
    source, limits = arguments(node)["input"], (LOWEST, HIGHEST)
    chosen = call_before(
        node, notation.choose_qparams.tensor, source, *limits, FINEST_SCALE, torch.int8
    )
    grid = *(call_before(node, getitem, chosen, index) for index in (0, 1)), *limits, torch.int8
    integers = call_before(node, notation.quantize_per_tensor.tensor, source, *grid)
    values = call_before(node, notation.dequantize_per_tensor.tensor, integers, *grid)
    set_arguments(node, input=values)
