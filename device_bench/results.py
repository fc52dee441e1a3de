"""What a benchmark found. A figure that its target cannot give is NaN, and null in JSON."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from converters.parity.agreement import Agreement
from device_bench.protocol import Accelerator, Case

TIMELINE_SLICES = 10


@dataclass(frozen=True)
class Device:
    name: str
    system: str
    physical: bool = True
    """False for an emulator or a stand-in, whose times are not a phone's."""

    def __str__(self) -> str:
        return f"{self.name}, {self.system}" + ("" if self.physical else " (NOT A REAL PHONE)")


@dataclass(frozen=True)
class Summary:
    """All that LiteRT's benchmark_model tells of its samples."""

    runs: int
    mean_ms: float
    median_ms: float


@dataclass(frozen=True)
class Turn:
    """One case's share of one round. docs/bench-protocol.md describes the fields."""

    runtime: str
    accelerator_used: str
    threads: int
    cpu_features: Sequence[str]
    load_ms: float
    first_run_ms: float
    model_ms: Sequence[float] = ()
    frame_ms: Sequence[float] = ()
    summary: Summary | None = None
    peak_memory_bytes: int | None = None
    note: str | None = None
    thermal_before: str | None = None
    thermal_after: str | None = None
    battery_celsius: float | None = None
    agreement: Agreement | None = None
    """Between the device's masks and those of the same file on the host."""
    parity_failures: Sequence[str] = ()

    @property
    def typical_ms(self) -> float:
        if self.summary is None:
            return percentile(self.model_ms, 50)
        median = self.summary.median_ms
        return self.summary.mean_ms if math.isnan(median) else median


@dataclass(frozen=True)
class Measurement:
    """All the turns of one case. Times are for the model alone unless they say `frame`."""

    case: Case
    turns: tuple[Turn, ...] = field(repr=False)

    @property
    def samples_ms(self) -> list[float]:
        return [sample for turn in self.turns for sample in turn.model_ms]

    @property
    def frame_samples_ms(self) -> list[float]:
        return [sample for turn in self.turns for sample in turn.frame_ms]

    @property
    def runs(self) -> int:
        return len(self.samples_ms) + sum(summary.runs for summary in self._summaries)

    @property
    def mean_ms(self) -> float:
        total = sum(summary.mean_ms * summary.runs for summary in self._summaries)
        return (total + sum(self.samples_ms)) / self.runs

    @property
    def p50_ms(self) -> float:
        return percentile(self.samples_ms or [each.median_ms for each in self._summaries], 50)

    @property
    def p90_ms(self) -> float:
        return percentile(self.samples_ms, 90)

    @property
    def p99_ms(self) -> float:
        return percentile(self.samples_ms, 99)

    @property
    def frame_p50_ms(self) -> float:
        return percentile(self.frame_samples_ms, 50)

    @property
    def frame_p90_ms(self) -> float:
        return percentile(self.frame_samples_ms, 90)

    @property
    def load_ms(self) -> float:
        """From the first turn, like `first_run_ms`: later ones find the system's caches warm."""
        return self.turns[0].load_ms

    @property
    def first_run_ms(self) -> float:
        return self.turns[0].first_run_ms

    @property
    def peak_memory_mb(self) -> float:
        peaks = (turn.peak_memory_bytes for turn in self.turns)
        return max(filter(None, peaks), default=math.nan) / 1e6

    @property
    def accelerator_used(self) -> str:
        return ", ".join(sorted({turn.accelerator_used for turn in self.turns}))

    @property
    def fell_back(self) -> bool:
        """An accelerator was asked for, and in at least one turn the CPU did all the work."""
        on_cpu = any(turn.accelerator_used == Accelerator.CPU for turn in self.turns)
        return on_cpu and self.case.accelerator != Accelerator.CPU

    @property
    def timeline_p90_ms(self) -> list[float]:
        """For each tenth of a turn's length, over all turns. Throttling makes it climb."""
        slices: list[list[float]] = [[] for _ in range(TIMELINE_SLICES)]
        for turn in self.turns:
            elapsed, length = 0.0, sum(turn.model_ms)
            for sample in turn.model_ms:
                slices[int(TIMELINE_SLICES * (elapsed + sample / 2) / length)].append(sample)
                elapsed += sample
        return [percentile(samples, 90) for samples in slices]

    @property
    def _summaries(self) -> list[Summary]:
        return [turn.summary for turn in self.turns if turn.summary]


def percentile(samples: Sequence[float], rank: float) -> float:
    return float(np.percentile(samples, rank)) if samples else math.nan
