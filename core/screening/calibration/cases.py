"""A visit's triage beside its true outcome."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from pydantic import Field

from core.pipeline.triage import Level, Outcome, Triage
from core.pipeline.triage_rule import WEAK_SIGNS
from core.values import Frozen

# The queue is ordered by score, so even within a level the low scores are signed least often.
_MOST_BANDS, _VISITS_PER_BAND = 3, 30


class Case(Frozen):
    """A visit, or a lone photograph."""

    level: Level
    score: float | None
    movable: bool = Field(description="Only the limit on the score decides between `routine` and `borderline`.")
    outcome: Outcome | None = Field(description="Null while nobody has signed it.")
    weight: float = Field(default=1, gt=0, description="How many visits it stands for.")

    @classmethod
    def of(cls, triage: Triage, outcome: Outcome | None) -> Self:
        only_the_score = not triage.not_assessed and all(each.code == WEAK_SIGNS.code for each in triage.reasons)
        movable = only_the_score and triage.score is not None
        return cls(level=triage.level, score=triage.score, movable=movable, outcome=outcome)

    @property
    def is_diseased(self) -> bool:
        return self.outcome in ("urgent", "refer")

    @property
    def is_missed(self) -> bool:
        return self.is_diseased and self.level == "routine"

    def under(self, routine_below: float) -> Self:
        """As another limit would have triaged it."""
        if not self.movable or self.score is None:
            return self
        return self.model_copy(update={"level": "routine" if self.score < routine_below else "borderline"})


def weighted(cases: Iterable[Case]) -> tuple[list[Case], list[Case]]:
    """The signed visits, each standing also for its share of the unsigned ones of a like triage.

    The second list has the unsigned ones that nothing stands for.
    """
    signed: list[Case] = []
    unaccounted: list[Case] = []
    for alike in _strata(cases):
        known = [case for case in alike if case.outcome]
        signed += [case.model_copy(update={"weight": len(alike) / len(known)}) for case in known]
        unaccounted += [] if known else alike
    return signed, unaccounted


def _strata(cases: Iterable[Case]) -> Iterable[Sequence[Case]]:
    by_level = defaultdict(list)
    for case in cases:
        by_level[case.level, case.movable].append(case)
    strata = defaultdict(list)
    for (level, movable), alike in by_level.items():
        scores = [case.score or 0 for case in alike]
        bands = min(_MOST_BANDS, len(alike) // _VISITS_PER_BAND) if movable else 1
        edges = np.quantile(scores, np.linspace(0, 1, max(bands, 1) + 1)[1:-1])
        for case, band in zip(alike, np.searchsorted(edges, scores), strict=True):
            strata[level, movable, band].append(case)
    return strata.values()
