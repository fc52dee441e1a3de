"""Run a float .tflite as a phone's GPU stores it: every weight and every tensor in float16.

XNNPACK's own float16 mode will not do. On x86 it keeps some operators in float32, sums among them.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ai_edge_litert.tools import flatbuffer_utils

from mobile_sod.runtimes.runner import Mask, Pixels

FLOAT32, FLOAT16 = schema.TensorType.FLOAT32, schema.TensorType.FLOAT16


def run_in_float16(path: Path, pictures: Iterable[tuple[Pixels, Pixels]]) -> list[Mask]:
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(path.read_bytes()))
    _round_weights(model)
    _round_results(model)
    run = Interpreter(
        model_content=bytes(flatbuffer_utils.convert_object_to_bytearray(model)),
        # A delegate could drop the casts as redundant.
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    ).get_signature_runner()
    batches = ([np.atleast_3d(each)[None].astype(np.float32) for each in pair] for pair in pictures)
    names = [name for name in ("image", "depth") if name in run.get_input_details()]
    return [run(**dict(zip(names, each, strict=False)))["mask"][0, ..., 0] for each in batches]


def _round_weights(model: Any) -> None:
    for tensor in model.subgraphs[0].tensors:
        buffer = model.buffers[tensor.buffer]
        if tensor.type == FLOAT32 and buffer.data is not None:
            values = np.frombuffer(bytes(buffer.data), np.float32)
            buffer.data = values.astype(np.float16).astype(np.float32).view(np.uint8)


def _round_results(model: Any) -> None:
    """Each operator writes to a new tensor, which is cast to float16 and back into its old one."""
    graph, code = model.subgraphs[0], schema.OperatorCodeT()
    code.builtinCode = code.deprecatedBuiltinCode = schema.BuiltinOperator.CAST
    model.operatorCodes.append(code)

    def twin(index: int, kind: int) -> int:
        tensor = schema.TensorT()
        tensor.shape, tensor.type = graph.tensors[index].shape, kind
        graph.tensors.append(tensor)
        return len(graph.tensors) - 1

    def cast(source: int, target: int) -> Any:
        operator = schema.OperatorT()
        operator.opcodeIndex = len(model.operatorCodes) - 1
        operator.inputs, operator.outputs = [source], [target]
        return operator

    operators, graph.operators = graph.operators, []
    for operator in operators:
        graph.operators.append(operator)
        operator.outputs = list(operator.outputs)
        for position, result in enumerate(operator.outputs):
            if graph.tensors[result].type == FLOAT32:
                exact, rounded = twin(result, FLOAT32), twin(result, FLOAT16)
                operator.outputs[position] = exact
                graph.operators += [cast(exact, rounded), cast(rounded, result)]
