"""What every runtime offers."""

import threading
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from queue import Empty, LifoQueue
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mobile_sod.contract import Contract
from mobile_sod.errors import MobileSodError
from mobile_sod.support.parallel import usable_cores

Pixels = NDArray[np.uint8]
Mask = NDArray[np.float32]


class Runner(ABC):
    """A loaded model. A run is cut into three steps so that the model can be timed alone."""

    def __init__(
        self, path: Path, contract: Contract, runtime: str, *, emulated: bool = False
    ) -> None:
        self.path, self.contract = path, contract
        self.runtime = runtime
        """Its name and version."""
        self.emulated = emulated
        """The masks come from a stand-in for the real runtime, and its speed means nothing."""
        self._idle: LifoQueue[Runner] = LifoQueue()
        self._idle.put(self)
        self._room_for_twins = threading.Semaphore(usable_cores() - 1)

    @abstractmethod
    def feed(self, image: Pixels, depth: Pixels) -> None:
        """`image` is (input_size, input_size, 3) RGB and `depth` (input_size, input_size)."""

    @abstractmethod
    def invoke(self) -> None:
        """Run the model on what was fed, and wait for it."""

    @abstractmethod
    def fetch(self) -> Mask:
        """A new (mask_size, mask_size) array in 0..1."""

    def run(self, image: Pixels, depth: Pixels) -> Mask:
        """Safe to call from several threads, which run side by side if the runtime can."""
        runner = self._claim()
        try:
            runner.feed(image, depth)
            runner.invoke()
            return runner.fetch()
        finally:
            self._idle.put(runner)

    def _twin(self) -> Self | None:
        """A copy with buffers of its own, if two can run at once."""
        return None

    def _claim(self) -> "Runner":
        with suppress(Empty):
            return self._idle.get_nowait()
        return (self._room_for_twins.acquire(blocking=False) and self._twin()) or self._idle.get()


def to_planes(pixels: Pixels) -> NDArray[np.float32]:
    """Contiguous float32 (1, channels, size, size). ExecuTorch misreads any other strides."""
    planes = np.atleast_3d(pixels).transpose(2, 0, 1)
    return planes.astype(np.float32, order="C").reshape(1, *planes.shape)


def damaged(path: Path, kind: str) -> MobileSodError:
    return MobileSodError(f"{path} is damaged or is not {kind}. Convert its checkpoint again.")
