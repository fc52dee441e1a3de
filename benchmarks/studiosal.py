"""StudioSal's card: its ready file through `predict`, its other files, and its time.

DATA also holds the sets that `python -m staging` writes.
"""

from collections.abc import Iterator
from functools import partial, reduce
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

import mobile_sod
from benchmarks import baseline, latency
from benchmarks.accuracy import title
from benchmarks.figures import Table
from benchmarks.mask_measures import boundary_f
from benchmarks.materials import Materials
from device_bench.ratios import time_ratio
from mobile_sod.contract import Format, Precision
from mobile_sod.data.datasets import Sample, find_samples
from mobile_sod.data.masks import read_mask
from mobile_sod.errors import MobileSodError
from mobile_sod.evaluation.scores import Tally, add_tallies, score_picture
from mobile_sod.frames.levels import to_grey_levels
from mobile_sod.inference.predictor import Predictor
from mobile_sod.support.parallel import map_in_order
from mobile_sod.support.progress import silent

MODEL, READY = "studiosal", "studiosal-int8"
SETS = (
    *((name, False) for name in ("DUTS-TE", "ECSSD", "selfies-val")),
    *(
        (name, each)
        for name in ("nlpr-val", "rgbd-sample", "nju2k-sample")
        for each in (True, False)
    ),
)
PORTRAITS = (
    ("selfies-val", False),
    *((f"portraits-{kind}-val", False) for kind in ("close", "cut", "dim", "dark")),
    ("portraits-dark-val", True),
)


class Judged(NamedTuple):
    tally: Tally
    boundary_f: float
    iou: float


def judge(predictor: Predictor, use_depth: bool, sample: Sample) -> Judged:
    assert sample.mask
    mask = predictor.predict(sample.photo, sample.depth, use_depth=use_depth)
    found, truth = mask > 0.5, read_mask(sample.mask)
    iou = float((found & truth).sum() / max((found | truth).sum(), 1))
    return Judged(score_picture(to_grey_levels(mask), truth), boundary_f(found, truth), iou)


def judge_all(model: str, data: Path, use_depth: bool) -> list[Judged]:
    judged = []
    for each in map_in_order(partial(judge, mobile_sod.load(model), use_depth), find_samples(data)):
        if isinstance(each, MobileSodError):
            raise each
        judged.append(each)
    return judged


def scores(data: Path) -> Table:
    rows = []
    for name, use_depth in SETS:
        tallies, outlines, ious = zip(*judge_all(READY, data / name, use_depth), strict=True)
        total = reduce(add_tallies, tallies).scores()
        figures = total.s_measure, total.max_f_pooled, total.mae, fmean(outlines), fmean(ious)
        rows.append([title(name, use_depth), str(len(ious)), *(f"{x:.4f}" for x in figures)])
    return Table(MODEL, ["Data", "Pictures", "S", "Pooled max F", "MAE", "Boundary F", "IoU"], rows)


def portraits(data: Path) -> Table:
    def cell(model: str, name: str, use_depth: bool) -> str:
        ious = np.array([each.iou for each in judge_all(model, data / name, use_depth)])
        return f"{ious.mean():.3f} ({np.mean(ious < 0.9):.0%})"

    def found_in_blanks(model: str) -> str:
        predictor, blanks = mobile_sod.load(model), find_samples(data / "blanks-val")
        return f"{sum(bool(predictor.subjects(each.photo)) for each in blanks)} of {len(blanks)}"

    models = "pocketsal-int8", READY
    rows = [[title(*each), *(cell(model, *each) for model in models)] for each in PORTRAITS]
    rows.append(["blanks-val: pictures given a subject", *map(found_in_blanks, models)])
    return Table("portraits", ["Mean IoU (share under 0.9)", "PocketSal", "StudioSal"], rows)


def files(materials: Materials) -> Table:
    folder, report = materials.converted(MODEL), materials.report(MODEL)
    yardstick = latency.Build(latency.YARDSTICK, latency.LITERT_FLOAT, stock=True)
    stock = baseline.checkpoint_to_time(latency.YARDSTICK)
    paths = latency.our_paths({MODEL: folder})
    paths[yardstick] = baseline.stock_files(stock, Format.LITERT, latency.STOCK_FOLDER)[
        Precision.FLOAT
    ]
    race = latency.race(paths, 3, silent)
    race.outcome.require_success()
    measured = race.measured
    times = {paths[each].name: time_ratio(measured[each], measured[yardstick]) for each in measured}
    rows = [
        [
            f"`{entry['file']}`" + ", emulated" * entry["emulated"],
            f"{entry['size_bytes'] / 1e6:.1f} MB",
            f"{entry['mean_iou']:.4f}",
            f"{entry['score_changes']['s_measure']:+z.4f}",
            f"{times[entry['file']].value:.1f}x" if entry["file"] in times else "",
        ]
        for entry in report
    ]
    headings = ["File", "Size", "Mean mask IoU", "Change in S", "Time over stock float MobileSal's"]
    return Table("studiosal-files", headings, rows)


def tables(materials: Materials) -> Iterator[Table]:
    yield from (scores(materials.data), portraits(materials.data))
    yield files(materials)
