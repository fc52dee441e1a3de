"""A sample's label, and other models' saliency maps."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mobile_sod.data.coding import Levels
from mobile_sod.data.entries import Label, Sample, Size
from mobile_sod.data.values import read_values
from mobile_sod.frames.decoding import opened, orientation_of
from mobile_sod.frames.depth import fits, mismatch, turn

QUARTER_TURNS = range(5, 9)
"""The EXIF orientations that swap width and height."""


def read_map(path: Path) -> NDArray[np.uint8]:
    """A saliency map as 0..255, whatever its bit depth."""
    return read_values(path).levels


def read_mask(path: Path) -> NDArray[np.bool_]:
    """True on the object, in a mask that is of no data set."""
    return Levels()(path).inside


def label_of(sample: Sample, size: Size) -> NDArray[np.bool_]:
    return read_label(sample, size).inside


def read_label(sample: Sample, size: Size) -> Label:
    """Its label, lying as its upright photo of this size does.

    Some labelling tools ignore a photo's EXIF rotation, and save the mask as the pixels are stored.
    """
    assert sample.mask
    label = (sample.reader or Levels())(sample.mask, size)
    if _is_sideways(label.levels, size) and sample.photo != sample.mask:
        with opened(sample.photo, sample.photo) as photo:
            orientation = orientation_of(photo)
        if orientation in QUARTER_TURNS:
            void = None if label.void is None else turn(label.void.view(np.uint8), orientation) > 0
            label = Label(np.asarray(turn(label.levels, orientation), np.uint8), void)
    require_same_way_up(label.levels, sample.mask, size, sample.photo)
    return label


def upright_size(photo: Path) -> Size:
    """From its header alone."""
    with opened(photo, photo) as picture:
        # The HEIF and TIFF readers give the turned size already.
        turned = picture.format not in ("HEIF", "TIFF") and orientation_of(picture) in QUARTER_TURNS
        return (picture.height, picture.width) if turned else picture.size


def require_same_way_up(levels: NDArray[np.uint8], path: Path, size: Size, partner: Path) -> None:
    """Any other difference of shape is taken for a resize."""
    if _is_sideways(levels, size):
        raise mismatch(levels, str(path), size, str(partner))


def _is_sideways(levels: NDArray[np.uint8], size: Size) -> bool:
    swapped = size[0] != size[1] and levels.shape == size
    return swapped or (fits(levels.T, size) and not fits(levels, size))
