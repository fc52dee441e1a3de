"""Writing results so that a failure loses nothing."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from mobile_sod.contract import FORMAT_VERSION
from mobile_sod.errors import MobileSodError


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder in `parent`, which is created if need be. It is removed afterwards."""
    try:
        parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".partial-", dir=parent)
    except OSError as error:
        cause = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        raise MobileSodError(f"Cannot write to {parent}: {cause}. Choose another place.") from error
    with scratch as name:
        yield Path(name)


def require_writable(folder: Path) -> None:
    """Fail now, not after the work is done."""
    with scratch_folder(folder):
        pass


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or a package at. It becomes `target` only on success."""
    _refuse_device(target)
    with scratch_folder(target.parent) as scratch:
        draft = scratch / target.name
        try:
            yield draft
            if draft.is_dir() and target.is_dir():
                # A rename cannot replace a folder, so the old one leaves with the scratch folder.
                shutil.move(target, scratch / f"{target.name}.old")
            draft.replace(target)
        except OSError as error:
            raise MobileSodError(f"Cannot write {target}: {error.strerror or error}.") from error


def _refuse_device(target: Path) -> None:
    """A rename would put a plain file in the place of /dev/null or a pipe."""
    is_special = target.exists() and not (target.is_file() or target.is_dir())
    if is_special or target.parent.resolve() == Path("/dev"):
        raise MobileSodError(f"{target} is a device or a pipe. Give the name of a file.")


class Inputs:
    """The files that a job reads, and so must not write over by any name or link."""

    def __init__(self, paths: Iterable[Path]) -> None:
        # A Core ML package is a folder.
        files = (
            each for path in paths for each in (path, *(path.rglob("*") if path.is_dir() else ()))
        )
        self._identities = set(map(_identity, files)) - {None}

    def refuse_to_replace(self, target: Path) -> None:
        if _identity(target) in self._identities:
            raise MobileSodError(f"{target} is also an input. Choose another output path.")


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


def require_outputs(targets: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Before a long job: each file that was asked for can be written, and is not an input."""
    protected = Inputs(inputs)
    for target in filter(None, targets):
        protected.refuse_to_replace(target)
        _refuse_device(target)
        if target.is_dir():
            raise MobileSodError(f"{target} is a folder. Give the name of a file.")
        require_writable(target.parent)


def write_json(target: Path, content: Any) -> None:
    with atomic(target) as draft:
        draft.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def write_report(target: Path, results: Iterable[Any], **context: Any) -> None:
    """What every `--json` file is: an entry for each data set or file, under a format version."""
    write_json(target, {"format_version": FORMAT_VERSION, **context, "results": list(results)})
