"""Lower to a .tflite file: NHWC, and uint8 in and out when all of it is int8."""

from pathlib import Path
from typing import Any

import litert_torch
import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils
from ai_edge_quantizer import Quantizer, qtyping
from litert_torch.quantize.pt2e_quantizer import PT2EQuantizer, get_symmetric_quantization_config
from litert_torch.quantize.quant_config import QuantConfig
from torch import Tensor, nn

from converters.quantization.grid import LOWEST
from converters.quantization.integer import to_int8
from converters.rewrites import deployable
from converters.rewrites.arithmetic import widen_channel_gates
from converters.rewrites.resampling import pad_pools_with_zeros, repeat_by_concatenation
from mobile_sod.contract import METADATA_KEY, Precision
from mobile_sod.models.checkpoint import Checkpoint
from mobile_sod.models.packing import FEWEST_WEIGHTS


class ChannelsLast(nn.Module):
    """The converter cancels these permutations against its own."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, image: Tensor, depth: Tensor) -> dict[str, Tensor]:
        mask = self.module(image.permute(0, 3, 1, 2), depth.permute(0, 3, 1, 2))
        return {"mask": mask.permute(0, 2, 3, 1)}


def lower(checkpoint: Checkpoint, precision: Precision, target: Path) -> None:
    module, size = deployable(checkpoint, precision), checkpoint.config.size
    repeat_by_concatenation(module)
    pad_pools_with_zeros(module)
    config = None
    dynamic = precision is Precision.INT8 and checkpoint.dynamic_int8
    if precision is Precision.INT8 and not dynamic:
        widen_channel_gates(module)
        to_int8(module, checkpoint.ranges, float_weights=True)
        # The quantizer never runs. It tells the converter that the graph is statically quantized.
        static = get_symmetric_quantization_config(is_per_channel=True)
        config = QuantConfig(pt2e_quantizer=PT2EQuantizer().set_global(static))
    inputs = {"image": torch.zeros(1, size, size, 3), "depth": torch.zeros(1, size, size, 1)}
    converted = litert_torch.convert(
        ChannelsLast(module).eval(), sample_kwargs=inputs, quant_config=config
    )

    content = bytearray(converted.model_content())
    model = flatbuffer_utils.read_model_from_bytearray(
        _with_int8_weights(content) if dynamic else content
    )
    _name_tensors(model)
    if config:
        _take_and_give_uint8(model)
    add_metadata(model, checkpoint.contract(precision, "NHWC").to_json())
    target.write_bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def _with_int8_weights(content: bytearray) -> bytearray:
    weights = qtyping.TensorQuantizationConfig(8, granularity=qtyping.QuantGranularity.CHANNELWISE)
    config = qtyping.OpQuantizationConfig(
        weight_tensor_config=weights,
        compute_precision=qtyping.ComputePrecision.INTEGER,
        min_weight_elements=FEWEST_WEIGHTS,
    )
    quantizer = Quantizer(content)
    for name in (qtyping.TFLOperationName.FULLY_CONNECTED, qtyping.TFLOperationName.CONV_2D):
        quantizer.update_quantization_recipe(".*", name, config)
    return bytearray(quantizer.quantize().quantized_model)


def _name_tensors(model: Any) -> None:
    """Inputs and output get the contract's names. The others' long names are only dead weight."""
    signature = model.signatureDefs[0]
    names = {entry.tensorIndex: entry.name for entry in (*signature.inputs, *signature.outputs)}
    for index, tensor in enumerate(model.subgraphs[0].tensors):
        tensor.name = names.get(index, f"t{index}")


def _take_and_give_uint8(model: Any) -> None:
    """Put a QUANTIZE, which here only flips the sign bit, between each end and the int8 graph."""
    graph, signature = model.subgraphs[0], model.signatureDefs[0]
    code = schema.OperatorCodeT()
    code.builtinCode = code.deprecatedBuiltinCode = schema.BuiltinOperator.QUANTIZE
    model.operatorCodes.append(code)
    replacements = {}
    for entry in (*signature.inputs, *signature.outputs):
        inside, inner, outer = (
            graph.tensors[entry.tensorIndex],
            entry.tensorIndex,
            len(graph.tensors),
        )
        if inside.type == schema.TensorType.FLOAT32 and not _is_used(graph, inner):
            # The depth of a network that never reads it.
            inside.type, inside.quantization = schema.TensorType.UINT8, _raw_pixels()
            replacements[inner] = inner
            continue
        outside = schema.TensorT()
        outside.name, inside.name = inside.name, f"t{inner}"
        outside.shape, outside.type = inside.shape, schema.TensorType.UINT8
        outside.quantization = schema.QuantizationParametersT()
        outside.quantization.scale = inside.quantization.scale
        outside.quantization.zeroPoint = inside.quantization.zeroPoint - LOWEST
        graph.tensors.append(outside)
        replacements[inner] = entry.tensorIndex = outer

        flip = schema.OperatorT()
        flip.opcodeIndex = len(model.operatorCodes) - 1
        is_input = entry in signature.inputs
        flip.inputs, flip.outputs = ([outer], [inner]) if is_input else ([inner], [outer])
        graph.operators.insert(0 if is_input else len(graph.operators), flip)
    graph.inputs = [replacements[index] for index in graph.inputs]
    graph.outputs = [replacements[index] for index in graph.outputs]


def _is_used(graph: Any, tensor: int) -> bool:
    return any(tensor in (*each.inputs, *each.outputs) for each in graph.operators)


def _raw_pixels() -> Any:
    grid = schema.QuantizationParametersT()
    grid.scale, grid.zeroPoint = [1.0], [0]
    return grid


def add_metadata(model: Any, text: str) -> None:
    buffer, entry = schema.BufferT(), schema.MetadataT()
    buffer.data = np.frombuffer(text.encode(), np.uint8)
    entry.name, entry.buffer = METADATA_KEY, len(model.buffers)
    model.buffers.append(buffer)
    model.metadata = [*(model.metadata or ()), entry]
