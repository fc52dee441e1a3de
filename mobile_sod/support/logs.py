"""Keeping the libraries' chatter, including what their native code prints, from the user."""

import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mobile_sod.support.progress import REMARK, Progress, silent


@contextmanager
def output_to(log: Path | str = os.devnull) -> Iterator[Mapping[int, int]]:
    """Send this whole process's standard output and error to `log` meanwhile."""
    with Path(log).open("ab") as sink, _redirected(dict.fromkeys((1, 2), sink.fileno())) as before:
        yield before


@contextmanager
def quietly(progress: Progress | None = None, *, verbose: bool = False) -> Iterator[Progress]:
    """Unless `verbose`, nothing is printed meanwhile but what `progress` prints."""
    if verbose:
        with _remarks_to(progress or silent):
            yield progress or silent
        return
    with output_to() as before:

        def audibly(task: str, done: int, total: int, note: str = "") -> None:
            if progress:
                with _redirected(before):
                    progress(task, done, total, note)

        with _remarks_to(audibly):
            yield audibly


@contextmanager
def _remarks_to(progress: Progress) -> Iterator[None]:
    """What the library logs, in place of wherever other libraries have sent Python's log."""

    class Remarks(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            progress(REMARK, 1, 1, record.getMessage())

    log, handler = logging.getLogger("mobile_sod"), Remarks()
    level, propagates = log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagates


@contextmanager
def _redirected(places: Mapping[int, int]) -> Iterator[Mapping[int, int]]:
    """Yields where each descriptor led before."""

    def point(descriptor: int, place: int) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        os.dup2(place, descriptor)

    with ExitStack() as stack:
        before = {descriptor: os.dup(descriptor) for descriptor in places}
        for descriptor, place in places.items():
            stack.callback(os.close, before[descriptor])
            stack.callback(point, descriptor, before[descriptor])
            point(descriptor, place)
        yield before
