"""Figures with 95% intervals, as Markdown."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from benchmarks.speed.measures import require
from core.values import Array


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    heading, *body = ("| " + " | ".join(map(str, line)) + " |" for line in (header, *rows))
    require(bool(body), f"the table of {header} has no rows")
    return "\n".join([heading, "|---" * len(header) + "|", *body])


def interval(statistic: Callable[..., float], *columns: ArrayLike, digits: int = 3) -> str:
    """A statistic of paired columns, with its percentile bootstrap interval over their rows."""
    arrays = [_known(column) for column in columns]
    require(np.isfinite(value := statistic(*arrays)), f"a figure of {len(arrays[0])} values is {value}")
    draws = np.random.default_rng(0).integers(len(arrays[0]), size=(1000, len(arrays[0])))
    low, high = np.nanpercentile([statistic(*(array[rows] for array in arrays)) for rows in draws], (2.5, 97.5))
    return f"{value:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"


def mean(values: ArrayLike, digits: int = 3) -> str:
    return interval(np.mean, values, digits=digits)


def share(hits: ArrayLike) -> str:
    """The share of true values, with its count and Wilson interval."""
    count, total = int(np.sum(_known(hits))), int(np.size(hits))
    low, high = stats.binomtest(count, total).proportion_ci(method="wilson")
    return f"{count / total:.1%} ({100 * low:.1f}-{100 * high:.1f}), {count}/{total}"


def _known(values: ArrayLike) -> Array:
    """A report has to say what it makes of a null, and so must replace it or leave it out itself."""
    array = np.asarray(values)
    require(array.size, "a figure has no values")
    require(array.dtype.kind == "U" or np.isfinite(array.astype(float)).all(), "a figure rests on nulls")
    return array


def auc(truth: ArrayLike, scores: ArrayLike) -> float:
    """The area under the ROC curve, by ranks."""
    positive = np.asarray(truth, bool)
    count, others = positive.sum(), (~positive).sum()
    if not count or not others:
        return np.nan
    return float((stats.rankdata(scores)[positive].sum() - count * (count + 1) / 2) / (count * others))


def kappa(truth: Array, found: Array) -> float:
    return float(1 - np.mean((truth - found) ** 2) / np.mean((truth[:, None] - found) ** 2))
