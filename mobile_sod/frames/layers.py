"""A photo as two layers, subject and background, each continued where the other hides it."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from mobile_sod.frames.channel import Grey
from mobile_sod.frames.holes import fill
from mobile_sod.frames.levels import resized

COARSE_SIDE = 384
"""Smooth layers are worked out at about this size."""
PURE = 8
"""A coarse cell within this many levels of clear, or of solid, has one layer's colour alone."""
FAINT = 64
"""A pixel with less alpha is mostly background, so none of its own colour is kept."""
STRIP_ROWS = 64
BLUR_STEPS = (0.25, 0.5, 1)
"""With depth, the blur is a blend of the photo itself and these shares of its full strength."""
OUT_OF_FOCUS = 32
"""The least difference in levels of depth that gets the full blur."""


def unmixed(photo: Image.Image, mask: Image.Image) -> Image.Image:
    """A copy with the old background's colour taken out of the partly covered pixels, where it
    would show as a fringe. The estimate is Forte and Pitié's blur fusion (ICIP 2021)."""
    factor, colours, cover = _coarse(photo, mask)
    solid = cover >= np.clip(cover.max(), 128, 255 - PURE)
    in_front, behind = (np.asarray(_layer(colours, seen)) for seen in (solid, _clear(cover)))
    result = photo.copy()
    for top in range(0, photo.height, STRIP_ROWS):
        levels = np.asarray(mask.crop((0, top, photo.width, min(top + STRIP_ROWS, photo.height))))
        rows, columns = np.divmod(np.flatnonzero((levels > 0) & (levels < 255)), photo.width)
        if rows.size:
            box = int(columns.min()), top, int(columns.max()) + 1, top + len(levels)
            pixels, places = np.array(photo.crop(box)), (rows, columns - box[0])
            cells = (rows + top) // factor * colours.width + columns // factor
            front, back = (each.reshape(-1, 3).take(cells, 0) for each in (in_front, behind))
            level = levels[rows, columns, None]
            alpha = level / np.float32(255)
            unexplained = pixels[places] - alpha * front - (1 - alpha) * back
            pixels[places] = (front + alpha * (level >= FAINT) * unexplained + 0.5).clip(0, 255)
            result.paste(Image.fromarray(pixels), box)
    return result


def blurred_background(
    photo: Image.Image, mask: Image.Image, depth: Grey, strength: float
) -> Image.Image:
    """`strength` is the standard deviation, as a share of the longer side. The subject is painted
    out first, or its colours would glow around it."""
    # A slight blur needs finer cells than a strong one.
    factor, colours, cover = _coarse(photo, mask, int(strength * max(photo.size)))
    behind, radius = _layer(colours, _clear(cover)), strength * max(colours.size)
    box = (0, 0, photo.width / factor, photo.height / factor)

    def enlarged(picture: Image.Image) -> Image.Image:
        return picture.resize(photo.size, Image.Resampling.BILINEAR, box)

    if (defocus := _defocus(depth, mask)) is None:
        return enlarged(behind.filter(ImageFilter.GaussianBlur(radius)))

    def past(low: float, high: float) -> Image.Image:
        levels = 255 * ((defocus - low) / (high - low)).clip(0, 1)
        return Image.fromarray(resized(np.rint(levels).astype(np.uint8), colours.size))

    blurred, *stronger = (behind.filter(ImageFilter.GaussianBlur(radius * s)) for s in BLUR_STEPS)
    for picture, low, high in zip(stronger, BLUR_STEPS, BLUR_STEPS[1:], strict=False):
        blurred.paste(picture, mask=past(low, high))
    return Image.composite(enlarged(blurred), photo, enlarged(past(0, BLUR_STEPS[0])))


def _defocus(depth: Grey, mask: Image.Image) -> NDArray[np.float32] | None:
    """From 0 at the subject's depth to 1 at the farthest from it. As with a lens, it grows in
    proportion to the difference in nearness. None without depth, or without a subject."""
    if not depth.any():
        return None
    cover = mask.resize(depth.shape[::-1], Image.Resampling.BOX)
    subject = np.asarray(cover) > 127
    # Depth is coarser than the photo, and the subject's would leave a sharp rim around it.
    around = np.asarray(cover.filter(ImageFilter.BoxBlur(max(depth.shape) / 40))) > 0
    if not subject.any() or around.all():
        return None
    apart = abs(depth - np.float32(np.median(depth[subject])))
    farthest = max(OUT_OF_FOCUS, float(np.percentile(apart[~around], 90)))
    return fill(np.where(around, np.nan, apart / farthest)).clip(0, 1)


def _coarse(
    photo: Image.Image, mask: Image.Image, most: int = COARSE_SIDE
) -> tuple[int, Image.Image, NDArray[np.uint8]]:
    factor = max(1, min(most, max(photo.size) // COARSE_SIDE))
    return factor, photo.reduce(factor), np.asarray(mask.reduce(factor))


def _clear(cover: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return np.asarray(cover <= max(PURE, cover.min()))


def _layer(colours: Image.Image, seen: NDArray[np.bool_]) -> Image.Image:
    """The colours where `seen`, and elsewhere those of a half-size copy made in the same way.
    With nothing seen it is black."""
    if not seen.any():
        return Image.new("RGB", colours.size)
    if seen.all():
        return colours
    known, with_gaps = Image.fromarray(seen * np.uint8(255)), colours.copy()
    with_gaps.putalpha(known)
    half = with_gaps.reduce(2)  # Pillow weights the colours by their alpha.
    filled = _layer(half.convert("RGB"), np.asarray(half.getchannel("A")) > 0)
    return Image.composite(colours, filled.resize(colours.size, Image.Resampling.BILINEAR), known)
