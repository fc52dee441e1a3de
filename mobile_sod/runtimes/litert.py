"""Run a .tflite file on the CPU, through XNNPACK."""

from copy import copy
from pathlib import Path
from typing import Self

import numpy as np
from ai_edge_litert import __version__
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.schema_py_generated import Model

from mobile_sod.contract import METADATA_KEY, Contract
from mobile_sod.runtimes.runner import Mask, Pixels, Runner, damaged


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
        except (OSError, LookupError, RuntimeError, ValueError) as error:
            raise damaged(path, "a LiteRT model") from error
        self._require_shapes(*(each().shape for each in (self._image, self._depth, self._mask)))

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
        self._image, self._depth, self._mask = (
            self.interpreter.tensor(tensors[name]["index"]) for name in ("image", "depth", "mask")
        )

    def feed(self, image: Pixels, depth: Pixels) -> None:
        self._image()[0] = image
        self._depth()[0, ..., 0] = depth

    def invoke(self) -> None:
        self.interpreter.invoke()

    def fetch(self) -> Mask:
        mask = self._mask()[0, ..., 0]
        return np.divide(mask, 255 if mask.dtype == np.uint8 else 1, dtype=np.float32)
