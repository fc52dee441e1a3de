"""Writing results so that a failure, a full disk or a kill loses nothing."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from mobile_sod.contract import REPORT_VERSION
from mobile_sod.errors import MobileSodError
from mobile_sod.support.marks import add_mark

SCRATCH_PREFIX = ".partial-mobile-sod-"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder in `parent`, which is created if need be. It is removed afterwards."""
    with ExitStack() as stack:
        try:
            parent.mkdir(parents=True, exist_ok=True)
            while True:
                scratch = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=parent))
                with suppress(OSError):  # Without locks, nobody can take it for abandoned.
                    stack.enter_context(_locked(scratch, wait=True))
                if scratch.exists():  # Another process may have cleared it before it was locked.
                    break
        except OSError as error:
            cause = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
            raise MobileSodError(
                f"Cannot write to {parent}: {cause}. Choose another place."
            ) from error
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        yield scratch


@contextmanager
def _locked(folder: Path, *, wait: bool) -> Iterator[None]:
    """The system lets go of the lock when its process dies, however that happens."""
    if sys.platform == "win32":
        raise OSError("folders cannot be locked")
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


def prepare_folder(folder: Path) -> None:
    """Fail now if it cannot be written, and clear away what killed jobs left in it."""
    with scratch_folder(folder):
        for leftover in folder.glob(f"{SCRATCH_PREFIX}*"):
            with suppress(OSError), _locked(leftover, wait=False):
                shutil.rmtree(leftover)


def require_replaceable(target: Path) -> None:
    """A rename needs no leave from the file that it replaces, and would replace /dev/null too."""
    try:
        is_special = target.exists() and not (target.is_file() or target.is_dir())
        if is_special or target.parent.resolve() == Path("/dev"):
            raise MobileSodError(f"{target} is a device or a pipe. Give the name of a file.")
        if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
            raise MobileSodError(f"{target} is read-only. Choose another output path.")
    except OSError as error:
        raise _cannot_write(target, error) from error


@contextmanager
def atomic(target: Path, *, mark: bool = True) -> Iterator[Path]:
    """Yield a path to write a file or a package at. It becomes `target` only once it is whole.

    Without `mark`, a picture stays byte for byte as written, and counts as the user's.
    """
    require_replaceable(target)
    with scratch_folder(target.parent) as scratch:
        draft = scratch / target.name
        try:
            yield draft
            for file in filter(Path.is_file, (draft, *draft.rglob("*"))):
                _require_room(file)
            if mark and draft.is_file():
                add_mark(draft)
            if draft.is_dir() and target.is_dir():
                # A rename cannot replace a folder, so the old one leaves with the scratch folder.
                shutil.move(target, scratch / f"{target.name}.old")
            elif draft.is_file() and target.is_file():
                with draft.open("r+b") as written:
                    os.fsync(written.fileno())
                shutil.copymode(target, draft)
            draft.replace(target)
        except OSError as error:
            raise _cannot_write(target, error) from error


def _require_room(path: Path) -> None:
    """Native writers overlook a write that was cut short. One more byte then fails, too."""
    with path.open("ab", buffering=0) as file:
        size = file.tell()
        file.write(b"\0")
        file.truncate(size)


def _cannot_write(target: Path, error: OSError) -> MobileSodError:
    return MobileSodError(f"Cannot write {target}: {error.strerror or error}.")


def write_json(target: Path, content: Any) -> None:
    with atomic(target) as draft:
        draft.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def write_report(target: Path, results: Iterable[Any], **context: Any) -> None:
    """What every `--json` file is: an entry for each data set or file, under a format version."""
    write_json(target, {"format_version": REPORT_VERSION, **context, "results": list(results)})
