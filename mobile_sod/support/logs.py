"""Keeping the libraries' chatter, including what their native code prints, from the user."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def output_to(log: Path | str = os.devnull) -> Iterator[None]:
    """Send this whole process's standard output and error to `log` meanwhile."""
    streams = {1: sys.stdout, 2: sys.stderr}
    originals = {descriptor: os.dup(descriptor) for descriptor in streams}
    with Path(log).open("ab") as sink:
        for descriptor, stream in streams.items():
            stream.flush()
            os.dup2(sink.fileno(), descriptor)
    try:
        yield
    finally:
        for descriptor, stream in streams.items():
            stream.flush()
            os.dup2(originals[descriptor], descriptor)
            os.close(originals[descriptor])
