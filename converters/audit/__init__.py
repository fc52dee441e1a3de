"""What is in a model file, and what would keep it off an accelerator."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from converters.audit.outline import Arithmetic, Operator, Outline, Port, ScaleAndZero
from converters.audit.tables import TABLES
from mobile_sod.contract import Contract, Format, Precision, file_type
from mobile_sod.errors import needs_extra
from mobile_sod.weights import ModelName, locate

LARGEST_FLOAT16 = 65504
LONGEST_SAFE_SUM = 1024
"""A longer sum overflows float16 at a mean below 64, which trained networks do reach."""


@dataclass(frozen=True)
class Coverage:
    """A .tflite file's operators against the table of one accelerator."""

    accelerator: str
    source: str
    unlisted: dict[str, int]


@dataclass(frozen=True)
class Audit:
    contract: Contract | None
    """None for a file that another tool wrote."""
    size_bytes: int
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    operators: dict[str, int]
    total: int
    delegate: str | None
    delegated: int | None
    """None where it cannot be known here: a checkpoint, or a Core ML package off macOS."""
    at_ends: int
    """Undelegated operators that only convert the inputs and outputs, and so split nothing."""
    partitions: int | None
    accelerators: tuple[Coverage, ...]
    findings: tuple[str, ...]
    """Each is a sentence about something that costs speed or safety. Empty is good."""


def audit(model: ModelName) -> Audit:
    path = locate(model)
    outline = _read(path)
    operators = outline.operators
    coverage = tuple(
        Coverage(
            table.accelerator,
            table.source,
            _count(each for each in operators if not table.lists(each.name)),
        )
        for table in TABLES
        if file_type(path).name == Format.LITERT
    )
    files = [each for each in path.rglob("*") if each.is_file()] if path.is_dir() else [path]
    is_known = outline.partitions is not None
    return Audit(
        contract=outline.contract,
        size_bytes=sum(each.stat().st_size for each in files),
        inputs=outline.inputs,
        outputs=outline.outputs,
        operators=_count(operators),
        total=len(operators),
        delegate=outline.delegate,
        delegated=sum(bool(each.delegated) for each in operators) if is_known else None,
        at_ends=sum(each.at_end and each.delegated is False for each in operators),
        partitions=outline.partitions,
        accelerators=coverage,
        findings=(*outline.remarks, *_findings(outline, coverage)),
    )


def activation_grids(model: ModelName) -> list[ScaleAndZero]:
    """The (scale, zero point) of every int8 activation. Tensors that share a grid repeat it.

    uint8 tensors are given as their int8 equals. Core ML stores scales in float16.
    """
    return list(_read(locate(model)).grids)


def _read(path: Path) -> Outline:
    kind = file_type(path)
    with needs_extra(kind.extra, f"Inspecting {path.name}"):
        outline: Outline = import_module(f"{__name__}.{kind.name}").read(path)
    return outline


def _count(operators: Iterable[Operator]) -> dict[str, int]:
    return dict(Counter(each.name for each in operators).most_common())


def listing(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())


def _findings(outline: Outline, coverage: Iterable[Coverage]) -> Iterator[str]:
    operators = outline.operators
    if left := _count(each for each in operators if each.delegated is False and not each.at_end):
        yield f"Not delegated, so left to slower CPU kernels: {listing(left)}."
    if (outline.partitions or 0) > 1:
        yield f"It falls into {outline.partitions} partitions, and every crossing costs time."
    is_int8 = any(each.arithmetic is Arithmetic.QUANTIZED for each in operators) or (
        outline.contract and outline.contract.precision == Precision.INT8
    )
    islands = _count(each for each in operators if each.arithmetic is Arithmetic.FLOAT)
    if is_int8 and not outline.grids:
        yield (
            "No activation has a fixed int8 grid. Layers with int8 weights quantize theirs at run "
            "time on a CPU, and compute in float elsewhere."
        )
    if is_int8 and islands:
        yield f"Float islands in an int8 graph, which integer NPUs refuse: {listing(islands)}."
    if norms := sum(each.is_batch_norm for each in operators):
        yield f"Batch norms that were not folded into a convolution: {norms}."
    # A phone's GPU computes in float16, whatever the file's own type.
    sums = [each.summed for each in operators if each.arithmetic is Arithmetic.FLOAT]
    if long_sums := [length for length in sums if length > LONGEST_SAFE_SUM]:
        yield (
            f"Sums that can overflow float16: {len(long_sums)}. The longest adds "
            f"{max(long_sums)} values, so it does at a mean of "
            f"{LARGEST_FLOAT16 / max(long_sums):.3g}. Pool in stages."
        )
    for each in coverage:
        if each.unlisted:
            yield f"Not in the {each.accelerator} table: {listing(each.unlisted)}."
