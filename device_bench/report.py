"""An outcome as JSON, and as the tables and notes that people read."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from device_bench.ratios import Ratio, time_ratio
from device_bench.results import TIMELINE_SLICES, Measurement
from device_bench.rounds import Outcome
from mobile_sod.data.names import distinct_names
from mobile_sod.support.files import write_report

FIGURES = (
    *("p50_ms", "p90_ms", "p99_ms", "mean_ms", "runs", "frame_p50_ms", "frame_p90_ms"),
    *("load_ms", "first_run_ms", "peak_memory_mb", "timeline_p90_ms"),
    *("accelerator_used", "fell_back", "samples_ms", "frame_samples_ms"),
)
COLUMNS = {
    "p50": "p50_ms",
    "p90": "p90_ms",
    "p99": "p99_ms",
    "Mean": "mean_ms",
    "Frame p50": "frame_p50_ms",
    "Load": "load_ms",
    "First run": "first_run_ms",
    "Peak MB": "peak_memory_mb",
}
Table = tuple[list[str], list[list[str]]]


def write_json(target: Path, outcome: Outcome, **more: Any) -> None:
    context = {"device": asdict(outcome.device), "plan": asdict(outcome.plan), **more}
    entries = [_entry(each, outcome) for each in outcome.measurements]
    write_report(target, _nan_as_null(entries), errors=outcome.errors, **_nan_as_null(context))


def _entry(measurement: Measurement, outcome: Outcome) -> dict[str, Any]:
    first = measurement.turns[0]
    ratio = _against_first(measurement, outcome)
    per_round = ("typical_ms", "load_ms", "accelerator_used", "note")
    heat = ("thermal_before", "thermal_after", "battery_celsius")
    return {
        "file": str(measurement.case.path),
        "accelerator_asked": measurement.case.accelerator,
        "runtime": first.runtime,
        "threads": first.threads,
        "cpu_features": first.cpu_features,
        "ratio_to_first": ratio and asdict(ratio),
        "parity": first.agreement and asdict(first.agreement) | {"failures": first.parity_failures},
        **{name: getattr(measurement, name) for name in FIGURES},
        "rounds": [
            {name: getattr(turn, name) for name in per_round + heat} | {"runs": len(turn.model_ms)}
            for turn in measurement.turns
        ],
    }


def _nan_as_null(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _nan_as_null(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_nan_as_null(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _against_first(measurement: Measurement, outcome: Outcome) -> Ratio | None:
    first = outcome.measurements[0]
    return None if measurement is first else time_ratio(measurement, first)


def summary_table(outcome: Outcome) -> Table:
    """Without the columns that the target left empty."""
    has_samples = any(each.samples_ms for each in outcome.measurements)
    rows = [
        {
            "File": name,
            "On": each.accelerator_used + (f" (not {each.case.accelerator})" * each.fell_back),
            **{heading: _number(getattr(each, key)) for heading, key in COLUMNS.items()},
            "Mask IoU": f"{same.mean_iou:.4f}" if (same := each.turns[0].agreement) else "",
            "Time against first (95%)": str(_against_first(each, outcome) or ""),
        }
        | ({"Mean": ""} if has_samples else {})
        for name, each in _named(outcome)
    ]
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    return headings, [[row[heading] for heading in headings] for row in rows]


def timeline_table(outcome: Outcome) -> Table:
    shares = (f"{100 * (part + 1) // TIMELINE_SLICES}%" for part in range(TIMELINE_SLICES))
    rows = []
    for name, each in _named(outcome):
        timeline = each.timeline_p90_ms
        slowdown = f"{_number(timeline[-1] / timeline[0])}x"
        rows.append([name, each.case.accelerator, *map(_number, timeline), slowdown])
    return ["p90 up to", "Asked", *shares, "End against start"], rows


def notes(outcome: Outcome) -> Iterator[str]:
    plan = outcome.plan
    turns = [turn for each in outcome.measurements for turn in each.turns]
    runtimes = ", ".join(dict.fromkeys(turn.runtime for turn in turns))
    batch = f" for a batch of {plan.batch_size}" if plan.batch_size > 1 else ""
    yield f"Times are in ms{batch}, on {outcome.device}."
    features = " ".join(turns[0].cpu_features) or "unknown"
    threads = ", ".join(
        dict.fromkeys(str(turn.threads or "the runtime's choice") for turn in turns)
    )
    yield f"{runtimes}. Threads: {threads}. CPU features: {features}."
    if degrees := [turn.battery_celsius for turn in turns if turn.battery_celsius is not None]:
        yield f"Battery temperature: {min(degrees)} to {max(degrees)} C."
    if states := [
        state for turn in turns for state in (turn.thermal_before, turn.thermal_after) if state
    ]:
        yield f"Thermal states seen: {', '.join(dict.fromkeys(states))}."
    for name, each in _named(outcome):
        asked = each.case.accelerator
        if plan.batch_size > 1:
            rate = 1000 * plan.batch_size / each.mean_ms
            yield f"{name} on {asked}: {rate:.1f} pictures a second."
        if each.fell_back:
            yield f"{name} fell back from {asked} to the CPU."
        if each.accelerator_used == "unknown":
            yield f"{name} was asked to run on {asked}, and the runtime does not say if it did."
        for note in dict.fromkeys(turn.note for turn in each.turns if turn.note):
            yield f"{name} on {asked}: {note}"
        if len(each.turns) < plan.rounds:
            yield f"{name} on {asked} finished {len(each.turns)} of {plan.rounds} rounds."


def _named(outcome: Outcome) -> list[tuple[str, Measurement]]:
    paths = list(dict.fromkeys(each.case.path for each in outcome.measurements))
    names = dict(zip(paths, distinct_names(paths), strict=True))
    return [(names[each.case.path], each) for each in outcome.measurements]


def _number(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"
