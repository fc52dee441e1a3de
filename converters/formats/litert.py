"""Lower to a .tflite file: NHWC, and int8 in and out when all of it is int8."""

from pathlib import Path
from typing import Any

import litert_torch
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils
from ai_edge_quantizer import Quantizer, qtyping
from litert_torch.quantize.pt2e_quantizer import PT2EQuantizer, get_symmetric_quantization_config
from litert_torch.quantize.quant_config import QuantConfig
from torch import Tensor, nn

from converters.graph import needed_inputs
from converters.quantization.integer import to_int8
from converters.rewrites import deployable
from converters.rewrites.arithmetic import widen_channel_gates
from converters.rewrites.resampling import (
    TO_NCHW,
    TO_NHWC,
    pad_pools_with_zeros,
    repeat_by_concatenation,
)
from converters.rewrites.thin_layers import fold_pixels_into_channels, resize_masks_by_axis
from mobile_sod.contract import METADATA_KEY, Precision
from mobile_sod.models.checkpoint import Checkpoint
from mobile_sod.models.packing import FEWEST_WEIGHTS


class ChannelsLast(nn.Module):
    """The converter cancels these permutations against its own."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, image: Tensor, depth: Tensor | None = None) -> dict[str, Tensor]:
        mask = self.module(*(each.permute(TO_NCHW) for each in (image, depth) if each is not None))
        return {"mask": mask.permute(TO_NHWC)}


def lower(checkpoint: Checkpoint, precision: Precision, target: Path) -> None:
    module = deployable(checkpoint, precision)
    planes = needed_inputs(module, checkpoint.image)
    repeat_by_concatenation(module)
    pad_pools_with_zeros(module)
    config = None
    dynamic = precision is Precision.INT8 and checkpoint.dynamic_int8
    if precision is Precision.INT8 and not dynamic:
        widen_channel_gates(module)
        fold_pixels_into_channels(module)
        resize_masks_by_axis(module)
        to_int8(module, checkpoint.ranges, float_weights=True)
        # The quantizer never runs. It tells the converter that the graph is statically quantized.
        static = get_symmetric_quantization_config(is_per_channel=True)
        config = QuantConfig(pt2e_quantizer=PT2EQuantizer().set_global(static))
    inputs = {name: each.permute(TO_NHWC).contiguous() for name, each in planes.items()}
    converted = litert_torch.convert(
        ChannelsLast(module).eval(), sample_kwargs=inputs, quant_config=config
    )

    content = bytearray(converted.model_content())
    model = flatbuffer_utils.read_model_from_bytearray(
        _with_int8_weights(content) if dynamic else content
    )
    _name_tensors(model)
    ends = "int8" if config else "float32"
    contract = checkpoint.contract(precision, "NHWC", ends, depth="depth" in inputs)
    add_metadata(model, contract.to_json())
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


def add_metadata(model: Any, text: str) -> None:
    buffer, entry = schema.BufferT(), schema.MetadataT()
    buffer.data = np.frombuffer(text.encode(), np.uint8)
    entry.name, entry.buffer = METADATA_KEY, len(model.buffers)
    model.buffers.append(buffer)
    model.metadata = [*(model.metadata or ()), entry]
