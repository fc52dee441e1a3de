"""Maps of one value a pixel: as the bytes that mask files hold, and at another size."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Value = TypeVar("Value", bound=np.generic)


def to_grey_levels(probability: NDArray[np.float32]) -> NDArray[np.uint8]:
    return np.rint(np.nan_to_num(probability).clip(0, 1) * 255).astype(np.uint8)


def resized(plane: NDArray[Value], size: tuple[int, int]) -> NDArray[Value]:
    """Bilinearly, to (width, height)."""
    return np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.BILINEAR))
