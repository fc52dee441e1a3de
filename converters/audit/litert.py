"""Read a .tflite file, and ask LiteRT which of its operators XNNPACK takes. It needs no torch."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from converters.audit.outline import UINT8_OFFSET, Arithmetic, Operator, Outline, Port
from mobile_sod.contract import METADATA_KEY
from mobile_sod.runtimes.litert import read_contract
from mobile_sod.runtimes.runner import damaged

CONVERSIONS = ("QUANTIZE", "DEQUANTIZE", "CAST", "SHAPE")
ZERO_POINT_OFFSETS = {np.int8: 0, np.uint8: UINT8_OFFSET}
PICTURE_AXES = 4
"""A layer norm of tokens, which have three, also ends in a MUL and an ADD."""
Details = dict[str, Any]


def read(path: Path) -> Outline:
    try:
        return _outline(path.read_bytes(), path)
    except (OSError, LookupError, RuntimeError, ValueError) as error:
        raise damaged(path, "a LiteRT model") from error


def _outline(content: bytes, path: Path) -> Outline:
    interpreter = Interpreter(model_content=content)
    model = schema.Model.GetRootAs(content)
    graph = Graph(interpreter)
    remarks = []
    pieces = None
    try:
        interpreter.allocate_tensors()
        pieces = [each for each in interpreter._get_ops_details() if each["op_name"] == "DELEGATE"]
    except (RuntimeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        remarks.append(f"LiteRT cannot prepare it on this machine. {cause}".strip())
    delegated = None if pieces is None else graph.covered_by(pieces)
    if any(-1 in tensor["shape_signature"] for tensor in interpreter.get_input_details()):
        remarks.append("Its input shapes are dynamic. They are shown and audited as stored.")

    keys = {model.Metadata(index).Name() for index in range(model.MetadataLength())}
    return Outline(
        contract=read_contract(content, path) if METADATA_KEY.encode() in keys else None,
        inputs=_ports(interpreter.get_input_details()),
        outputs=_ports(interpreter.get_output_details()),
        operators=tuple(graph.describe(node, delegated) for node in graph.nodes),
        delegate="XNNPACK",
        partitions=None if pieces is None else len(pieces),
        grids=tuple(
            (tensor["quantization"][0], tensor["quantization"][1] - offset)
            for index, tensor in graph.tensors.items()
            if index in graph.varying
            and tensor["quantization"][0]
            and (offset := ZERO_POINT_OFFSETS.get(tensor["dtype"])) is not None
        ),
        remarks=tuple(remarks),
    )


def _ports(tensors: Iterable[Details]) -> tuple[Port, ...]:
    return tuple(
        Port(each["name"], np.dtype(each["dtype"]).name, tuple(each["shape"].tolist()))
        for each in tensors
    )


class Graph:
    """The main graph as it is stored, without the operators that only unpack weights."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.tensors = {tensor["index"]: tensor for tensor in interpreter.get_tensor_details()}
        self.varying = {tensor["index"] for tensor in interpreter.get_input_details()}
        self.ends = self.varying | {tensor["index"] for tensor in interpreter.get_output_details()}
        self.nodes: list[Details] = []
        for node in interpreter._get_ops_details():
            if self.varying.intersection(node["inputs"]):
                self.varying.update(node["outputs"])
                self.nodes.append(node)
        self.makers = {index: node for node in self.nodes for index in node["outputs"]}

    def covered_by(self, pieces: Iterable[Details]) -> set[int]:
        """LiteRT tells only each piece's ends, so walk back from its outputs to its inputs."""
        covered: set[int] = set()
        for piece in pieces:
            ends, pending = set(piece["inputs"]), list(piece["outputs"])
            while pending:
                node = self.makers.get(pending.pop())
                if node and node["index"] not in covered:
                    covered.add(node["index"])
                    pending += set(node["inputs"]) - ends
        return covered

    def describe(self, node: Details, delegated: set[int] | None) -> Operator:
        # An operator that only stores a variable has no output.
        known = (each for each in (*node["outputs"], *node["inputs"]) if each in self.tensors)
        name, result = node["op_name"], self.tensors[next(known)]
        arithmetic = Arithmetic.NONE
        if name not in CONVERSIONS and np.issubdtype(result["dtype"], np.floating):
            arithmetic = Arithmetic.FLOAT
        elif name not in CONVERSIONS and result["quantization"][0]:
            arithmetic = Arithmetic.QUANTIZED
        return Operator(
            name,
            arithmetic,
            delegated=None if delegated is None else node["index"] in delegated,
            summed=self._size(node["inputs"][0]) // self._size(result["index"])
            if name == "SUM"
            else 0,
            is_batch_norm=self._is_batch_norm(node),
            at_end=name in CONVERSIONS and bool(self.ends & {*node["inputs"], *node["outputs"]}),
        )

    def _size(self, index: int) -> int:
        return max(math.prod(self.tensors[index]["shape"].tolist()), 1)

    def _is_batch_norm(self, node: Details) -> bool:
        """LiteRT has no such operator. What is left of one is a MUL and an ADD by channel."""
        makers = (self.makers.get(index) for index in node["inputs"])
        return (
            self._by_channel(node, "ADD")
            and len(self.tensors[node["outputs"][0]]["shape"]) == PICTURE_AXES
            and any(maker and self._by_channel(maker, "MUL") for maker in makers)
        )

    def _by_channel(self, node: Details, name: str) -> bool:
        return node["op_name"] == name and any(
            index not in self.varying and 1 < self._size(index) == max(self.tensors[index]["shape"])
            for index in node["inputs"]
        )
