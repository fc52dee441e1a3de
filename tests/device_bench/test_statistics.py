import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device_bench.protocol import QUICK, SUSTAINED, Case, Loop
from device_bench.ratios import time_ratio
from device_bench.results import Device, Measurement, Turn
from device_bench.rounds import run_rounds
from mobile_sod.support.progress import silent

CASE = Case(Path("model.tflite"))
times = st.lists(st.floats(0.01, 1000), min_size=1, max_size=30)


def turn(samples):
    return Turn("Runtime", "cpu", 1, (), 1, 1, list(samples))


def measured(*rounds):
    return Measurement(CASE, tuple(map(turn, rounds)))


@given(times, st.floats(0.1, 10))
def test_drift_that_both_cases_share_cancels(drift, factor):
    slow, fast = (measured(*([scale * each] for each in drift)) for scale in (factor, 1))
    ratio = time_ratio(slow, fast)
    assert ratio.value == pytest.approx(factor)
    expected = factor if len(drift) >= 6 else math.nan
    assert [ratio.low, ratio.high] == pytest.approx([expected] * 2, nan_ok=True)


@pytest.mark.parametrize("rounds", [6, 9, 25])
def test_the_interval_holds_the_true_ratio_95_times_in_100(rounds):
    random, hits = np.random.default_rng(0), 0
    for _ in range(400):
        slow, fast = random.lognormal(0, 0.2, (2, rounds, 1))
        ratio = time_ratio(measured(*3 * slow), measured(*fast))
        hits += ratio.low <= 3 <= ratio.high
    assert 0.93 < hits / 400 < 0.99


def test_one_disturbed_round_in_nine_does_not_widen_the_interval():
    ratio = time_ratio(measured([50], *[[2]] * 8), measured(*[[1]] * 9))
    assert str(ratio) == "2.00x (2.00 to 2.00)"


def test_the_timeline_is_cut_by_time_and_not_by_runs():
    throttled = measured([1] * 300 + [2] * 350)
    assert throttled.timeline_p90_ms == [1] * 3 + [2] * 7


@given(st.integers(1, 50))
def test_a_loop_times_every_run(runs):
    calls = []
    assert len(Loop(runs, 0).time(lambda: calls.append(1))) == len(calls) == runs


def test_a_loop_goes_on_until_its_time_is_up(monkeypatch):
    calls = []
    monkeypatch.setattr("time.perf_counter", lambda: len(calls))
    assert len(Loop(2, 7).time(lambda: calls.append(1))) == 7


def test_sustained_turns_have_a_rest_between_them(monkeypatch):
    events = []
    monkeypatch.setattr("time.sleep", events.append)

    def take_turn(index):
        events.append("turn")
        return turn([1])

    run_rounds(Device("", ""), [CASE, CASE], take_turn, SUSTAINED, silent)
    assert events == ["turn", SUSTAINED.cool_down_seconds, "turn"]


def test_an_interruption_keeps_what_finished():
    def take_turn(index):
        if index:
            raise KeyboardInterrupt
        return turn([1])

    outcome = run_rounds(Device("", ""), [CASE, CASE], take_turn, QUICK, silent)
    assert [each.samples_ms for each in outcome.measurements] == [[1]]
    assert "interrupted" in outcome.errors[0]
