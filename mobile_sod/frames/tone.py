"""From HDR video's colours to an ordinary screen's, by the curves of ITU-R BT.2100.

FFmpeg's scaler can do this too, but it takes seconds to start, and clips all that is brighter
than paper, which in a phone's clip is the whole sky.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import ImageFilter

PQ, HLG = 16, 18
"""Their numbers among the transfer characteristics of ITU-T H.273."""
PAPER_NITS = 203
KNEE = 0.6
"""Of paper's brightness. Below it light is kept as it is, and above it eased towards white."""
TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
LUMINANCE = np.array([0.2627, 0.6780, 0.0593])
STEPS = 52


@cache
def tone_map(transfer: int) -> ImageFilter.Color3DLUT | None:
    """From BT.2020 RGB with this transfer to BT.709. None if that is no HDR."""
    if transfer not in (PQ, HLG):
        return None
    signal = np.indices((STEPS,) * 3)[::-1].reshape(3, -1).T / (STEPS - 1)
    nits = _pq_nits(signal) if transfer == PQ else _hlg_nits(signal)
    light = (nits / PAPER_NITS @ TO_BT709.T).clip(1e-9)
    # Each channel alone. Going by the brightest puts a crease in the table, which bands a grey sky.
    over = (light - KNEE).clip(0)
    light += (1 - KNEE) * over / (over + 1 - KNEE) - over
    return ImageFilter.Color3DLUT(STEPS, (light ** (1 / 2.4)).astype(np.float32))


def _pq_nits(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    root = signal ** (1 / 78.84375)
    share = (root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)
    return np.asarray(10_000 * share ** (1 / 0.1593017578125))


def _hlg_nits(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    """On the reference screen, of 1,000 nits."""
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, bright)
    return np.asarray(1000 * (scene @ LUMINANCE)[:, None] ** 0.2 * scene)
