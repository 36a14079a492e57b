"""Guo and Hall's thinning (1989), on the list of a mask's pixels: a tenth of the work of scanning the whole mask."""

from collections.abc import Callable

import numpy as np

from core.values import Array

# (row, column) of each neighbour, anticlockwise from the east. A neighbourhood is a byte with a bit for each.
_AROUND = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little").astype(bool)
DEGREES = _BITS.sum(axis=1)
FIRST_BIT, LAST_BIT = _BITS.argmax(axis=1), 7 - _BITS[:, ::-1].argmax(axis=1)
_WITHOUT_OPPOSITE = np.roll(~(1 << np.arange(8, dtype=np.uint8)), 4)
_LONGEST_SPUR_PX = 14


def _removable() -> tuple[Array, Array]:
    """By neighbourhood, for each of the two passes that alternate."""
    sides, corners, next_sides = _BITS[:, ::2], _BITS[:, 1::2], np.roll(_BITS[:, ::2], -1, axis=1)
    runs = (~sides & (corners | next_sides)).sum(axis=1)
    pairs = np.minimum((sides | corners).sum(axis=1), (corners | next_sides).sum(axis=1))
    spare = (runs == 1) & (pairs >= 2) & (pairs <= 3)
    first, second = (~((x[1] | x[2] | ~x[7]) & x[0]) for x in (_BITS.T, np.roll(_BITS.T, 4, axis=0)))
    return spare & first, spare & second


_REMOVABLE = _removable()


class Skeleton:
    """Lines one pixel wide, as flat indices into a mask with a blank border of one pixel."""

    def __init__(self, mask: Array) -> None:
        padded = np.pad(mask, 1)
        self._columns = padded.shape[1]
        self.steps = _AROUND @ (self._columns, 1)
        self.pixels = np.flatnonzero(padded)
        flat = padded.view(np.uint8).ravel()
        self._around = np.zeros_like(flat)
        margin = self._columns + 1
        for bit, step in enumerate(self.steps):
            self._around[margin:-margin] += flat[margin + step : len(flat) - margin + step] * np.uint8(1 << bit)
        self._thin()

    @property
    def neighbourhoods(self) -> Array:
        return self._around.take(self.pixels)

    @property
    def points(self) -> Array:
        """Each pixel of the mask as x + iy."""
        return self._points(self.pixels)

    def places(self, pixels: Array) -> Array:
        """Where some of the skeleton's pixels come among all."""
        places = np.empty(len(self._around), np.int32)
        places[self.pixels] = np.arange(len(self.pixels))
        return places.take(pixels).astype(int)

    def prune(self, longest: Callable[[Array], Array]) -> None:
        """Removes each line with a loose end that has fewer pixels than `longest` gives for the point at its root."""
        here = self.pixels[DEGREES[self.neighbourhoods] == 1]
        ways, walked = self._around[here], [here]
        while len(walked) < _LONGEST_SPUR_PX and (goes_on := DEGREES[ways] == 1).any():
            bit = FIRST_BIT[ways]
            here = here + goes_on * self.steps[bit]
            ways = np.where(goes_on, self._around[here] & _WITHOUT_OPPOSITE[bit], ways)
            walked.append(here)
        paths = np.array(walked)
        is_spur = (DEGREES[ways] != 1) & ((paths != here).sum(axis=0) < longest(self._points(here)))
        # The root stays, since other lines may meet there.
        self._remove(np.isin(self.pixels, paths[is_spur & (paths != here)], kind="table"))
        self._thin()

    def _points(self, pixels: Array) -> Array:
        rows, columns = np.divmod(pixels, self._columns)
        points: Array = (columns - 1) + 1j * (rows - 1)
        return points

    def _thin(self) -> None:
        count = None
        while count != len(self.pixels):
            count = len(self.pixels)
            for removable in _REMOVABLE:
                self._remove(removable.take(self.neighbourhoods))

    def _remove(self, unwanted: Array) -> None:
        gone, self.pixels = self.pixels.compress(unwanted), self.pixels.compress(~unwanted)
        if len(gone):
            for beside, without in zip(gone + self.steps[:, None], _WITHOUT_OPPOSITE, strict=True):
                self._around[beside] = self._around.take(beside) & without


def thinned(mask: Array) -> Array:
    """A boolean mask's skeleton, as a mask of the same shape.

    >>> int(thinned(np.ones((3, 9), bool)).sum(axis=0).max())
    1
    """
    lines = np.zeros(np.add(mask.shape, 2), bool)
    lines.flat[Skeleton(mask).pixels] = True
    return lines[1:-1, 1:-1]
