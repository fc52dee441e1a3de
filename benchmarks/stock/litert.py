"""litert-torch with channels-last ends, and ai-edge-quantizer's static recipe for int8."""

from pathlib import Path

import litert_torch
import torch
from ai_edge_litert.tools import flatbuffer_utils
from ai_edge_quantizer import quantizer, recipe
from torch import Tensor

from converters.formats.litert import ChannelsLast, add_metadata
from converters.graph import Deployed
from converters.quantization.calibration import Examples
from mobile_sod.contract import Precision
from mobile_sod.models.checkpoint import Checkpoint


def convert(checkpoint: Checkpoint, inputs: Examples, as_float: Path, as_int8: Path) -> None:
    named = [
        {"image": _channels_last(image), "depth": _channels_last(depth)} for image, depth in inputs
    ]
    content = _to_float(checkpoint, named[0])
    as_float.write_bytes(_labelled(content, checkpoint, Precision.FLOAT))
    as_int8.write_bytes(_labelled(_to_int8(content, named), checkpoint, Precision.INT8))


def _labelled(content: bytes, checkpoint: Checkpoint, precision: Precision) -> bytes:
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(content))
    ends = "int8" if precision is Precision.INT8 else "float32"
    add_metadata(model, checkpoint.contract(precision, "NHWC", ends).to_json())
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def _channels_last(planes: Tensor) -> Tensor:
    return planes.permute(0, 2, 3, 1).contiguous()


def _to_float(checkpoint: Checkpoint, example: dict[str, Tensor]) -> bytes:
    module = ChannelsLast(Deployed(checkpoint.build())).eval()
    return bytes(litert_torch.convert(module, sample_kwargs=example).model_content())


def _to_int8(content: bytes, inputs: list[dict[str, Tensor]]) -> bytes:
    tool = quantizer.Quantizer(bytearray(content), recipe.static_wi8_ai8())
    # Each picture spans every level, so that the inputs' grid is the contract's.
    for pixels in (pixels for each in inputs for pixels in each.values()):
        pixels.view(-1)[:2] = torch.tensor([0, 255])
    arrays = [{name: tensor.numpy() for name, tensor in each.items()} for each in inputs]
    ranges = tool.calibrate({"serving_default": arrays}, num_threads=1)
    return bytes(tool.quantize(ranges, enable_progress_report=False).quantized_model)
