"""A cut-out as a photo again."""

import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from mobile_sod.frames.photo import open_picture


def uncut(path: Path) -> Image.Image:
    """With the background that its file still holds, or else on a pattern that its name seeds.

    On one flat colour, a model would learn that the object is whatever has another.
    """
    picture = open_picture(path).convert("RGBA")
    alpha, photo = picture.getchannel("A"), picture.convert("RGB")
    hidden = np.asarray(photo)[np.asarray(alpha) == 0][::7]
    if not len(hidden) or (hidden == np.median(hidden, 0)).all(1).mean() < 0.6:
        return photo
    random = np.random.default_rng(zlib.crc32(path.stem.encode(errors="replace")))
    backdrop = Image.new("RGB", photo.size, tuple(random.integers(0, 256, 3).tolist()))
    for cells in (3, 9, 40, 160):
        noise = Image.fromarray(random.integers(0, 256, (cells, cells, 3), np.uint8))
        blocky = random.random() < 0.5
        resample = Image.Resampling.NEAREST if blocky else Image.Resampling.BILINEAR
        strength = random.uniform(0.1, 1) / cells**0.35
        backdrop = Image.blend(backdrop, noise.resize(photo.size, resample), strength)
    return Image.composite(photo, backdrop, alpha)
