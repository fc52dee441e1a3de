"""Read a .pte file. It needs none of the file's backends in this machine's runtime."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from executorch.exir import schema
from executorch.exir._serialize._program import deserialize_pte_binary

from converters.audit.outline import Arithmetic, Operator, Outline, Port, ScaleAndZero
from converters.audit.pieces import read_piece
from mobile_sod.contract import METADATA_KEY, Contract
from mobile_sod.runtimes.runner import damaged

BACKEND_NAMES = {
    "XnnpackBackend": "XNNPACK",
    "CoreMLBackend": "Core ML",
    "VulkanBackend": "Vulkan",
    "QnnBackend": "Qualcomm",
}
TYPE_NAMES = {
    "FLOAT": "float32",
    "HALF": "float16",
    "DOUBLE": "float64",
    "BYTE": "uint8",
    "CHAR": "int8",
    "INT": "int32",
    "LONG": "int64",
}


def read(path: Path) -> Outline:
    try:
        content = path.read_bytes()
        if content[4:6] != b"ET":
            raise ValueError("no file identifier")
        file = deserialize_pte_binary(content)
        methods = {plan.name: plan for plan in file.program.execution_plan}
        plan = methods.get("forward", file.program.execution_plan[0])
        operators, grids = _walk(plan, file)
        inputs, outputs = (tuple(_ports(plan, ends)) for ends in (plan.inputs, plan.outputs))
    except Exception as error:  # The parser does not verify, so damage can raise anything.
        raise damaged(path, "an ExecuTorch program") from error
    contract = None
    if described := methods.get(METADATA_KEY):
        text = getattr(described.values[described.outputs[0]].val, "string_val", None)
        contract = Contract.from_json(text, path)
    if contract:
        inputs = tuple(
            replace(port, name=name) for port, name in zip(inputs, ("image", "depth"), strict=False)
        )
        outputs = (replace(outputs[0], name="mask"),)
    return Outline(
        contract,
        inputs,
        outputs,
        tuple(operators),
        delegate=", ".join(sorted({_backend(each.id) for each in plan.delegates})) or None,
        partitions=len(plan.delegates),
        grids=tuple(grids),
    )


def _backend(identifier: str) -> str:
    return BACKEND_NAMES.get(identifier, identifier)


def _walk(plan: Any, file: Any) -> tuple[list[Operator], list[ScaleAndZero]]:
    operators: list[Operator] = []
    grids: list[ScaleAndZero] = []
    for call in (step.instr_args for chain in plan.chains for step in chain.instructions):
        if isinstance(call, schema.DelegateCall):
            delegate = plan.delegates[call.delegate_index]
            payload = file.program.backend_delegate_data[delegate.processed.index].data
            inside, inner_grids = read_piece(delegate.id, bytes(payload))
            operators += (replace(each, delegated=True) for each in inside)
            grids += inner_grids
        elif isinstance(call, schema.KernelCall):
            name = plan.operators[call.op_index].name
            arguments = [plan.values[index].val for index in call.args]
            operators.append(_kernel(name, arguments))
            if name == "quantized_decomposed::quantize_per_tensor" and isinstance(
                arguments[1], schema.Double
            ):
                grids.append((float(arguments[1].double_val), arguments[2].int_val))
    return operators, grids


def _kernel(name: str, arguments: list[Any]) -> Operator:
    """An operator that is left to ExecuTorch's own slow, portable kernels."""
    tensors = [each for each in arguments if isinstance(each, schema.Tensor)]
    in_float = "quantize" not in name and any(_type(each).startswith("float") for each in tensors)
    summed = 0
    if name == "aten::sum":
        summed = math.prod(tensors[0].sizes) // max(math.prod(tensors[-1].sizes), 1)
    return Operator(
        name,
        Arithmetic.FLOAT if in_float else Arithmetic.NONE,
        delegated=False,
        summed=summed,
        is_batch_norm="batch_norm" in name,
    )


def _type(tensor: Any) -> str:
    name = schema.ScalarType(tensor.scalar_type).name
    return TYPE_NAMES.get(name, name.lower())


def _ports(plan: Any, indices: list[int]) -> Iterator[Port]:
    for position, index in enumerate(indices):
        if isinstance(value := plan.values[index].val, schema.Tensor):
            yield Port(str(position), _type(value), tuple(value.sizes))
