"""Precision-recall and F curves."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mobile_sod.evaluation.comparison import Evaluation, source_names
from mobile_sod.support.files import atomic

COLOURS, STYLES = 10, ("-", "--", ":", "-.")


def draw_curves(results: Sequence[Evaluation], target: Path) -> None:
    """One source's data sets share a row. Several sources share a row for each data set."""
    names = source_names(results)
    rows: dict[str, dict[str, Evaluation]] = {}
    for each in results:
        title, name = each.data, names[each.source]
        if len(names) == 1:
            title, name = name, title
        rows.setdefault(title, {})[name + " (has seen these pictures)" * each.has_seen] = each

    figure = Figure(figsize=(10, 4.2 * len(rows)), layout="constrained")
    panels = figure.subplots(len(rows), 2, squeeze=False)
    for (trade_off, by_threshold), (title, row) in zip(panels, rows.items(), strict=True):
        lines = []
        for place, tally in enumerate(each.tally for each in row.values()):
            look = {"color": f"C{place % COLOURS}", "linestyle": STYLES[place // COLOURS % 4]}
            trade_off.plot(tally.recall / tally.images, tally.precision / tally.images, **look)
            lines += by_threshold.plot(np.arange(255, -1, -1), tally.f / tally.images, **look)
        trade_off.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1))
        trade_off.set_title(title, loc="left", parse_math=False)
        by_threshold.set(xlabel="Threshold", ylabel="F-measure", xlim=(0, 255), ylim=(0, 1))
        # A name that begins with an underscore would be left out of the legend.
        legend = by_threshold.legend(lines, ["name"] * len(lines), loc="lower center")
        for label, name in zip(legend.get_texts(), row, strict=True):
            label.set(text=name, parse_math=False)
    with atomic(target) as draft:
        figure.savefig(draft, dpi=120)
