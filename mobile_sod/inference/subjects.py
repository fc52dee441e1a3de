"""Sharing a mask out among its subjects: its separate pieces, and their layers of depth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageChops

from mobile_sod.errors import MobileSodError
from mobile_sod.frames.channel import Grey
from mobile_sod.frames.colour_fit import Planes
from mobile_sod.frames.levels import resized
from mobile_sod.inference.clean_up import SOFT_OUTSIDE, STRAY
from mobile_sod.inference.regions import Box, Pieces, Region, box_of, spread

GRID_SIDE = 256
"""Subjects are told apart on a grid whose longer side is from this to twice this."""
RIM = 0.012
"""Of the longer side. Depth so near an outline may be the background's."""
LAYER_STEP, LAYER_SHARE, BETWEEN_LAYERS = 30, 0.15, 0.05
"""Two layers are so many levels of depth apart. Each holds at least that share of their piece,
and at most the last share lies between them."""
FINGER = 0.02
"""Of the longer side. A point so near a subject picks it."""


@dataclass(frozen=True)
class Sighting:
    """Where a subject is, in pixels of the upright photo."""

    box: Box
    area: int
    """How many pixels it covers by more than half."""
    confidence: float
    """The model's mean probability over those."""


@dataclass(frozen=True)
class Subject(Sighting):
    size: tuple[int, int]
    """The photo's width and height."""
    _cover: Image.Image = field(repr=False, compare=False)
    """Within its box only, since a photo may have many subjects and 48 million pixels."""

    @property
    def mask(self) -> Planes:
        """Its alpha, float32 in 0..1, of the photo's (height, width)."""
        return np.asarray(self.mask_picture()) / np.float32(255)

    def mask_picture(self) -> Image.Image:
        """The same in 8-bit grey."""
        whole = Image.new("L", self.size)
        whole.paste(self._cover, self.box)
        return whole

    def distance(self, x: int, y: int) -> float:
        """From that pixel to the nearest that it covers by more than half."""
        rows, columns = np.nonzero(np.asarray(self._cover) > 127)
        return float(np.hypot(columns + self.box[0] - x, rows + self.box[1] - y).min())


def find_subjects(mask: Image.Image, probability: Planes, depth: Grey) -> list[Subject]:
    """The largest first. `probability` and `depth` cover the same view as the mask."""
    factor = max(1, max(mask.size) // GRID_SIDE)
    grid = mask.reduce(factor)
    solid = np.asarray(grid) > 127
    cores = list(_cores(solid, resized(depth, grid.size) if depth.any() else None))
    sureness, subjects = resized(probability, grid.size), []
    for share in _shares(cores, solid):
        cover, left, top = _share_of(mask, share, factor)
        tight = cover.crop(box := cover.getbbox() or (0, 0, 0, 0))
        if area := int(np.count_nonzero(np.asarray(tight) > 127)):
            place = box[0] + left, box[1] + top, box[2] + left, box[3] + top
            confidence = round(float(sureness[share & solid].mean()), 3)
            subjects.append(Subject(place, area, confidence, mask.size, tight))
    return sorted(subjects, key=lambda subject: -subject.area)


def subject_at(subjects: Sequence[Subject], point: tuple[int, int], name: str) -> Subject:
    distances = [subject.distance(*point) for subject in subjects]
    if min(distances) > FINGER * max(subjects[0].size):
        boxes = "; ".join("{},{} to {},{}".format(*subject.box) for subject in subjects)
        raise MobileSodError(
            f"{name} has no subject at {point[0]},{point[1]}. Choose a point on one: {boxes}."
        )
    return subjects[int(np.argmin(distances))]


def _cores(solid: Region, depth: Grey | None) -> Iterator[Region]:
    """For each subject, cells that are surely its own."""
    for piece in _large_pieces(solid):
        layers = []
        if depth is not None:
            inner = ~spread(~piece, max(1, round(RIM * max(solid.shape))))
            layers = list(_layers(inner, depth, int(LAYER_SHARE * np.count_nonzero(piece))))
        if len(layers) < 2:
            yield piece
        else:
            # Depth that is out of line with the photo leaves scraps of each layer on the other.
            yield from (
                np.logical_or.reduce(list(_large_pieces(each, LAYER_SHARE))) for each in layers
            )


def _large_pieces(region: Region, share: float = STRAY) -> Iterator[Region]:
    pieces = Pieces(region)
    for number in np.flatnonzero(pieces.areas >= share * pieces.areas.max(initial=0)):
        yield pieces.paint(np.arange(len(pieces.areas)) == number)


def _layers(region: Region, depth: Grey, least: int) -> Iterator[Region]:
    """Split at the widest gap in its sorted depths. One body, however it leans, has no gap."""
    values = np.sort(depth[region], kind="stable")
    between = max(1, int(BETWEEN_LAYERS * len(values)))
    middle = values[least : len(values) - least]
    steps = middle[between:] - middle[:-between]
    if not least or steps.max(initial=0) < LAYER_STEP:
        yield region
        return
    widest = steps.argmax()
    for layer in (depth <= middle[widest], depth >= middle[widest + between]):
        yield from _layers(region & layer, depth, least)


def _shares(cores: Sequence[Region], solid: Region) -> list[Region]:
    """Each core grows through what is solid, and then over the soft edge around that."""
    if len(cores) < 2:
        return [np.ones_like(solid)] * len(cores)
    owners = np.zeros(solid.shape, np.uint16)
    for number, core in enumerate(cores, 1):
        owners[core] = number
    while (claims := spread(owners) * (solid & (owners == 0))).any():
        owners += claims
    for _ in range(round(SOFT_OUTSIDE * max(solid.shape)) + 2):
        owners += spread(owners) * (owners == 0)
    return [owners == number for number in range(1, len(cores) + 1)]


def _share_of(mask: Image.Image, share: Region, factor: int) -> tuple[Image.Image, int, int]:
    """Its part of `mask`, in a box whose left and top come with it."""
    if share.all() or not (box := box_of(spread(share))):
        return mask, 0, 0
    left, top, right, bottom = (factor * edge for edge in box)
    part = mask.crop((left, top, right, bottom))
    cells = Image.fromarray(share * np.uint8(255)).crop(box)
    return ImageChops.multiply(part, cells.resize(part.size, Image.Resampling.BILINEAR)), left, top
