"""Fold per-channel and scalar arithmetic into the convolution beside it."""

from typing import Any

from torch import Tensor
from torch.fx import GraphModule, Node

from converters.graph import arguments, aten, call_before, calls, set_arguments, take_over, varying
from converters.quantization.grid import Grid
from converters.quantization.sites import KNOWN_GRID
from converters.rewrites.patterns import is_private_convolution, new_activation, summands


def _gain(weight: Tensor | None, variance: Tensor, epsilon: float) -> Tensor:
    return (variance + epsilon).rsqrt() * (1 if weight is None else weight)


def _scale_outputs(weight: Tensor, gain: Tensor) -> Tensor:
    return weight * gain.view(-1, 1, 1, 1)


def _normalise_bias(
    bias: Tensor | None, gain: Tensor, mean: Tensor | float, shift: Tensor | None
) -> Tensor:
    return ((0 if bias is None else bias) - mean) * gain + (0 if shift is None else shift)


def fold_batch_norm(module: GraphModule) -> None:
    """Into the convolution before it, or into each of a sum of convolutions."""
    for node in calls(module, aten.batch_norm.default):
        norm = arguments(node)
        terms = summands(norm["input"])
        if not all(is_private_convolution(term) for term in terms):
            continue
        gain = call_before(min(terms), _gain, norm["weight"], norm["running_var"], norm["eps"])
        for term in terms:
            old = arguments(term)
            shift = (norm["running_mean"], norm["bias"]) if term is terms[0] else (0, None)
            set_arguments(
                term,
                weight=call_before(term, _scale_outputs, old["weight"], gain),
                bias=call_before(term, _normalise_bias, old["bias"], gain, *shift),
            )
        take_over(norm["input"], node)


def fold_hard_sigmoid(module: GraphModule) -> None:
    """hardsigmoid(x) is relu6(x + 3) / 6, and runtimes fuse that clamp into a convolution."""
    for node in calls(module, aten.hardsigmoid.default):
        [layer] = node.all_input_nodes
        if is_private_convolution(layer) and (bias := arguments(layer)["bias"]) is not None:
            set_arguments(layer, bias=call_before(layer, aten.add.Tensor, bias, 3))
            ramp = new_activation(node, "ramp", aten.hardtanh.default, layer, 0.0, 6.0)
            ramp.meta[KNOWN_GRID] = Grid.covering(0, 6)
            take_over(call_before(node, aten.mul.Tensor, ramp, 1 / 6), node)


def _weighs_channels(factor: Any, source: Any) -> bool:
    if "val" not in factor.meta or "val" not in source.meta:
        return False
    channels = source.meta["val"].shape[1:2]
    return factor.meta["val"].shape in ((*channels, 1, 1), (1, *channels, 1, 1))


def fold_input_scale(module: GraphModule) -> None:
    """conv(x * k, w) is conv(x, w * k), so raw pixels cost no operator."""
    moving = varying(module)
    for node in calls(module, aten.mul.Tensor):
        source, factor = node.args
        by_channel = isinstance(factor, Node)
        if by_channel and (factor in moving or not _weighs_channels(factor, source)):
            continue
        for user in list(node.users):
            if user.target == aten.conv2d.default and user.args[0] is node:
                if by_channel and arguments(user)["groups"] > 1:
                    continue
                weight = call_before(user, aten.mul.Tensor, user.args[1], factor)
                set_arguments(user, input=source, weight=weight)


def _sum_copies(weight: Tensor, copies: int) -> Tensor:
    return weight.unflatten(1, (copies, -1)).sum(1)


def fold_repeated_channels(module: GraphModule) -> None:
    """A convolution of several copies of its input is one of the input, with summed weights."""
    for node in calls(module, aten.conv2d.default):
        given = arguments(node)
        if given["input"].target != aten.cat.default or given["groups"] != 1:
            continue
        parts, axis = arguments(given["input"]).values()
        if axis == 1 and len(set(parts)) == 1:
            weight = call_before(node, _sum_copies, given["weight"], len(parts))
            set_arguments(node, input=parts[0], weight=weight)


def _chain_weights(second: Tensor, first: Tensor) -> Tensor:
    return (second.flatten(1) @ first.flatten(1))[..., None, None]


def _chain_biases(weight: Tensor, first: Tensor, second: Tensor | None) -> Tensor:
    return weight.flatten(1) @ first + (0 if second is None else second)


def _is_fully_connected(node: Node) -> bool:
    if node.target != aten.conv2d.default or arguments(node)["groups"] != 1:
        return False
    shapes = (each.meta["val"].shape[2:] for each in (node, node.all_input_nodes[0]))
    return all(shape == (1, 1) for shape in shapes) and not any(arguments(node)["padding"])


def fold_linear_pairs(module: GraphModule) -> None:
    """Two fully connected layers with nothing between them are one, unless the first narrows."""
    for node in filter(_is_fully_connected, calls(module, aten.conv2d.default)):
        second = arguments(node)
        middle: Node = second["input"]
        if not is_private_convolution(middle) or not _is_fully_connected(middle):
            continue
        first = arguments(middle)
        if middle.meta["val"].shape[1] < first["input"].meta["val"].shape[1]:
            continue
        bias = second["bias"]
        if first["bias"]:
            bias = call_before(node, _chain_biases, second["weight"], first["bias"], bias)
        weight = call_before(node, _chain_weights, second["weight"], first["weight"])
        set_arguments(node, input=first["input"], weight=weight, bias=bias)
