"""Figures in F, the machine-independent unit of time, and their targets."""

import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from skimage import data, filters, transform
from threadpoolctl import threadpool_limits

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    what: str
    value: float
    unit: str
    must: float | None = None
    aim: float | None = None

    def cells(self) -> list[str]:
        figures = (self.value, self.must, self.aim)
        return [self.what, *("" if figure is None else f"{_rounded(figure)} {self.unit}" for figure in figures)]


def _rounded(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}" if figure >= 1 else f"{figure:.2g}"


@cache
def one_f_s() -> float:
    """The one-thread CPU time of scikit-image's Frangi filter on a 1024 px retina: the median of three."""
    green = transform.resize(data.retina()[..., 1], (1024, 1024))  # type: ignore[no-untyped-call]
    seconds = []
    with threadpool_limits(1):
        for _ in range(3):
            began = time.process_time()
            filters.frangi(green)  # type: ignore[no-untyped-call]
            seconds.append(time.process_time() - began)
    return statistics.median(seconds)


def timed_f(action: Callable[[T], object], argument: T) -> float:
    unit_s, began = one_f_s(), time.perf_counter()
    action(argument)
    return (time.perf_counter() - began) / unit_s


def median_f(action: Callable[[T], object], arguments: Iterable[T]) -> float:
    return statistics.median(timed_f(action, argument) for argument in arguments)
