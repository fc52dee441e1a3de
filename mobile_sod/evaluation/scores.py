"""The field's measures, through pysodmetrics."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import py_sod_metrics as metrics
from numpy.typing import NDArray
from PIL import Image

BETA_SQUARED = 0.3
Curve = NDArray[np.float64]
"""One value for each threshold, from 255 down to 0."""


@dataclass(frozen=True)
class Scores:
    images: int
    s_measure: float
    max_f: float
    """The peak of the mean F curve, on stretched maps."""
    max_f_pooled: float
    """The peak F of the mean precision and recall, on the maps as they are."""
    weighted_f: float
    max_e: float
    mae: float


HEADINGS = {
    "s_measure": "S",
    "max_f": "Max F",
    "max_f_pooled": "Pooled max F",
    "weighted_f": "Weighted F",
    "max_e": "Max E",
    "mae": "MAE",
}


@dataclass(frozen=True)
class Tally:
    """Sums over pictures. Adding tallies keeps memory flat however many there are."""

    images: int
    s_measure: float
    weighted_f: float
    mae: float
    f: Curve
    e: Curve
    precision: Curve
    recall: Curve

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            *(getattr(self, each.name) + getattr(other, each.name) for each in fields(self))
        )

    def scores(self) -> Scores:
        weighted_sum = BETA_SQUARED * self.precision + self.recall
        pooled = (1 + BETA_SQUARED) * self.precision * self.recall / np.maximum(weighted_sum, 1e-12)
        sums = self.s_measure, self.f.max(), pooled.max(), self.weighted_f, self.e.max(), self.mae
        return Scores(self.images, *(float(each / self.images) for each in sums))


def add_tallies(total: Tally | None, more: Tally | None) -> Tally | None:
    return total + more if total and more else total or more


class _Structure(metrics.Smeasure):
    def ssim(self, pred: Any, gt: Any) -> float:
        # An object on the last row or column leaves an empty quadrant. It weighs 0, but is NaN.
        return float(super().ssim(pred, gt)) if pred.size else 0.0


def s_measure(saliency: NDArray[np.uint8], mask: NDArray[np.bool_]) -> float:
    return float(_Structure().cal_sm(_stretched(saliency), mask))


def _stretched(saliency: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Published scores are of maps stretched over 0..1, so ours are too."""
    return np.asarray(metrics.utils.prepare_data(saliency, saliency)[0])


def without_void(saliency: NDArray[np.uint8], void: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """With its darkest level where the label is void, so that nothing there is right or wrong."""
    return np.where(void, saliency.min(where=~void, initial=255), saliency)


def score_picture(
    saliency: NDArray[np.uint8], mask: NDArray[np.bool_], void: NDArray[np.bool_] | None = None
) -> Tally:
    """A map of another size than its mask is resized to it."""
    if saliency.shape != mask.shape:
        size = mask.shape[1], mask.shape[0]
        saliency = np.asarray(Image.fromarray(saliency).resize(size, Image.Resampling.BILINEAR))
    known = 1.0
    if void is not None and not void.all():
        saliency, known = without_void(saliency, void), 1 - void.mean()
    stretched = _stretched(saliency)
    weighted, enhanced, error = metrics.WeightedFmeasure(), metrics.Emeasure(), metrics.MAE()
    f = metrics.FmeasureHandler(with_dynamic=True, with_adaptive=False, beta=BETA_SQUARED)
    precision = metrics.PrecisionHandler(with_dynamic=True, with_adaptive=False)
    recall = metrics.RecallHandler(with_dynamic=True, with_adaptive=False)
    for measure in (weighted, enhanced, error, metrics.FmeasureV2({"f": f})):
        measure.step(stretched, mask, normalize=False)
    pooled = metrics.FmeasureV2({"precision": precision, "recall": recall})
    pooled.step(saliency / 255, mask, normalize=False)
    return Tally(
        images=1,
        s_measure=s_measure(saliency, mask),
        weighted_f=weighted.weighted_fms[0],
        mae=min(1, error.maes[0] / known),
        f=f.dynamic_results[0],
        # E divides by one less than the number of pixels, so tiny pictures would pass 1.
        e=np.minimum(enhanced.changeable_ems[0], 1),
        precision=precision.dynamic_results[0],
        recall=recall.dynamic_results[0],
    )
