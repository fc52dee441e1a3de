"""Layers with one or three channels, restated so that they fill an int8 kernel's vectors.

With channels last, a row of pixels is also a shorter row of cells, each holding several pixels'
channels, at no cost. New steps share their neighbours' int8 grids, so this may follow calibration.
"""

from dataclasses import dataclass
from math import ceil

import torch
from torch import Tensor
from torch.fx import GraphModule, Node

from converters.graph import (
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
from converters.quantization.sites import is_fused
from converters.rewrites.patterns import new_activation
from converters.rewrites.resampling import TO_NCHW, TO_NHWC

THIN = 4
OUTPUTS_A_CELL = (1, 2, 4, 8)
# XNNPACK's int8 kernels write 16 channels at once. At each tap they read channels in fours (Arm's
# dot product) or in eights (its matrix product, and x86), and fetching the tap costs about as much.
TILE, DEPTHS, TAP_COST = 16, (4, 8), 4


@dataclass(frozen=True)
class Folding:
    """A convolution along a row, over cells that each give `outputs` of its pixels."""

    kernel: int
    stride: int
    padding: int
    dilation: int
    outputs: int

    @property
    def pixels(self) -> int:
        """In each cell of the input."""
        return self.outputs * self.stride

    @property
    def cells_before(self) -> int:
        return ceil(self.padding / self.pixels)

    @property
    def cells(self) -> int:
        """The new kernel's width."""
        return self._taps(self.outputs - 1)[-1] // self.pixels + 1

    def weights(self, weight: Tensor) -> Tensor:
        """Each filter once for each output, among zeros, so its int8 values stay as they were."""
        spread = weight.new_zeros(self.outputs, *weight.shape[:3], self.cells * self.pixels)
        for output in range(self.outputs):
            spread[output][..., self._taps(output)] = weight
        by_cell: Tensor = spread.flatten(0, 1).unflatten(3, (self.cells, self.pixels))
        return by_cell.permute(0, 4, 1, 2, 3).flatten(1, 2)

    def _taps(self, output: int) -> list[int]:
        first = self.cells_before * self.pixels + output * self.stride - self.padding
        return [first + tap * self.dilation for tap in range(self.kernel)]


def _cost(taps: int, inputs: int, outputs: int) -> int:
    each_tap = sum(ceil(inputs / depth) * depth + TAP_COST for depth in DEPTHS)
    return ceil(outputs / TILE) * taps * each_tap


def _result(node: Node) -> Node:
    """The clamp that runtimes fuse into the layer, if it has one."""
    return next(iter(node.users)) if is_fused(node) else node


def _best_folding(module: GraphModule, node: Node) -> Folding | None:
    given = arguments(node)
    inputs, _, width = given["input"].meta["val"].shape[-3:]
    outputs, _, out_width = node.meta["val"].shape[-3:]
    if given["groups"] != 1 or min(inputs, outputs) > THIN:
        return None
    kernel = value_of(module, given["weight"]).shape[3]
    along = [given[name][-1] for name in ("stride", "padding", "dilation")]
    costs: dict[Folding | None, float] = {None: _cost(kernel, inputs, outputs)}
    # Before another kind of reader, the converter would keep the transposes of the unfolding.
    unfolds_freely = outputs == 1 or all(each.target == node.target for each in _result(node).users)
    for count in OUTPUTS_A_CELL if unfolds_freely else [1]:
        each = Folding(kernel, along[0], along[1], along[2], count)
        if (
            out_width * each.stride == width
            and out_width % count == 0
            and each.cells > each.cells_before
        ):
            costs[each] = _cost(each.cells, each.pixels * inputs, count * outputs) / count
    return min(costs, key=costs.__getitem__)


@torch.no_grad()
def fold_pixels_into_channels(module: GraphModule) -> None:
    """In a frozen graph. It multiplies more zeros, so it pays only in int8."""
    for node in calls(module, aten.conv2d.default):
        if folding := _best_folding(module, node):
            _fold(module, node, folding)
    tidy(module)


def _fold(module: GraphModule, node: Node, folding: Folding) -> None:
    given = arguments(node)
    batch, channels, height, width = given["input"].meta["val"].shape
    rows, before = given["padding"][0], folding.cells_before
    sides = [0, 0, before, folding.cells - 1 - before, rows, rows]
    shape = [batch, height, width // folding.pixels, folding.pixels * channels]
    step = new_activation(node, "pixels", aten.permute.default, given["input"], TO_NHWC)
    step = new_activation(node, "cells", aten.reshape.default, step, shape)
    if any(sides):
        step = new_activation(node, "padded", aten.constant_pad_nd.default, step, sides)
    if bias := given["bias"]:
        bias = constant(module, node, value_of(module, bias).repeat(folding.outputs))
    set_arguments(
        node,
        input=new_activation(node, "planes", aten.permute.default, step, TO_NCHW),
        weight=constant(module, node, folding.weights(value_of(module, given["weight"]))),
        bias=bias,
        stride=[given["stride"][0], 1],
        padding=[0, 0],
        dilation=[given["dilation"][0], 1],
    )
    if folding.outputs > 1:
        _unfold_result(node, folding.outputs)


def _unfold_result(node: Node, outputs: int) -> None:
    last = _result(node)
    users, value = list(last.users), last.meta["val"]
    batch, channels, height, width = value.shape
    folded = value.new_empty(batch, outputs * channels, height, width // outputs)
    node.meta["val"] = last.meta["val"] = folded
    step = last
    for role, operator, argument in (
        ("folded", aten.permute.default, TO_NHWC),
        ("unfolded", aten.reshape.default, [batch, height, width, channels]),
        ("map", aten.permute.default, TO_NCHW),
    ):
        previous, step = step, new_activation(last, role, operator, step, argument)
        previous.append(step)
    for user in users:
        user.replace_input_with(last, step)


def resize_masks_by_axis(module: GraphModule) -> None:
    """XNNPACK interpolates one pixel's channels at a time. For a map that has a single channel,
    each axis in turn takes their place. In int8 the values between the two are rounded too."""
    for node in calls(module, aten.upsample_bilinear2d.vec):
        given = arguments(node)
        _, channels, tall, wide = node.meta["val"].shape
        if channels > 1 or 1 in given["input"].meta["val"].shape[2:] or given["align_corners"]:
            continue
        scales = given["scale_factors"]
        if scales and not all(float(scale).is_integer() for scale in scales):
            continue  # Such a factor is not the ratio of the sizes.
        step = new_activation(node, "columns", aten.permute.default, given["input"], [0, 2, 3, 1])
        step = new_activation(node, "across", node.target, step, [wide, 1], False, None)
        step = new_activation(node, "rows", aten.permute.default, step, [0, 2, 1, 3])
        step = new_activation(node, "down", node.target, step, [tall, 1], False, None)
        take_over(call_before(node, aten.permute.default, step, [0, 3, 2, 1]), node)
    tidy(module)
