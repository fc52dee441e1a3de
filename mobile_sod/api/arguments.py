"""Taking arguments as a Python program gives them: plain strings, and one item or several."""

from collections.abc import Iterable
from enum import StrEnum
from os import PathLike
from pathlib import Path
from typing import TypeVar

from mobile_sod.errors import MobileSodError

PathName = str | PathLike[str]
Paths = PathName | Iterable[PathName]
Classes = str | int | Iterable[str | int] | None
"""Names or numbers. A text may list several, as in `cat,dog`."""
Choice = TypeVar("Choice", bound=StrEnum)


def several(given: PathName | Iterable[PathName]) -> list[PathName]:
    return [given] if isinstance(given, str | PathLike) else list(given)


def choices(kind: type[Choice], given: str | Iterable[str]) -> list[Choice]:
    try:
        return [kind(str(each).lower()) for each in several(given)]
    except ValueError as error:
        raise MobileSodError(f"{error}. Choose from {', '.join(kind)}.") from error


def paths_of(given: Paths | None, required_as: str | None = None) -> list[Path]:
    """Each once."""
    paths = list(dict.fromkeys(map(Path, several(given or ()))))
    if required_as and not paths:
        raise MobileSodError(f"`{required_as}` is empty. Give at least one path.")
    return paths
