"""The highest limit for `routine` whose share of misses is bounded, whatever the scores' distribution.

The limit is an order statistic of the diseased visits' scores. The share of all diseased visits that lies under the
(k + 1)th lowest of n follows a beta distribution with parameters k + 1 and n - k (Wilks's tolerance limits).
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, count

import numpy as np
from scipy import stats

from core.errors import AnalysisError
from core.screening.calibration.cases import Case

CONFIDENCE = 0.95
USUAL_BOUND, WIDEST_BOUND = 0.05, 0.1
# To prove 5%, a small sample would need a limit that misses about 1%, and so clears few of the healthy.
_EXPECTED_MISSES = 0.03
# Scores are stored to four decimals.
_SCORE_STEP = 0.0001


@dataclass(frozen=True)
class Fit:
    routine_below: float
    bound: float
    """With `CONFIDENCE`, no greater share of diseased visits is triaged `routine`."""
    diseased: float
    """What the diseased visits are worth as an even sample."""


def bound_on_misses(missed: float, diseased: float) -> float:
    """Holds in the long run, and also among as many diseased visits again, where chance adds to it.

    >>> bound_on_misses(0, 80)
    0.05
    """
    if diseased < missed + 1:
        return 1.0
    shape, again = (missed + 1, diseased - missed), math.floor(diseased)
    chances = np.cumsum(stats.betabinom.pmf(np.arange(again + 1), again, *shape))
    return max(float(stats.beta.ppf(CONFIDENCE, *shape)), int(np.searchsorted(chances, CONFIDENCE)) / again)


def fit_limit(cases: Sequence[Case], *, shipped: float, bound: float | None = None) -> Fit:
    """From visits with an outcome; those without a score prove nothing.

    Raises `too_few_visits` if they cannot prove the `bound`. Without one, the sample's size alone sets it, from
    `USUAL_BOUND` for a large sample to `WIDEST_BOUND`.
    """
    # The sample counts as if all visits were signed as seldom as the rarest of those that a limit can clear.
    rarest = max((case.weight for case in cases if case.movable), default=1)
    diseased = [case for case in cases if case.is_diseased and case.score is not None]
    worth = round(sum(min(1, case.weight / rarest) for case in diseased), 6)
    if bound_on_misses(0, worth) > (widest := bound or WIDEST_BOUND):
        raise _too_few(len(diseased), worth, widest)
    usual_misses = max(0, math.floor(_EXPECTED_MISSES * (worth + 1)) - 1)
    bound = bound or min(max(bound_on_misses(usual_misses, worth), USUAL_BOUND), WIDEST_BOUND)

    at_risk = sorted((case.score or 0, case.weight / rarest) for case in diseased if case.movable)
    missed = list(accumulate(weight for _, weight in at_risk))
    allowed = bisect_right(missed, bound, key=lambda each: bound_on_misses(each, worth))
    if allowed < len(at_risk):
        limit = at_risk[allowed][0]
    else:
        # Any limit would keep the bound, but nothing is known of scores above those seen.
        limit = max([shipped, *((case.score or 0) + _SCORE_STEP for case in cases if case.movable)])
    urgent = [case.score or 0 for case in diseased if case.movable and case.outcome == "urgent"]
    return Fit(round(min(limit, 1, *urgent), 4), bound, worth)


def _too_few(diseased: int, worth: float, bound: float) -> AnalysisError:
    needed = next(each for each in count(math.ceil(2 / bound)) if bound_on_misses(0, each) <= bound)
    uneven = f", which count as {math.floor(worth)} since some triages are seldom signed" if worth < diseased else ""
    return AnalysisError(
        "too_few_visits",
        f"There are too few diseased visits: {diseased}{uneven}. A bound of {bound:.1%} on misses takes {needed}.",
    )
