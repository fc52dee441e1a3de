"""A model as a graph of ATen operators, which rewrites, quantization and every format share."""

import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.fx import GraphModule, Interpreter, Node

from mobile_sod.contract import Extent
from mobile_sod.errors import MobileSodError, cause_of

aten = torch.ops.aten
NAME = "mobile_sod_name"
PURE_FORMS = {
    aten.relu_.default: aten.relu.default,
    aten.hardtanh_.default: aten.hardtanh.default,
    aten.add_.Tensor: aten.add.Tensor,
    aten.mul_.Tensor: aten.mul.Tensor,
}


class Deployed(nn.Module):
    """What an exported file computes: the probability of the finest output alone."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, image: Tensor, depth: Tensor) -> Tensor:
        mask: Tensor = self.model(image, depth).logits[0].sigmoid()
        return mask


class Watched(Interpreter):
    """Runs a graph and shows each node's value to `watch`."""

    def __init__(self, module: GraphModule, watch: Callable[[Node, Any], None]) -> None:
        super().__init__(module)
        self.watch = watch

    def run_node(self, n: Node) -> Any:
        value = super().run_node(n)
        self.watch(n, value)
        return value


def example_inputs(size: int | Extent, batch: int = 1) -> tuple[Tensor, Tensor]:
    """Only their shapes matter. They are contiguous, which ExecuTorch insists on."""
    shape = Extent.of(size).shape
    return torch.zeros(batch, 3, *shape), torch.zeros(batch, 1, *shape)


def needed_inputs(module: GraphModule, size: Extent) -> dict[str, Tensor]:
    """Take depth out of a graph that never reads it, and give examples of the inputs left."""
    inputs = dict(zip(("image", "depth"), example_inputs(size), strict=True))
    _, depth = module.graph.find_nodes(op="placeholder")
    if not depth.users:
        module.graph.erase_node(depth)
        module.recompile()
        del inputs["depth"]
    return inputs


def capture(model: nn.Module, size: int | Extent, *, any_batch: bool = False) -> GraphModule:
    """The graph shares the model's parameters, so training one trains the other."""
    batch = {0: torch.export.Dim.AUTO} if any_batch else {}
    inputs = example_inputs(size, 1 + any_batch)
    try:
        program = torch.export.export(Deployed(model).eval(), inputs, dynamic_shapes=(batch, batch))
    except Exception as error:  # It runs the user's own code.
        frames = traceback.extract_tb(error.__traceback__)
        last = [each for each in frames if each.name == "forward"][-1:] or frames[-1:]
        raise MobileSodError(
            f"torch.export cannot follow `{last[0].line}` ({Path(last[0].filename).name}, line "
            f"{last[0].lineno}): {cause_of(error)} Keep shapes and branches independent of the "
            "picture's values, as torch.where does."
        ) from error
    unlifted = program.module(check_guards=False)
    graph = torch.fx.Graph()
    graph.output(graph.graph_copy(unlifted.graph, {})[0])  # type: ignore[index]
    for node in graph.nodes:
        node.target = PURE_FORMS.get(node.target, node.target)
        node.meta.pop("from_node", None)
    module = GraphModule(unlifted, graph)
    tidy(module)
    _name_by_module_path(module)
    return module


def _name_by_module_path(module: GraphModule) -> None:
    """Name each activation as in `decoder.0.refine/add`. Unlike a graph's own node names, these
    outlive an upgrade of torch."""
    seen: Counter[str] = Counter()
    for node in activations(module):
        if node.op == "placeholder":
            node.meta[NAME] = node.name
            continue
        path = list(node.meta["nn_module_stack"].values())[-1][0].removeprefix("model").lstrip(".")
        name = f"{path}/{operator_name(node)}"
        node.meta[NAME] = f"{name}#{seen[name] + 1}" if seen[name] else name
        seen[name] += 1


def operator_name(node: Node) -> str:
    return str(getattr(node.target, "__name__", "")).split(".")[0]


def tidy(module: GraphModule) -> None:
    module.graph.eliminate_dead_code()
    module.recompile()


def calls(module: GraphModule, *operators: Any) -> Iterator[Node]:
    """The nodes that call one of `operators`. The graph may be edited meanwhile."""
    return (node for node in list(module.graph.nodes) if node.target in operators)


def arguments(node: Node) -> dict[str, Any]:
    """A call's arguments by their names in ATen's schema, with the defaults filled in."""
    schema = node.target._schema.arguments  # type: ignore[union-attr]
    given = dict(zip((each.name for each in schema), node.args, strict=False)) | node.kwargs
    return {each.name: given.get(each.name, each.default_value) for each in schema}


def set_arguments(node: Node, **changes: Any) -> None:
    node.args, node.kwargs = tuple((arguments(node) | changes).values()), {}


def call_before(anchor: Node, operator: Callable[..., Any], *args: Any) -> Node:
    with anchor.graph.inserting_before(anchor):
        return anchor.graph.call_function(operator, args)


def take_over(new: Node, old: Node) -> None:
    """Let `new` stand for the value of `old`, under its name."""
    new.meta.update({key: old.meta[key] for key in (NAME, "val") if key in old.meta})
    old.replace_all_uses_with(new, delete_user_cb=lambda user: user is not new)


def varying(module: GraphModule) -> dict[Node, None]:
    """In order, the nodes whose values depend on the picture. The others compute weights."""
    found: dict[Node, None] = {}
    for node in module.graph.nodes:
        if node.op == "placeholder" or any(source in found for source in node.all_input_nodes):
            found[node] = None
    return found


def activations(module: GraphModule) -> list[Node]:
    return [
        node
        for node in varying(module)
        if node.op != "output"
        and isinstance(value := node.meta.get("val"), Tensor)
        and value.is_floating_point()
    ]


def constant(module: GraphModule, before: Node, value: Tensor) -> Node:
    name = f"constant_{len(module._buffers)}"
    module.register_buffer(name, value.detach().clone(memory_format=torch.contiguous_format))
    with module.graph.inserting_before(before):
        return module.graph.get_attr(name)


def value_of(module: GraphModule, node: Node) -> Any:
    """Evaluate a node that does not depend on the picture."""
    if node.op == "get_attr":
        return attrgetter(str(node.target))(module)
    args, kwargs = torch.fx.map_arg((node.args, node.kwargs), lambda each: value_of(module, each))
    return node.target(*args, **kwargs)  # type: ignore[operator]


@torch.no_grad()
def freeze(module: GraphModule) -> GraphModule:
    """Compute every weight once and for all. The result no longer shares the model's parameters."""
    moving = varying(module)
    for node in moving:
        for source in node.all_input_nodes:
            if source not in moving:
                node.replace_input_with(source, constant(module, node, value_of(module, source)))
    tidy(module)
    return GraphModule(module, module.graph).eval()
