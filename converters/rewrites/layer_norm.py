"""Layer norm from simpler operators, for a delegate that lacks it."""

import torch
from torch.fx import GraphModule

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


@torch.no_grad()
def spell_out_layer_norm(module: GraphModule) -> None:
    """In a frozen graph. Each mean is a linear layer: ExecuTorch delegates only a picture's."""
    for node in calls(module, aten.layer_norm.default):
        norm = arguments(node)
        if len(norm["normalized_shape"]) > 1:
            continue
        (width,), source = norm["normalized_shape"], norm["input"]
        evenly = [constant(module, node, torch.full((1, width), 1 / width)) for _ in range(2)]
        epsilon = constant(module, node, torch.tensor([norm["eps"]]))
        mean = call_before(node, aten.linear.default, source, evenly[0])
        centred = call_before(node, aten.sub.Tensor, source, mean)
        squares = call_before(node, aten.mul.Tensor, centred, centred)
        variance = call_before(node, aten.linear.default, squares, evenly[1], epsilon)
        gain = call_before(node, aten.rsqrt.default, variance)
        result = call_before(node, aten.mul.Tensor, centred, gain)
        if norm["bias"] and all(user.target == aten.linear.default for user in node.users):
            scale, shift = (value_of(module, norm[name]) for name in ("weight", "bias"))
            for user in list(node.users):
                given = arguments(user)
                weight = value_of(module, given["weight"])
                bias = weight @ shift + (value_of(module, given["bias"]) if given["bias"] else 0)
                folded = (constant(module, user, each) for each in (weight * scale, bias))
                set_arguments(user, **dict(zip(("weight", "bias"), folded, strict=True)))
        else:
            for name, operator in (("weight", aten.mul.Tensor), ("bias", aten.add.Tensor)):
                result = call_before(node, operator, result, norm[name]) if norm[name] else result
        take_over(result, node)
    tidy(module)
