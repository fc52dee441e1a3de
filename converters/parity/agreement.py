"""How closely two sets of masks agree, and how close is close enough."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from mobile_sod.contract import Precision
from mobile_sod.runtimes.runner import Mask

SURE_BY = 0.15
BEST_PSNR = 100.0
"""Stands for identical masks, because JSON has no infinity."""


@dataclass(frozen=True)
class Thresholds:
    sure_iou: float
    mean_error: float
    centroid_shift: float


THRESHOLDS = {
    Precision.FLOAT: Thresholds(sure_iou=0.998, mean_error=0.002, centroid_shift=0.002),
    Precision.INT8: Thresholds(sure_iou=0.97, mean_error=0.015, centroid_shift=0.015),
}


@dataclass(frozen=True)
class Difference:
    """Between two masks of one picture. They are raw probabilities, never stretched."""

    iou: float
    sure_iou: float
    """Leaving out where the reference hovers near 0.5, so that any rounding may flip it."""
    max_error: float
    mean_error: float
    squared_error: float
    centroid_shift: float
    """As a share of the mask's side."""
    lost_all_contrast: bool

    @classmethod
    def between(cls, reference: Mask, candidate: Mask) -> "Difference":
        # A value that is not finite counts as the worst possible answer.
        candidate = np.where(np.isfinite(candidate), candidate, reference < 0.5)
        error = np.abs(reference - candidate)
        expected, found = reference >= 0.5, candidate >= 0.5
        sure = np.abs(reference - 0.5) >= SURE_BY
        anything = (expected | found).any()
        shift = math.dist(_centroid(reference), _centroid(candidate)) if anything else 0.0
        return cls(
            iou=_iou(expected, found),
            sure_iou=_iou(expected & sure, found & sure),
            max_error=float(error.max()),
            mean_error=float(error.mean()),
            squared_error=float(np.square(error).mean()),
            centroid_shift=shift,
            lost_all_contrast=bool(np.ptp(candidate) == 0 and np.ptp(reference) > 2 / 255),
        )


def _iou(one: NDArray[np.bool_], other: NDArray[np.bool_]) -> float:
    union = np.count_nonzero(one | other)
    return float(np.count_nonzero(one & other) / union) if union else 1.0


def _centroid(mask: Mask) -> list[float]:
    profiles = (mask.sum(axis, dtype=np.float64) + 1e-9 for axis in (0, 1))
    return [float(np.average(np.linspace(0, 1, len(each)), weights=each)) for each in profiles]


@dataclass(frozen=True)
class Agreement:
    images: int
    mean_iou: float
    worst_iou: float
    sure_iou: float
    max_error: float
    mean_error: float
    psnr: float
    centroid_shift: float
    constant: bool
    """Every mask is one flat value, where the reference's are not."""

    @classmethod
    def over(cls, differences: Sequence[Difference]) -> "Agreement":
        squared_error = fmean(each.squared_error for each in differences)
        return cls(
            images=len(differences),
            mean_iou=fmean(each.iou for each in differences),
            worst_iou=min(each.iou for each in differences),
            sure_iou=fmean(each.sure_iou for each in differences),
            max_error=max(each.max_error for each in differences),
            mean_error=fmean(each.mean_error for each in differences),
            psnr=-10 * math.log10(max(squared_error, 10 ** (-BEST_PSNR / 10))),
            centroid_shift=fmean(each.centroid_shift for each in differences),
            constant=all(each.lost_all_contrast for each in differences),
        )

    def failures(self, precision: str) -> list[str]:
        """Empty if a file of this precision passes."""
        limit = THRESHOLDS[Precision(precision)]
        reasons = ["its output is constant"] if self.constant else []
        if self.sure_iou < limit.sure_iou:
            reasons.append(f"IoU on sure pixels {self.sure_iou:.4f} is below {limit.sure_iou}")
        if self.mean_error > limit.mean_error:
            reasons.append(f"mean error {self.mean_error:.4f} is above {limit.mean_error}")
        if self.centroid_shift > limit.centroid_shift:
            reasons.append(
                f"centroids move by {self.centroid_shift:.4f}, above {limit.centroid_shift}"
            )
        return reasons


def compare_masks(reference: Sequence[Mask], candidate: Sequence[Mask]) -> Agreement:
    pairs = zip(reference, candidate, strict=True)
    return Agreement.over([Difference.between(*pair) for pair in pairs])
