"""Precision-recall and F curves."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mobile_sod.evaluation.scores import Tally
from mobile_sod.support.files import atomic


def draw_curves(tallies: Mapping[str, Tally], target: Path) -> None:
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    trade_off, by_threshold = figure.subplots(1, 2)
    lines = []
    for tally in tallies.values():
        trade_off.plot(tally.recall / tally.images, tally.precision / tally.images)
        lines += by_threshold.plot(np.arange(255, -1, -1), tally.f / tally.images)
    trade_off.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1))
    by_threshold.set(xlabel="Threshold", ylabel="F-measure", xlim=(0, 255), ylim=(0, 1))
    for label in by_threshold.legend(lines, list(tallies), loc="lower center").get_texts():
        label.set_parse_math(False)
    with atomic(target) as draft:
        figure.savefig(draft, dpi=120)
