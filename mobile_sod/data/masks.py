"""Labelled masks and saliency maps, as labelling tools and other models save them."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mobile_sod.data.datasets import Sample
from mobile_sod.frames.decoding import opened, orientation_of
from mobile_sod.frames.depth import fits, mismatch, turn
from mobile_sod.frames.levels import to_grey_levels
from mobile_sod.frames.photo import open_picture

QUARTER_TURNS = range(5, 9)
"""The EXIF orientations that swap width and height."""


def read_map(path: Path) -> NDArray[np.uint8]:
    """A mask or a saliency map as 0..255, whatever its bit depth."""
    picture = open_picture(path)
    if picture.mode == "F":
        return to_grey_levels(np.asarray(picture))
    if picture.mode.startswith("I"):
        values = np.asarray(picture)
        return (values >> 8 if values.max() > 255 else values).astype(np.uint8)
    if picture.has_transparency_data:
        # What is transparent is background, whichever colour lies under it. A brush that only
        # dents the opacity has not drawn the mask in it.
        alpha = np.asarray(picture.convert("RGBA").getchannel("A"))
        if alpha.min() <= 128:
            return alpha
    return np.asarray(picture.convert("L"))


def read_mask(path: Path) -> NDArray[np.bool_]:
    """True on the object. It may be marked 255, 1 or with a palette's dark colour."""
    values = read_map(path)
    peak = int(values.max())
    # The field's threshold is 128. A mask that never passes it has another mark for the object.
    return values > (128 if peak > 128 else peak // 2)


def label_of(sample: Sample, size: tuple[int, int]) -> NDArray[np.bool_]:
    """Its mask, lying as its upright photo of this (width, height) does.

    Some labelling tools ignore a photo's EXIF rotation, and save the mask as the pixels are stored.
    """
    assert sample.mask
    mask = read_mask(sample.mask)
    if _is_sideways(mask, size):
        with opened(sample.photo, sample.photo) as photo:
            if (orientation := orientation_of(photo)) in QUARTER_TURNS:
                mask = turn(mask.astype(np.uint8), orientation) > 0
    require_same_way_up(mask, sample.mask, size, sample.photo)
    return mask


def require_same_way_up(
    mask: NDArray[np.bool_], path: Path, size: tuple[int, int], partner: Path
) -> None:
    """Any other difference of shape is taken for a resize."""
    if _is_sideways(mask, size):
        raise mismatch(mask.view(np.uint8), str(path), size, str(partner))


def _is_sideways(mask: NDArray[np.bool_], size: tuple[int, int]) -> bool:
    levels, (height, width) = mask.view(np.uint8), mask.shape
    swapped = size[0] != size[1] and (height, width) == size
    return swapped or (fits(levels.T, size) and not fits(levels, size))
