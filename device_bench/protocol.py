"""The one way of measuring that every target follows."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from mobile_sod.errors import MobileSodError


class Platform(StrEnum):
    HOST = "host"
    ANDROID = "android"
    IOS = "ios"


class Accelerator(StrEnum):
    CPU = "cpu"
    GPU = "gpu"
    NPU = "npu"
    ALL = "all"


@dataclass(frozen=True)
class Case:
    """One row of the results."""

    path: Path
    accelerator: Accelerator = Accelerator.CPU

    def __str__(self) -> str:
        return f"{self.path} on {self.accelerator}"


@dataclass(frozen=True)
class Loop:
    """Runs back to back, until both limits are reached."""

    min_runs: int
    min_seconds: float

    def time(self, work: Callable[[], object]) -> tuple[float, ...]:
        samples: list[float] = []
        end = time.perf_counter() + self.min_seconds
        while len(samples) < self.min_runs or time.perf_counter() < end:
            samples.append(milliseconds(work))
        return tuple(samples)


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter_ns()
    work()
    return (time.perf_counter_ns() - start) / 1e6


@dataclass(frozen=True)
class Plan:
    """In each round every case takes one turn, so that drift in the machine touches all alike."""

    rounds: int
    warmup_runs: int
    model_only: Loop
    whole_frame: Loop
    cool_down_seconds: float = 0
    """The rest between one turn and the next."""
    timeout_seconds: float = 120
    """How far past its planned length a turn may go before it counts as hung."""
    threads: int = 1
    batch_size: int = 1

    @property
    def turn_seconds(self) -> float:
        """The least that a turn can take."""
        return self.model_only.min_seconds + self.whole_frame.min_seconds

    @property
    def deadline_seconds(self) -> float:
        return self.turn_seconds + self.timeout_seconds

    def changed(self, *, seconds: float | None = None, **settings: float | None) -> "Plan":
        """A copy with the settings that are not None. `seconds` is the model-only loop's."""
        plan = replace(self, **{key: value for key, value in settings.items() if value is not None})  # type: ignore[arg-type]
        if seconds is not None:
            plan = replace(plan, model_only=replace(plan.model_only, min_seconds=seconds))
        times = plan.model_only.min_seconds, plan.cool_down_seconds, plan.timeout_seconds
        if min(plan.rounds, plan.threads, plan.batch_size) < 1 or min(times) < 0:
            raise MobileSodError("Rounds, threads and batch size start at 1, and times at 0.")
        if not plan.deadline_seconds + plan.cool_down_seconds <= LONGEST_TURN_SECONDS:
            raise MobileSodError("A turn, with its timeout and cool-down, may take a day at most.")
        return plan


LONGEST_TURN_SECONDS = 24 * 3600
GLANCE = Plan(rounds=3, warmup_runs=2, model_only=Loop(4, 0.08), whole_frame=Loop(1, 0.02))
# Nine rounds are the fewest whose confidence interval can leave out a disturbed round.
QUICK = Plan(rounds=9, warmup_runs=3, model_only=Loop(10, 0.2), whole_frame=Loop(3, 0.05))
# MLPerf Mobile's rules.
SUSTAINED = Plan(
    rounds=1,
    warmup_runs=10,
    model_only=Loop(1024, 60),
    whole_frame=Loop(30, 1),
    cool_down_seconds=120,
    timeout_seconds=900,
)
