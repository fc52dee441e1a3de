"""report.html: one page that needs nothing beside it."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure
from PIL import Image

from converters.parity.check import Comparison
from converters.report.summary import HEADINGS, Conversion, Converted
from mobile_sod.frames.levels import to_grey_levels
from mobile_sod.support.files import atomic

THUMBNAIL = (160, 160)
DIFFERENCE_GAIN = 4


def write_page(conversion: Conversion, target: Path) -> None:
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("page.html").render(
        conversion=conversion,
        headings=HEADINGS,
        charts=_charts(conversion.files),
        thumbnails=_thumbnails,
        gain=DIFFERENCE_GAIN,
    )
    with atomic(target) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def _charts(files: Sequence[Converted]) -> str | None:
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    trade_off, spread = figure.subplots(1, 2)
    for each in files:
        verdict, timing = each.verdict, each.timing
        if timing and verdict.agreement:
            accuracy = verdict.scores.s_measure if verdict.scores else verdict.agreement.sure_iou
            trade_off.plot(timing.p50_ms, accuracy, "o", label=verdict.file.name)
            trade_off.set_ylabel("S-measure" if verdict.scores else "Sure IoU with the float model")
            spread.ecdf(timing.samples_ms)
    if not trade_off.lines:
        return None
    trade_off.set(title="Accuracy against latency", xlabel="Median on this host, ms")
    spread.set(title="Latency distribution", xlabel="ms", ylabel="Share of runs at least this fast")
    # Left to itself, the axis would make a difference of 0.0001 fill the chart.
    low, high = trade_off.get_ylim()
    trade_off.set_ylim(low - 0.01, high + 0.01)
    for panel in (trade_off, spread):
        panel.set_xlim(0, panel.get_xlim()[1] * 1.05)
        panel.ticklabel_format(useOffset=False)
        panel.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg")
    return _data_address("image/svg+xml", drawing)


def _thumbnails(comparison: Comparison) -> dict[str, str]:
    difference = np.abs(comparison.reference - comparison.candidate) * DIFFERENCE_GAIN
    pictures = {
        "Photo": comparison.image,
        "Depth": comparison.depth,
        "Float mask": to_grey_levels(comparison.reference),
        "Exported mask": to_grey_levels(comparison.candidate),
        "Difference": to_grey_levels(difference),
    }
    addresses = {}
    for caption, pixels in pictures.items():
        encoded = io.BytesIO()
        Image.fromarray(pixels).resize(THUMBNAIL, Image.Resampling.BILINEAR).save(
            encoded, "JPEG", quality=88
        )
        addresses[caption] = _data_address("image/jpeg", encoded)
    return addresses


def _data_address(kind: str, content: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(content.getvalue()).decode()}"
