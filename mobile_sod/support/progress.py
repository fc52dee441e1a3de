"""How a long job tells its caller where it is. The library itself never prints."""

from typing import Protocol

REMARK = "Remark"
"""A task that is done at once. Its note is for the user to read, such as what a data set holds."""


class Progress(Protocol):
    def __call__(self, task: str, done: int, total: int, note: str = "") -> None: ...


def silent(task: str, done: int, total: int, note: str = "") -> None:
    """The default."""
