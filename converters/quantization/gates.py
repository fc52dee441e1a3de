"""Activation functions that XNNPACK lacks in int8, from those that it has.

Each step between has a grid that is known beforehand, so this needs no range of its own.
"""

from typing import Any

from torch.fx import GraphModule, Node

from converters.graph import (
    NAME,
    arguments,
    aten,
    call_before,
    calls,
    constant,
    set_arguments,
    take_over,
    tidy,
    value_of,
)
from converters.quantization.grid import Grid
from converters.quantization.sites import KNOWN_GRID
from converters.rewrites.patterns import is_private_convolution, new_activation
from mobile_sod.models.checkpoint import Ranges

ROOT_OF_SIX = 6**0.5


def spell_out_gates(module: GraphModule, ranges: Ranges) -> None:
    for node in calls(module, aten.hardsigmoid.default):
        take_over(call_before(node, aten.mul.Tensor, _ramp(node), 1 / 6), node)
    for node in calls(module, aten.hardswish.default):
        [source] = node.all_input_nodes
        if is_private_convolution(source) and source.meta[NAME] in ranges:
            # Each factor takes half of the division by six, which saves a pass over the map.
            _shrink(module, source, Grid.covering(*ranges[source.meta[NAME]]))
            gate = _up_to(ROOT_OF_SIX, node, "gate", aten.add.Tensor, source, 3 / ROOT_OF_SIX)
        else:
            gate = _up_to(1, node, "gate", aten.mul.Tensor, _ramp(node), 1 / 6)
        take_over(call_before(node, aten.mul.Tensor, source, gate), node)
    for node in calls(module, aten.silu.default):
        gate = new_activation(node, "gate", aten.sigmoid.default, node.args[0])
        take_over(call_before(node, aten.mul.Tensor, node.args[0], gate), node)
    tidy(module)


def _shrink(module: GraphModule, layer: Node, grid: Grid) -> None:
    """Its weights and its grid alike, so that its integers stay the same."""
    for name in ("weight", "bias"):
        if (given := arguments(layer)[name]) is not None:
            smaller = constant(module, layer, value_of(module, given) / ROOT_OF_SIX)
            set_arguments(layer, **{name: smaller})
    layer.meta[KNOWN_GRID] = Grid.covering(*(end / ROOT_OF_SIX for end in grid.range))


def _ramp(node: Node) -> Node:
    """The ends of its grid clamp it, so this holds in int8 alone."""
    return _up_to(6, node, "ramp", aten.add.Tensor, node.args[0], 3.0)


def _up_to(highest: float, anchor: Node, role: str, *call: Any) -> Node:
    node = new_activation(anchor, role, *call)
    node.meta[KNOWN_GRID] = Grid.covering(0, highest)
    return node
