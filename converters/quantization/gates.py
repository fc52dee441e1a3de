"""Activation functions that XNNPACK lacks in int8, from those that it has.

Each step between has a grid that is known beforehand, so this needs no range of its own.
"""

from typing import Any

from torch.fx import GraphModule, Node

from converters.graph import aten, call_before, calls, take_over, tidy
from converters.quantization.grid import Grid
from converters.quantization.sites import KNOWN_GRID
from converters.rewrites.patterns import new_activation


def spell_out_gates(module: GraphModule) -> None:
    for node in calls(module, aten.hardsigmoid.default):
        take_over(call_before(node, aten.mul.Tensor, _ramp(node), 1 / 6), node)
    for node in calls(module, aten.hardswish.default):
        gate = _up_to(1, node, "gate", aten.mul.Tensor, _ramp(node), 1 / 6)
        take_over(call_before(node, aten.mul.Tensor, node.args[0], gate), node)
    for node in calls(module, aten.silu.default):
        gate = new_activation(node, "gate", aten.sigmoid.default, node.args[0])
        take_over(call_before(node, aten.mul.Tensor, node.args[0], gate), node)
    tidy(module)


def _ramp(node: Node) -> Node:
    """The ends of its grid clamp it, so this holds in int8 alone."""
    return _up_to(6, node, "ramp", aten.add.Tensor, node.args[0], 3.0)


def _up_to(highest: float, anchor: Node, role: str, *call: Any) -> Node:
    node = new_activation(anchor, role, *call)
    node.meta[KNOWN_GRID] = Grid.covering(0, highest)
    return node
