"""Figures in F, the machine-independent unit of time, and their targets."""

import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

from skimage import data, filters, transform
from threadpoolctl import threadpool_limits

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    """A figure. Times are kept in F, as their targets are, and shown in seconds."""

    what: str
    value: float
    unit: str
    must: float | None = None
    aim: float | None = None
    column: str = ""

    def under(self, column: str) -> "Row":
        return replace(self, column=column)

    def shown(self) -> str:
        units = {"F": (one_f_s(), "s"), "per F": (60 / one_f_s(), "a minute")}
        factor, unit = units.get(self.unit, (1, self.unit))
        return f"{rounded(factor * self.value)} {unit}"

    def beside_target(self) -> str:
        line = f"{self.what} {self.column}".strip() + f": {self.value:.4g} {self.unit}"
        if self.must is None:
            return line
        missed = self.value < self.must if self.aim and self.aim > self.must else self.value > self.must
        return f"{line}, which {'MISSES' if missed else 'meets'} {self.must:g}"


def require(holds: object, otherwise: str) -> None:
    """Stop, sooner than publish the time of something else than a row says."""
    if not holds:
        raise RuntimeError(f"The benchmark did not measure what it says: {otherwise}")


def rounded(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 10 else f"{figure:.1f}" if figure >= 1 else f"{figure:.2g}"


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
