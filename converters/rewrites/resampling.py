"""Pooling and nearest upsampling, restated for XNNPACK.

Each new step only moves values, so it shares its input's int8 grid and may follow calibration.
"""

from torch.fx import GraphModule, Node

from converters.graph import arguments, aten, call_before, calls, set_arguments, take_over, tidy
from converters.rewrites.patterns import new_activation

TO_NHWC, TO_NCHW = [0, 2, 3, 1], [0, 3, 1, 2]


def repeat_by_concatenation(module: GraphModule) -> None:
    """XNNPACK has no nearest upsampling, but with channels last it is two copies of long runs."""
    for node in calls(module, aten.upsample_nearest2d.vec):
        source: Node = arguments(node)["input"]
        batch, channels, height, width = source.meta["val"].shape
        tall, wide = node.meta["val"].shape[2:]
        if tall % height or wide % width:
            continue
        step = new_activation(node, "pixels", aten.permute.default, source, TO_NHWC)
        step = new_activation(node, "across", aten.cat.default, [step] * (wide // width), 3)
        step = new_activation(node, "rows", aten.reshape.default, step, [batch, height, 1, -1])
        step = new_activation(node, "down", aten.cat.default, [step] * (tall // height), 3)
        shape = [batch, tall, wide, channels]
        step = new_activation(node, "map", aten.reshape.default, step, shape)
        take_over(call_before(node, aten.permute.default, step, TO_NCHW), node)
    tidy(module)


def pad_pools_with_zeros(module: GraphModule) -> None:
    """LiteRT pads a max pool with minus infinity, outside XNNPACK. After a ReLU, zero will do."""
    for node in calls(module, aten.max_pool2d.default):
        given = arguments(node)
        if given["self"].target == aten.relu.default and not given["ceil_mode"]:
            rows, columns = given["padding"]
            if rows or columns:
                sides = [0, 0, columns, columns, rows, rows]
                step = new_activation(node, "pixels", aten.permute.default, given["self"], TO_NHWC)
                step = new_activation(node, "padded", aten.constant_pad_nd.default, step, sides)
                step = new_activation(node, "planes", aten.permute.default, step, TO_NCHW)
                set_arguments(node, self=step, padding=[0, 0])
    tidy(module)
