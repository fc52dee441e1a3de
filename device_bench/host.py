"""Measuring on this computer. Each file has a process of its own, and one runs at a time."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from device_bench.machine import this_machine
from device_bench.protocol import GLANCE, Accelerator, Case, Plan
from device_bench.results import Measurement, Turn
from device_bench.rounds import Outcome, hung, run_rounds
from mobile_sod.errors import MobileSodError
from mobile_sod.support.progress import Progress, silent
from mobile_sod.weights import CHECKPOINT_SUFFIX

START_TIMEOUT_SECONDS = 600


def measure_files(
    paths: Sequence[Path], plan: Plan = GLANCE, progress: Progress = silent
) -> list[Measurement]:
    """On the CPU, in the order of `paths`. Raises unless every file could be measured."""
    outcome = measure([Case(path) for path in paths], plan, progress)
    outcome.require_success()
    return outcome.measurements


def measure(cases: Sequence[Case], plan: Plan, progress: Progress = silent) -> Outcome:
    for case in cases:
        _require_runnable(case, plan)
    with ExitStack() as stack:
        workers = []
        for case in cases:
            workers.append(Worker(case, plan))
            stack.callback(workers[-1].close)
        # They import their runtimes side by side, and must all be idle before any is timed.
        for done, worker in enumerate(workers):
            progress("Starting", done, len(workers))
            worker.read(START_TIMEOUT_SECONDS)
        return run_rounds(
            this_machine(), cases, lambda index: workers[index].take_turn(), plan, progress
        )


def _require_runnable(case: Case, plan: Plan) -> None:
    is_checkpoint = case.path.suffix.lower() == CHECKPOINT_SUFFIX
    if plan.batch_size > 1 and not is_checkpoint:
        raise MobileSodError(
            f"{case.path} takes one picture at a time. --batch-size is for checkpoints."
        )
    on_cuda = is_checkpoint and case.accelerator == Accelerator.GPU
    if case.accelerator != Accelerator.CPU and not on_cuda:
        raise MobileSodError(
            f"This computer cannot run {case}: exported files run on its CPU, and checkpoints "
            "on its CPU or CUDA GPU. For a phone's accelerators, add --on android or --on ios."
        )


class Worker:
    def __init__(self, case: Case, plan: Plan) -> None:
        self.case, self.plan = case, plan
        arguments = [str(case.path), case.accelerator, json.dumps(asdict(plan))]
        # It imports from where this process does, and not from the user's current folder (-P).
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "device_bench.worker", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )

    def take_turn(self) -> Turn:
        assert self.process.stdin
        with suppress(BrokenPipeError):  # It has died, which reading reports.
            os.write(self.process.stdin.fileno(), b"\n")
        return Turn(**self.read(self.plan.deadline_seconds))

    def read(self, timeout: float) -> dict[str, Any]:
        assert self.process.stdout
        watchdog = threading.Timer(timeout, self.process.kill)
        watchdog.start()
        try:
            line = self.process.stdout.readline()
            if not line.endswith(b"\n"):
                raise self._stopped(timeout if watchdog.finished.wait(0.1) else None)
        finally:
            watchdog.cancel()
        answer: dict[str, Any] = json.loads(line)
        if "error" in answer:
            raise MobileSodError(answer["error"])
        return answer

    def _stopped(self, timeout: float | None) -> MobileSodError:
        if timeout:
            return hung(self.case, timeout)
        return MobileSodError(
            f"The runtime crashed with {self.case} (exit status {self.process.wait()}). "
            "--verbose shows its log."
        )

    def close(self) -> None:
        with self.process:
            self.process.kill()
