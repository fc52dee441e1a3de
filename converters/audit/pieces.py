"""Look inside the delegated pieces of a .pte file. Each backend has a format of its own."""

import json
import math
import re
import struct
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

from executorch.exir._serialize._flatbuffer import _flatc_decompile

from converters.audit.outline import UINT8_OFFSET, Arithmetic, Operator, ScaleAndZero

Piece = tuple[list[Operator], list[ScaleAndZero]]
# Both XNNPACK's and Vulkan's payloads start with a magic number and the place of their graph.
HEADER = struct.Struct("<4x4s2xII")
ZERO_POINT_OFFSETS = {"xnn_datatype_qint8": 0, "xnn_datatype_quint8": UINT8_OFFSET}
XNNPACK_LAYOUT = ("Convert", "StaticTranspose")
ONE_BY_CHANNEL = ("kernel_height", "kernel_width", "group_input_channels", "group_output_channels")


def read_piece(backend: str, payload: bytes) -> Piece:
    """A piece that only its vendor's tools can read counts as one operator."""
    readers = {"XnnpackBackend": _xnnpack, "VulkanBackend": _vulkan, "CoreMLBackend": _coreml}
    piece = readers[backend](payload) if backend in readers else None
    return piece or ([Operator(f"{backend} (compiled)", Arithmetic.NONE)], [])


def _decode(backend: str, payload: bytes) -> Any:
    """flatc prints only six decimals, so floats are read as their bits."""
    magic, start, size = HEADER.unpack_from(payload)
    schema = files(f"executorch.backends.{backend}") / "serialization" / "schema.fbs"
    with tempfile.TemporaryDirectory() as folder:
        bits, graph = Path(folder, "schema.fbs"), Path(folder, "graph.bin")
        text = re.sub(r"\bdouble\b", "ulong", re.sub(r"\bfloat\b", "uint", schema.read_text()))
        bits.write_text(text)
        graph.write_bytes(payload[start : start + size] if magic[1:2] == b"H" else payload)
        _flatc_decompile(folder, str(bits), str(graph), ["--raw-binary"])
        return json.loads(graph.with_suffix(".json").read_bytes())


def _xnnpack(payload: bytes) -> Piece:
    graph = _decode("xnnpack", payload)
    tensors, grids = {}, []
    for value in (each["xvalue_union"] for each in graph["xvalues"]):
        tensor = value.get("tensor_value", value)
        tensors[tensor["id_out"]] = tensor
        offset = ZERO_POINT_OFFSETS.get(tensor["datatype"])
        if offset is not None and not tensor["constant_buffer_idx"]:
            grid = value["quant_params"]
            (scale,) = struct.unpack("<f", struct.pack("<I", grid["scale"]))
            grids.append((scale, grid["zero_point"] - offset))

    operators = []
    for node in graph["xnodes"]:
        name, fields = node["xnode_union_type"].removeprefix("XNN"), node["xnode_union"]
        result = tensors[fields.get("output_id", fields.get("output_value_id"))]
        arithmetic = Arithmetic.QUANTIZED if "_q" in result["datatype"] else Arithmetic.FLOAT
        if name in XNNPACK_LAYOUT:
            arithmetic = Arithmetic.NONE
        # ExecuTorch writes a batch norm that it cannot fold as a 1 x 1 depthwise convolution.
        is_norm = fields.get("groups", 1) > 1 and all(fields[key] == 1 for key in ONE_BY_CHANNEL)
        operators.append(Operator(name, arithmetic, is_batch_norm=is_norm))
    return operators, grids


def _vulkan(payload: bytes) -> Piece:
    graph = _decode("vulkan", payload)
    operators = []
    for call in graph["chain"]:
        name = call["name"].removesuffix(".default")
        values = (graph["values"][index] for index in call["args"])
        tensors = [each["value"] for each in values if each["value_type"] == "VkTensor"]
        if name == "et_vk.prepack":  # It copies weights to the GPU, once.
            continue
        arithmetic = Arithmetic.NONE
        if tensors and "quantize" not in name:
            kinds = {"INT8": Arithmetic.QUANTIZED} | dict.fromkeys(
                ("FLOAT16", "FLOAT32"), Arithmetic.FLOAT
            )
            arithmetic = kinds.get(tensors[-1]["datatype"], Arithmetic.NONE)
        summed = 0
        if name.startswith("aten.sum"):
            summed = math.prod(tensors[0]["dims"]) // max(math.prod(tensors[-1]["dims"]), 1)
        operators.append(
            Operator(name, arithmetic, summed=summed, is_batch_norm="batch_norm" in name)
        )
    return operators, []


def _coreml(payload: bytes) -> Piece | None:
    from executorch.backends.apple.coreml import executorchcoreml

    from converters.audit import coreml
    from mobile_sod.runtimes.coreml import read_package

    with tempfile.TemporaryDirectory() as folder:
        executorchcoreml.unflatten_directory_contents(payload, folder)
        if not (package := next(Path(folder).rglob("*.mlpackage"), None)):
            return None
        _, function = read_package(package)
        return list(coreml.operators(function, {})), list(coreml.grids(function))
