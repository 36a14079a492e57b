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


# Production's servers share the cores, so it may take a quarter longer.
_PRODUCTION_ALLOWANCE = {"F": 1.25, "per F": 1 / 1.25}
_MORE_IS_BETTER = ("per F", "a second", "times")


@dataclass(frozen=True)
class Row:
    """A figure. Times are kept in F, as their targets are."""

    what: str
    value: float
    unit: str
    must: float | None = None
    column: str = ""
    deployment: str = ""

    def under(self, column: str) -> "Row":
        return replace(self, column=column)

    @property
    def limit(self) -> float | None:
        """The must in its own deployment."""
        allowance = _PRODUCTION_ALLOWANCE.get(self.unit, 1) if self.deployment == "production" else 1
        return self.must and self.must * allowance

    @property
    def misses(self) -> bool:
        if self.limit is None:
            return False
        return self.value < self.limit if self.unit in _MORE_IS_BETTER else self.value > self.limit

    def shown(self) -> str:
        """In everyday units."""
        if self.unit == "F":
            return f"{rounded(self.value * one_f_s())} s"
        if self.unit == "per F":
            return f"{rounded(self.value * 60 / one_f_s())} a minute"
        return f"{rounded(self.value)} {self.unit}"

    def judged(self) -> str:
        figure = f"{self.value:.3g} {self.unit} ({self.shown()})" if self.unit.endswith("F") else self.shown()
        return f"{figure}, **a miss**" if self.misses else figure

    def beside_must(self) -> str:
        return self.judged() + (f"; the must is {self.limit:.4g}" if self.limit else "")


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
