"""Run a .tflite file on the CPU, through XNNPACK."""

from copy import copy
from pathlib import Path
from typing import Any, Self

import numpy as np
from ai_edge_litert import __version__
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.schema_py_generated import Model
from numpy.typing import NDArray

from mobile_sod.contract import ENDS, METADATA_KEY, Contract
from mobile_sod.runtimes.runner import Mask, Pixels, Runner, damaged

SIGN_BIT = 0x80
"""Flipping it turns a level into the int8 that is 128 less, and back."""


def read_contract(content: bytes, path: Path) -> Contract:
    model = Model.GetRootAs(content)
    entries = (model.Metadata(index) for index in range(model.MetadataLength()))
    buffers = {entry.Name(): entry.Buffer() for entry in entries}
    index = buffers.get(METADATA_KEY.encode())
    stored = model.Buffers(index) if index and index < model.BuffersLength() else None
    text = stored.DataAsNumpy().tobytes() if stored and stored.DataLength() else None
    return Contract.from_json(text, path)


class LiteRTRunner(Runner):
    def __init__(self, path: Path, threads: int = 1) -> None:
        try:
            self._content, self._threads = path.read_bytes(), threads
            self._start_interpreter()
            super().__init__(path, read_contract(self._content, path), f"LiteRT {__version__}")
            self._find_tensors()
            shapes = [end().transpose(0, 3, 1, 2).shape for end in self._ends.values()]
        except (OSError, LookupError, RuntimeError, ValueError) as error:
            raise damaged(path, "a LiteRT model") from error
        self._require_shapes(*shapes)

    def _twin(self) -> Self:
        twin = copy(self)
        twin._start_interpreter()
        twin._find_tensors()
        return twin

    def _start_interpreter(self) -> None:
        self.interpreter = Interpreter(model_content=self._content, num_threads=self._threads)
        self.interpreter.allocate_tensors()

    def _find_tensors(self) -> None:
        signature = self.interpreter.get_signature_runner()
        tensors = signature.get_input_details() | signature.get_output_details()
        del signature  # The interpreter refuses to run while anything else refers to it.
        self._ends = {
            name: self.interpreter.tensor(tensors[name]["index"])
            for name in ENDS
            if name in tensors
        }

    def feed(self, image: Pixels, depth: Pixels) -> None:
        for name, pixels in self._inputs_by_name(image, depth).items():
            write_levels(pixels, self._ends[name]())

    def invoke(self) -> None:
        self.interpreter.invoke()

    def fetch(self) -> Mask:
        mask = self._ends["mask"]()[0, ..., 0]
        if mask.dtype == np.int8:
            mask = mask.view(np.uint8) ^ SIGN_BIT
        return np.divide(mask, 255 if mask.dtype == np.uint8 else 1, dtype=np.float32)


def write_levels(pixels: Pixels, tensor: NDArray[Any]) -> None:
    """Into an NHWC input of any type."""
    if tensor.dtype == np.int8:
        np.bitwise_xor(np.atleast_3d(pixels), SIGN_BIT, tensor[0].view(np.uint8), casting="unsafe")
    else:
        tensor[0] = np.atleast_3d(pixels)
