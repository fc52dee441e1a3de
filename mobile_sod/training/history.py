"""The training curve, as a picture and as numbers."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from matplotlib.figure import Figure

from mobile_sod.support.files import atomic, write_report
from mobile_sod.training.state import Record


def write_curve(records: Sequence[Record], folder: Path) -> None:
    write_report(folder / "curve.json", map(asdict, records))
    epochs = [record.epoch for record in records]
    names = list(records[0].scores)
    figure = Figure(figsize=(10 if names else 5, 4), layout="constrained")
    panels = figure.subplots(1, 2 if names else 1, squeeze=False)[0]
    panels[0].plot(epochs, [record.loss for record in records], marker=".")
    panels[0].set(xlabel="Epoch", title="Training loss")
    if names:
        scores = [[record.scores[name]["s_measure"] for name in names] for record in records]
        lines = panels[1].plot(epochs, scores, marker=".")
        panels[1].set(xlabel="Epoch", title="Validation S-measure")
        for label in panels[1].legend(lines, names).get_texts():
            label.set_parse_math(False)
    with atomic(folder / "curve.png") as draft:
        figure.savefig(draft, dpi=120)
