"""Pixels of any type and range as bytes. The type does not tell where white is: a camera's 12 bits
are saved in 16, wide integers often hold bytes, and floats run to 1 or to 255."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mobile_sod.errors import MobileSodError

WHITES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16))
OVERSHOOT = 0.1
"""Resampling takes floats this share beyond black and white."""
HIGHLIGHTS = 16
"""Floats up to this run from 0 to 1, with highlights above."""


def to_bytes(values: NDArray[Any], name: object) -> NDArray[np.uint8]:
    """(height, width), or with channels last. The second of two or the fourth is alpha."""
    if values.dtype == np.uint8:
        return values
    if values.shape[2:] in ((2,), (4,)):
        return np.dstack([to_bytes(values[..., :-1], name), to_bytes(values[..., -1], name)])
    if values.dtype.kind not in "buif" or not (white := _white(values)):
        raise MobileSodError(
            f"{name} holds {values.dtype} values that are not pixels. "
            "Give integers of 8 to 16 bits, or floats from 0 to 1."
        )
    scaled = np.multiply(values, 255 / white, dtype=np.float32)
    return np.asarray(np.rint(scaled, out=scaled).clip(0, 255, out=scaled), np.uint8)


def _white(values: NDArray[Any]) -> int | None:
    low, peak = float(values.min()), float(values.max())
    slack = OVERSHOOT if values.dtype.kind == "f" else 0
    if values.dtype.kind in "bf" and peak <= HIGHLIGHTS:
        white: int | None = 1
    elif not slack and 255 < peak <= WHITES[-2] and not (values % 257).any():
        white = WHITES[-1]  # A dark picture, widened from bytes.
    else:
        white = next((each for each in WHITES if peak <= each * (1 + slack)), None)
    return white if white and low >= -slack * white else None
