"""Taking arguments as a Python program gives them: plain strings, and one item or several."""

from collections.abc import Iterable
from enum import StrEnum
from os import PathLike
from typing import TypeVar

from mobile_sod.errors import MobileSodError

PathName = str | PathLike[str]
Choice = TypeVar("Choice", bound=StrEnum)


def several(given: PathName | Iterable[PathName]) -> list[PathName]:
    return [given] if isinstance(given, str | PathLike) else list(given)


def choices(kind: type[Choice], given: str | Iterable[str]) -> list[Choice]:
    try:
        return [kind(str(each).lower()) for each in several(given)]
    except ValueError as error:
        raise MobileSodError(f"{error}. Choose from {', '.join(kind)}.") from error
