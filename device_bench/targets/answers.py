"""Reading what a phone's tools answer: each value is held to its type and to a sane range."""

import textwrap
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from device_bench.protocol import LONGEST_TURN_SECONDS

Shape = TypeVar("Shape")
Milliseconds = Annotated[float, Meta(ge=0, le=1000 * LONGEST_TURN_SECONDS)]
RunMilliseconds = Annotated[float, Meta(ge=1e-6, le=1000 * LONGEST_TURN_SECONDS)]
"""Ratios divide by it, so it is a nanosecond at least."""
Count = Annotated[int, Meta(ge=0, le=2**62)]
Name = Annotated[str, Meta(max_length=256, pattern=r"^[^\x00]*$")]
"""It can be a command's argument."""
LONGEST_QUOTE = 400


def decode(content: bytes, shape: type[Shape]) -> Shape:
    """Raises ValueError, which names the value at fault."""
    try:
        return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(quoted(error)) from error


def number(value: float, kind: object) -> float:
    """`value`, if it is within the range of `kind`. Raises ValueError."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"{value} is out of range") from error


def quoted(words: object) -> str:
    """A tool's own words, short enough for a message."""
    return textwrap.shorten(str(words)[: 2 * LONGEST_QUOTE], LONGEST_QUOTE, placeholder=" ...")
