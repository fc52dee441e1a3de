"""Knowing a picture again after it has been renamed, resized or compressed."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from mobile_sod.frames.decoding import opened
from mobile_sod.frames.photo import load_photo

SIDE, BITS = 32, 128
MOST_DIFFERENT_BITS = 10
"""Resized copies differ in up to 6, and other photos seldom in under 26."""

_STEPS = np.arange(SIDE)
_COSINES = np.cos(np.pi * np.outer(_STEPS, _STEPS + 0.5) / SIDE)
_LOWEST = np.argsort(np.hypot(*np.indices((SIDE, SIDE))).ravel(), kind="stable")[1 : BITS + 1]


def fingerprint(photo: Image.Image) -> bytes:
    """The signs of its lowest frequencies, about their median. The photo cannot be recovered."""
    grey = np.asarray(photo.convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    strengths = (_COSINES @ grey @ _COSINES.T).ravel()[_LOWEST]
    return np.packbits(strengths > np.median(strengths)).tobytes()


def fingerprint_file(path: Path) -> bytes:
    with opened(path, path) as picture:
        picture.draft("RGB", (4 * SIDE, 4 * SIDE))
        return fingerprint(load_photo(picture).pixels)


class Fingerprints:
    def __init__(self, each: Iterable[bytes] = ()) -> None:
        self._all = sorted(set(each))
        self._halves = np.frombuffer(b"".join(self._all), np.uint64).reshape(-1, 2).T.copy()

    @classmethod
    def from_text(cls, *texts: str) -> "Fingerprints":
        content, size = b"".join(map(b64decode, texts)), BITS // 8
        return cls(content[start : start + size] for start in range(0, len(content), size))

    def to_text(self) -> str:
        return b64encode(b"".join(self._all)).decode()

    def __len__(self) -> int:
        return len(self._all)

    def __sub__(self, other: "Fingerprints") -> "Fingerprints":
        return Fingerprints(set(self._all) - set(other._all))

    def __or__(self, other: "Fingerprints") -> "Fingerprints":
        return Fingerprints([*self._all, *other._all])

    def __contains__(self, wanted: bytes) -> bool:
        """Whether one of them is nearly this."""
        first, second = np.frombuffer(wanted, np.uint64)
        distances = np.bitwise_count(self._halves[0] ^ first)
        distances += np.bitwise_count(self._halves[1] ^ second)
        return bool((distances <= MOST_DIFFERENT_BITS).any())
