"""Interleaving cases on any target, and keeping what finished when something goes wrong."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from device_bench.protocol import Case, Plan
from device_bench.results import Device, Measurement, Turn
from mobile_sod.errors import MobileSodError
from mobile_sod.support.progress import Progress

INTERRUPTED = "The benchmark was interrupted."


class DeviceLostError(MobileSodError):
    """No further case can run. Any other error ends only its own case."""


def hung(case: Case, seconds: float) -> MobileSodError:
    return MobileSodError(
        f"{case} hung: it gave no result in {seconds:.0f} s. If it is only slow, raise --timeout."
    )


@dataclass(frozen=True)
class Outcome:
    device: Device
    plan: Plan
    measurements: list[Measurement]
    """In the order asked for, without the cases that finished no turn."""
    errors: list[str]

    def require_success(self) -> None:
        if self.errors:
            raise MobileSodError(" ".join(self.errors))


def run_rounds(
    device: Device,
    cases: Sequence[Case],
    take_turn: Callable[[int], Turn],
    plan: Plan,
    progress: Progress,
) -> Outcome:
    """`take_turn` is given the index of a case."""
    indices = list(range(len(cases)))
    # There and back again, so that a steady drift favours neither end of the list.
    order = [index for lap in range(plan.rounds) for index in indices[:: -1 if lap % 2 else 1]]
    turns: list[list[Turn]] = [[] for _ in cases]
    failed: set[int] = set()
    errors: list[str] = []
    try:
        for done, index in enumerate(order):
            if index in failed:
                continue
            progress("Measuring", done, len(order), cases[index].path.name)
            if any(turns):
                time.sleep(plan.cool_down_seconds)
            try:
                turns[index].append(take_turn(index))
            except DeviceLostError:
                raise
            except MobileSodError as error:
                failed.add(index)
                errors.append(str(error))
    except DeviceLostError as error:
        errors.append(str(error))
    except KeyboardInterrupt:
        errors.append(INTERRUPTED)

    measurements = [
        Measurement(case, tuple(taken)) for case, taken in zip(cases, turns, strict=True) if taken
    ]
    errors += [
        f"{each.case} gives other masks than on this computer: {'; '.join(failures)}."
        for each in measurements
        if (failures := each.turns[0].parity_failures)
    ]
    return Outcome(device, plan, measurements, errors)
