"""The one error that users are meant to read."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class MobileSodError(Exception):
    """A problem that the user can fix. The message names the file, the cause and the way out."""


class Unverifiable(MobileSodError):  # noqa: N818
    """The file may well be right, but nothing on this machine can run it."""


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Around a program: end it with the message on one line, and no traceback."""
    from mobile_sod.support.text import keep_output_printable

    keep_output_printable()
    # Unwinding, as after Ctrl-C, stops the workers and removes the drafts.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    except (MobileSodError, OSError) as error:
        sys.exit(f"Error: {' '.join(str(error).splitlines())}")
    except MemoryError:
        sys.exit("Error: There is not enough memory for this.")


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MobileSodError(
            f"{purpose} needs the '{extra}' extra ({error.name} is missing). "
            f'In the mobile-sod checkout, run: pip install ".[{extra}]"'
        ) from error


def cause_of(error: BaseException) -> str:
    """A library's complaint, on one line."""
    return (str(error).strip() or type(error).__name__).splitlines()[0]
