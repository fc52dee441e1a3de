"""The separate pieces of a yes-or-no map. Importing SciPy for this would outlast a prediction."""

import numpy as np
from numpy.typing import NDArray

from mobile_sod.frames.levels import Value

Region = NDArray[np.bool_]
Box = tuple[int, int, int, int]
"""Left, top, right and bottom, the last two just outside, as Pillow has them."""


class Pieces:
    """Pixels that touch, at a side or a corner, are one piece. The work is on runs within rows,
    so it grows with the length of the outlines rather than with the area."""

    def __init__(self, region: Region) -> None:
        self._shape = height, stride = region.shape[0], region.shape[1] + 1
        flat = np.zeros(height * stride + 1, bool)
        flat[1:].reshape(height, stride)[:, :-1] = region
        self._changes = np.flatnonzero(flat[1:] != flat[:-1])
        starts, ends = self._changes[::2], self._changes[1::2]
        first = np.searchsorted(ends, starts + stride)
        touching = np.searchsorted(starts, ends + stride, "right") - first
        roots = _roots(
            len(starts), np.arange(len(starts)).repeat(touching), _ranges(first, touching)
        )
        self._piece_of_run = (roots == np.arange(len(roots))).cumsum()[roots] - 1
        self.areas = np.bincount(self._piece_of_run, ends - starts).astype(np.intp)

    def paint(self, values: NDArray[Value]) -> NDArray[Value]:
        """A map with each piece in its own one of `values`, and zero between them."""
        colours = np.zeros(len(self._changes) + 1, values.dtype)
        colours[1::2] = values[self._piece_of_run]
        lengths = np.diff(self._changes, prepend=0, append=self._shape[0] * self._shape[1])
        return colours.repeat(lengths).reshape(self._shape)[:, :-1]

    def numbered(self) -> NDArray[np.int32]:
        """From 1, in the order of `areas`."""
        return self.paint(np.arange(1, len(self.areas) + 1, dtype=np.int32))

    def pixels(self, chosen: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The rows and the columns of all that lies in the chosen pieces."""
        starts, ends = self._changes.reshape(-1, 2)[chosen[self._piece_of_run]].T
        return np.divmod(_ranges(starts, ends - starts), self._shape[1])

    def peaks(self, plane: NDArray[np.float32]) -> NDArray[np.float32]:
        """The greatest of `plane`'s values, none of them negative, in each piece."""
        padded = np.zeros(self._shape, np.float32)
        padded[:, :-1] = plane
        peaks = np.zeros(len(self.areas), np.float32)
        np.maximum.at(
            peaks, self._piece_of_run, np.maximum.reduceat(padded.ravel(), self._changes)[::2]
        )
        return peaks


def _ranges(starts: NDArray[np.intp], lengths: NDArray[np.intp]) -> NDArray[np.intp]:
    """One range after another."""
    return np.arange(lengths.sum()) + (starts + lengths - lengths.cumsum()).repeat(lengths)


def _roots(count: int, one: NDArray[np.intp], other: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each of `count` things, the first that these pairs link it to."""
    roots = np.arange(count)
    while not np.array_equal(left := roots[one], right := roots[other]):
        np.minimum.at(roots, np.maximum(left, right), np.minimum(left, right))
        while not np.array_equal(higher := roots[roots], roots):
            roots = higher
    return roots


def spread(values: NDArray[Value], reach: int = 1) -> NDArray[Value]:
    """The greatest value within `reach` pixels, across and down. A region grows by that much."""
    for _ in range(reach):
        wide = values.copy()
        np.maximum(wide[:, 1:], values[:, :-1], out=wide[:, 1:])
        np.maximum(wide[:, :-1], values[:, 1:], out=wide[:, :-1])
        values = wide.copy()
        np.maximum(values[1:], wide[:-1], out=values[1:])
        np.maximum(values[:-1], wide[1:], out=values[:-1])
    return values


def box_of(region: Region | NDArray[np.uint8]) -> Box | None:
    """Around all that is not zero."""
    rows = np.flatnonzero(region.max(1))
    if not rows.size:
        return None
    columns = np.flatnonzero(region[rows[0] : rows[-1] + 1].max(0))
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1
