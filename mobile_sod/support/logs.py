"""Keeping the libraries' chatter, including what their native code prints, from the user.

Output and Python's log belong to the whole process. So calls that overlap, in any threads, share
one change to them, which the last to finish undoes.
"""

import io
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Generic, TextIO, TypeVar

from mobile_sod.support.progress import REMARK, Progress, silent

State = TypeVar("State")
Outputs = Mapping[int, tuple[int, TextIO]]
"""For standard output and error: where the descriptor leads, and Python's stream."""
STREAMS = {1: "stdout", 2: "stderr"}


class _Shared(Generic[State]):
    """A context that the first user enters and the last one leaves."""

    def __init__(self, context: Callable[[], AbstractContextManager[State]]) -> None:
        self.lock = threading.RLock()
        self._context, self._stack, self._users = context, ExitStack(), 0

    def __enter__(self) -> State:
        with self.lock:
            if not self._users:
                self._state = self._stack.enter_context(self._context())
            self._users += 1
            return self._state

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self._users -= 1
            if not self._users:
                self._stack.close()


@contextmanager
def quietly(progress: Progress | None = None, *, verbose: bool = False) -> Iterator[Progress]:
    """Unless `verbose`, nothing is printed meanwhile but what `progress` prints."""
    with nullcontext() if verbose else _silence as before, _remarks as remarks:

        def audibly(task: str, done: int, total: int, note: str = "") -> None:
            assert before and progress
            with _silence.lock, _redirected(before):
                progress(task, done, total, note)

        tell = audibly if progress and before else progress or silent
        remarks.listeners.append(listener := (threading.get_ident(), tell))
        try:
            yield tell
        finally:
            remarks.listeners.remove(listener)


class _Remarks(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.listeners: list[tuple[int, Progress]] = []

    def emit(self, record: logging.LogRecord) -> None:
        """To the call that its thread is in. One from a pool's thread goes to the latest call."""
        if by_thread := dict(listeners := self.listeners.copy()):
            tell = by_thread.get(threading.get_ident(), listeners[-1][1])
            tell(REMARK, 1, 1, record.getMessage())


@contextmanager
def _taking_remarks() -> Iterator[_Remarks]:
    """What the library logs, in place of wherever other libraries have sent Python's log."""
    log, handler = logging.getLogger("mobile_sod"), _Remarks()
    level, propagates = log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield handler
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagates


class _Nowhere(io.StringIO):
    """It is never closed, because a library imported meanwhile may keep it for its log."""

    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def _silenced() -> Iterator[Outputs]:
    def muted(descriptor: int) -> TextIO:
        stream: TextIO = getattr(sys, STREAMS[descriptor])
        with suppress(AttributeError, OSError, ValueError):
            if stream.fileno() == descriptor:
                return stream
        return _Nowhere()  # A notebook's stream bypasses the descriptor.

    with (
        Path(os.devnull).open("wb") as sink,
        _redirected({each: (sink.fileno(), muted(each)) for each in STREAMS}) as before,
    ):
        yield before


@contextmanager
def _redirected(outputs: Outputs) -> Iterator[Outputs]:
    """Yields where they led before."""

    def point(descriptor: int, place: int, stream: TextIO) -> None:
        if current := getattr(sys, STREAMS[descriptor]):
            current.flush()
        os.dup2(place, descriptor)
        setattr(sys, STREAMS[descriptor], stream)

    with ExitStack() as stack:
        before = {each: (os.dup(each), getattr(sys, STREAMS[each])) for each in outputs}
        for descriptor, output in outputs.items():
            stack.callback(os.close, before[descriptor][0])
            stack.callback(point, descriptor, *before[descriptor])
            point(descriptor, *output)
        yield before


_silence, _remarks = _Shared(_silenced), _Shared(_taking_remarks)
