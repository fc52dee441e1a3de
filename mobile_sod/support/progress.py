"""How a long job tells its caller where it is. The library itself never prints."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, task: str, done: int, total: int, note: str = "") -> None: ...


def silent(task: str, done: int, total: int, note: str = "") -> None:
    """The default."""
