"""One spelling for operators that libraries write in several ways."""

from typing import Any

from torch.fx import GraphModule

from converters.graph import arguments, aten, call_before, calls, take_over, varying

NO_EFFECT = (
    *(aten.dropout.default, aten.dropout_.default),
    *(aten.feature_dropout.default, aten.feature_dropout_.default),
    *(aten.contiguous.default, aten.clone.default),
)
PURE_FORMS: dict[Any, Any] = {
    aten.hardswish_.default: aten.hardswish.default,
    aten.hardsigmoid_.default: aten.hardsigmoid.default,
    aten.silu_.default: aten.silu.default,
    aten.sigmoid_.default: aten.sigmoid.default,
    aten.sub_.Tensor: aten.sub.Tensor,
    aten.div_.Tensor: aten.div.Tensor,
}


def use_plain_forms(module: GraphModule) -> None:
    for node in calls(module, *PURE_FORMS):
        node.target = PURE_FORMS[node.target]
    for node in calls(module, *NO_EFFECT):
        node.replace_all_uses_with(node.all_input_nodes[0])
        module.graph.erase_node(node)
    for node in calls(module, aten.adaptive_avg_pool2d.default):
        if arguments(node)["output_size"] == [1, 1]:
            take_over(call_before(node, aten.mean.dim, node.args[0], [2, 3], True), node)
    moving = varying(module)
    for node in calls(module, aten.div.Tensor):
        source, divisor = node.args
        if node in moving and divisor not in moving:
            if isinstance(divisor, float | int):
                factor: Any = 1 / divisor
            else:
                factor = call_before(node, aten.reciprocal.default, divisor)
                factor.meta["val"] = divisor.meta["val"]  # type: ignore[union-attr]
            take_over(call_before(node, aten.mul.Tensor, source, factor), node)
