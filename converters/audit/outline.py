"""A model file's graph, in the terms that all formats share."""

from dataclasses import dataclass
from enum import Enum, auto

from mobile_sod.contract import Contract

ScaleAndZero = tuple[float, int]
"""The scale and the zero point of an int8 tensor."""
UINT8_OFFSET = 128
"""A uint8 grid holds the same values as the int8 grid whose zero point is this much lower."""


class Arithmetic(Enum):
    FLOAT = auto()
    QUANTIZED = auto()
    NONE = auto()
    """It converts between the two, or works on shapes and indices."""


@dataclass(frozen=True)
class Operator:
    name: str
    arithmetic: Arithmetic
    delegated: bool | None = None
    """None where only the device can tell."""
    summed: int = 0
    """For a sum, how many values each of its results adds up."""
    is_batch_norm: bool = False
    at_end: bool = False
    """It only converts the type of one of the file's inputs or outputs."""


@dataclass(frozen=True)
class Port:
    """An input or an output."""

    name: str
    type: str
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Outline:
    contract: Contract | None
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    operators: tuple[Operator, ...]
    delegate: str | None = None
    partitions: int | None = None
    grids: tuple[ScaleAndZero, ...] = ()
    remarks: tuple[str, ...] = ()
    """Findings that only this format has."""
