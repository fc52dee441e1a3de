"""Which layer stopped a converter, and what to use in its place."""

from torch.fx import GraphModule, Node

from converters.graph import NAME, operator_name, varying

EVERYWHERE = {
    *("conv2d", "conv_transpose2d", "linear", "matmul", "bmm", "batch_norm", "layer_norm"),
    *("relu", "hardtanh", "hardswish", "hardsigmoid", "sigmoid", "silu", "gelu", "tanh", "softmax"),
    *("add", "sub", "mul", "maximum", "mean", "max_pool2d", "avg_pool2d", "pad"),
    *("upsample_bilinear2d", "upsample_nearest2d", "cat", "slice", "getitem", "expand"),
    *("view", "reshape", "flatten", "unflatten", "permute", "transpose", "unsqueeze"),
}
"""Operators that all three converters write."""
INSTEAD = {
    ("grid_sampler", "affine_grid", "deform_conv"): "a plain or dilated convolution",
    ("fft", "view_as_real", "view_as_complex"): "a depthwise convolution with a wide kernel",
    ("sort", "topk", "median", "kthvalue", "quantile"): "a maximum or a mean",
    ("upsample_bicubic", "max_unpool"): "bilinear upsampling",
    ("adaptive_", "fractional_max_pool"): "a pool with a fixed kernel, or a global mean",
    ("nonzero", "masked_select", "unique"): "a product with a mask, which keeps the shape fixed",
}
OTHERWISE = "convolution, ReLU, add, multiply, concatenation or bilinear upsampling"
MOST_NAMED = 3


def describe_obstacles(module: GraphModule, complaint: str) -> str:
    """The unusual layers, narrowed to those that the converter's complaint names. May be empty."""
    unusual = {
        operator_name(node): node
        for node in reversed(varying(module))
        if node.op == "call_function" and operator_name(node) not in EVERYWHERE
    }
    named = [each for each in unusual if each in complaint.lower()] or list(unusual)
    return " ".join(
        f"The layer {_layer(unusual[each])} uses {each}: use {_alternative(each)} instead."
        for each in named[::-1][:MOST_NAMED]
    )


def _layer(node: Node) -> str:
    """An operator with several results has no name of its own, but its results do."""
    names = (each.meta[NAME] for each in (node, *node.users) if NAME in each.meta)
    return f"'{next(names, '').rpartition('/')[0] or 'forward'}'"


def _alternative(operator: str) -> str:
    return next((use for starts, use in INSTEAD.items() if operator.startswith(starts)), OTHERWISE)
