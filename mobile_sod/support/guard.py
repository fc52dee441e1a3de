"""What a job may write over. It asks before it starts, and then writes with `files.atomic`."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from mobile_sod.contract import Format
from mobile_sod.errors import MobileSodError
from mobile_sod.support.files import prepare_folder, require_replaceable
from mobile_sod.support.marks import is_own_result

Identity = tuple[int, int]


class Guard:
    """`inputs` are the files that a job reads, and the folders of the data sets that it uses.

    They and read-only files are never replaced, by any name or link. `force` lets a derived name
    replace any other file.
    """

    def __init__(self, inputs: Iterable[Path | None] = (), *, force: bool = False) -> None:
        self._inputs = {_identity(path): path for path in inputs if path}
        self._inputs.pop(None, None)
        self.force = force
        self._prepared: set[Path] = set()

    def check_named(self, *targets: Path | None) -> None:
        """For a file whose whole name the user typed."""
        for target in filter(None, targets):
            if target.is_dir():
                raise MobileSodError(f"{target} is a folder. Give the name of a file.")
            self._check(target)

    def check_derived(self, *targets: Path) -> None:
        """For a name that we made up, which replaces only an earlier result of ours."""
        for target in targets:
            self._check(target)
            if target.is_dir() and target.suffix.lower() != Format.COREML.suffix:
                raise MobileSodError(f"{target} is a folder. Move it, or choose another output.")
            if os.path.lexists(target) and not (self.force or is_own_result(target)):
                raise MobileSodError(
                    f"{target} exists, and is not an unchanged result of mobile-sod's. "
                    "Choose another output, or add --force to replace it."
                )

    def _check(self, target: Path) -> None:
        if (identity := _identity(target)) and (
            identity in self._inputs or (not is_own_result(target) and identity in self._contents)
        ):
            raise MobileSodError(f"{target} is also an input. Choose another output path.")
        require_replaceable(target)
        if target.parent not in self._prepared:
            prepare_folder(target.parent)
            self._prepared.add(target.parent)

    @cached_property
    def _contents(self) -> set[Identity | None]:
        """All that the input folders hold, through links too."""
        found: set[Identity | None] = set()
        pending = list(self._inputs.values())
        while pending:
            if (identity := _identity(path := pending.pop())) not in found:
                found.add(identity)
                with suppress(OSError):
                    pending += path.iterdir()
        return found


def _identity(path: Path) -> Identity | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None
