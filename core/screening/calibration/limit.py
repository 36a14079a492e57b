"""A limit for `routine`, and a bound on its share of misses that holds whatever the scores' distribution.

A limit that moves goes to an order statistic of the diseased visits' scores. The share of all diseased visits that lies
under the (k + 1)th lowest of n follows a beta distribution with parameters k + 1 and n - k (Wilks's tolerance limits).
For a limit that stays and misses k, the same distribution gives Clopper and Pearson's bound. Choosing among
raising, keeping and lowering costs no confidence, because the three ways to fail always lie within one of them.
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
# The next sample seldom has just as many diseased visits, and a smaller one varies more.
_CONFIDENCE_NEXT_TIME = 0.975
# Between these shares of misses the shipped limit stays, so that chance, or one wrong label, does not move it.
RAISED_TO, LOWERED_TO = 0.03, 0.05
# With fewer, even a limit that misses none of them is expected to miss 4% of others.
FEWEST_DISEASED = 25
# Scores are stored to four decimals.
_SCORE_STEP = 0.0001


@dataclass(frozen=True)
class Fit:
    routine_below: float
    bound: float
    """With `CONFIDENCE`, no greater share of diseased visits is triaged `routine`."""
    held_by_urgent: bool
    """It would be higher, but for a visit whose outcome is `urgent`."""


def bound_on_misses(missed: float, diseased: float) -> float:
    """Holds in the long run, and also among as many diseased visits again, where chance adds to it.

    >>> bound_on_misses(0, 100)
    0.05
    """
    if diseased < missed + 1:
        return 1.0
    shape, again = (missed + 1, diseased - missed), math.floor(diseased)
    chances = np.cumsum(stats.betabinom.pmf(np.arange(again + 1), again, *shape))
    return max(float(stats.beta.ppf(CONFIDENCE, *shape)), int(np.searchsorted(chances, _CONFIDENCE_NEXT_TIME)) / again)


def fit_limit(cases: Sequence[Case], *, shipped: float, bound: float | None = None) -> Fit:
    """From visits with an outcome; those without a score prove nothing, nor do the ungradable, which would be retaken.

    With a `bound`, it is the highest limit that proves it. Without one, the `shipped` limit moves only as far as the
    sample calls for, and the bound follows. Raises `too_few_visits`.
    """
    # The sample counts as if all visits were signed as seldom as the rarest of those that a limit can clear.
    rarest = max((case.weight for case in cases if case.movable), default=1)
    diseased = [case for case in cases if case.is_diseased and case.score is not None and case.level != "ungradable"]
    worth = round(sum(min(1, case.weight / rarest) for case in diseased), 6)
    if worth < FEWEST_DISEASED or (bound and bound_on_misses(0, worth) > bound):
        raise _too_few(len(diseased), sum(case.is_diseased for case in cases), worth, bound)

    at_risk = sorted((case.score or 0, case.weight / rarest) for case in diseased if case.movable)
    missed = [round(each, 6) for each in accumulate(weight for _, weight in at_risk)]
    # Any limit over these would miss as many, but nothing is known of scores above those seen.
    highest = max([shipped, *(round((case.score or 0) + _SCORE_STEP, 4) for case in cases if case.movable)])
    limits = [*(score for score, _ in at_risk), highest]
    if bound:
        limit = limits[bisect_right(missed, bound, key=lambda each: bound_on_misses(each, worth))]
    else:
        fewest, most = max(0, math.floor(RAISED_TO * (worth + 1)) - 1), math.floor(LOWERED_TO * worth)
        low, high = (limits[bisect_right(missed, each)] for each in (fewest, most))
        limit = min(max(shipped, low), high)
        now = sum(weight for score, weight in at_risk if score < shipped)
        bound = bound_on_misses(min(max(now, fewest), most), worth)
    urgent = min((case.score or 0 for case in diseased if case.movable and case.outcome == "urgent"), default=limit)
    return Fit(min(limit, urgent, 1), bound, held_by_urgent=urgent < limit)


def _too_few(diseased: int, with_ungradable: int, worth: float, bound: float | None) -> AnalysisError:
    uneven = f", which count as {math.floor(worth)} since some triages are seldom signed" if worth < diseased else ""
    others = f" Another {with_ungradable - diseased} could not be graded." if with_ungradable > diseased else ""
    needs = f"A calibration takes {FEWEST_DISEASED}"
    if bound:
        needed = next(each for each in count(math.ceil(2 / bound)) if bound_on_misses(0, each) <= bound)
        needs = f"A bound of {bound:.1%} on misses takes {max(needed, FEWEST_DISEASED)}"
    return AnalysisError("too_few_visits", f"There are too few diseased visits: {diseased}{uneven}.{others} {needs}.")
