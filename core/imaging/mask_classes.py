"""The classes of a user's mask: the colours, or the levels of grey, in which it is marked."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator

import numpy as np

from core.values import Array

Choose = Callable[[list[str]], Collection[str]]
"""Given the names of a mask's several classes, gives those that are wanted."""

# Up to this many values are classes. More come from compression or soft edges.
MOST_CLASSES = 16
# Compression leaves a fringe of other colours along the marks.
_LEAST_SOFT_SHARE = 0.05
_COLOURS = {
    0xFF0000: "red",
    0x00FF00: "green",
    0x0000FF: "blue",
    0xFFFF00: "yellow",
    0x00FFFF: "cyan",
    0xFF00FF: "magenta",
    0xFFFFFF: "white",
}


def of_classes(marked: Array, strips: Callable[[], Iterable[Array]], choose: Choose, *, is_soft: bool) -> Array:
    """The part of a boolean mask that is wanted. `strips` gives the picture from the top, as numbers or as RGB."""

    def classes() -> Iterator[tuple[slice, Array]]:
        top = 0
        for strip in strips():
            rows, top = slice(top, top + len(strip)), top + len(strip)
            yield rows, _values(strip[marked[rows]], is_soft=is_soft)

    counts = Counter[float]()
    for _, values in classes():
        counts.update(dict(zip(*(each.tolist() for each in np.unique(values, return_counts=True)), strict=True)))
        if len(counts) > MOST_CLASSES:
            return of_classes(marked, strips, choose, is_soft=True)
    least = _LEAST_SOFT_SHARE * counts.total() if is_soft else 0
    named = {_name(value): value for value in sorted(counts) if counts[value] > least}
    if len(named) < 2:
        return marked
    unwanted = [named[name] for name in named.keys() - choose(list(named))]
    wanted = np.zeros_like(marked)
    for rows, values in classes():
        wanted[rows][marked[rows]] = ~np.isin(values, unwanted)
    return wanted


def _values(pixels: Array, *, is_soft: bool) -> Array:
    """Numbers stay as they are, and a colour becomes an integer. Where edges are soft, only the hue counts."""
    if pixels.ndim == 1:
        return np.ones(len(pixels)) if is_soft else pixels.astype(float)
    if is_soft:
        pixels = 255 * (pixels > pixels.max(axis=1, keepdims=True) // 2)
    return np.asarray(pixels.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32))


def _name(value: float) -> str:
    return _COLOURS.get(value, f"#{value:06x}") if isinstance(value, int) else f"{value:g}"
