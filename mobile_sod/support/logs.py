"""Keeping the libraries' chatter, including what their native code prints, from the user."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mobile_sod.support.progress import Progress, silent


@contextmanager
def output_to(log: Path | str = os.devnull) -> Iterator[Mapping[int, int]]:
    """Send this whole process's standard output and error to `log` meanwhile."""
    with Path(log).open("ab") as sink, _redirected(dict.fromkeys((1, 2), sink.fileno())) as before:
        yield before


@contextmanager
def quietly(progress: Progress | None = None, *, verbose: bool = False) -> Iterator[Progress]:
    """Unless `verbose`, nothing is printed meanwhile but what `progress` prints."""
    if verbose:
        yield progress or silent
        return
    with output_to() as before:

        def audibly(task: str, done: int, total: int, note: str = "") -> None:
            if progress:
                with _redirected(before):
                    progress(task, done, total, note)

        yield audibly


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
