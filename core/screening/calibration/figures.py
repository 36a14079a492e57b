"""Sensitivity, specificity and the ungradable share. Any level but `routine` counts as found."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from core.screening.calibration.cases import Case
from core.screening.shares import Share
from core.values import Array, Frozen


class Figures(Frozen):
    """A visit whose true outcome is `ungradable` counts as neither diseased nor healthy."""

    visits: int
    sensitivity: Share
    specificity: Share
    ungradable: Share

    @classmethod
    def of(cls, cases: Sequence[Case], /, **more: object) -> Self:
        return cls(
            visits=len(cases),
            sensitivity=share([case for case in cases if case.is_diseased], lambda case: case.level != "routine"),
            specificity=share([c for c in cases if c.outcome == "routine"], lambda case: case.level == "routine"),
            ungradable=share(cases, lambda case: case.level == "ungradable"),
            **more,
        )

    def in_words(self) -> dict[str, str]:
        return {
            "Sensitivity: diseased, and not triaged routine": in_words(self.sensitivity),
            "Specificity: healthy, and triaged routine": in_words(self.specificity),
            "Triaged ungradable": in_words(self.ungradable),
        }


def share(cases: Sequence[Case], holds: Callable[[Case], bool]) -> Share:
    """With unequal weights, the interval is that of a sample in which all were signed as seldom as the rarest."""
    count, whole = sum(map(holds, cases)), sum(case.weight for case in cases)
    if not cases:
        return Share.counted(0, 0)
    value = sum(case.weight for case in cases if holds(case)) / whole
    worth = round(whole / max(case.weight for case in cases))
    fewest, most = (
        Share.counted(int(whole_number(round(value * worth, 6))), worth) for whole_number in (np.floor, np.ceil)
    )
    return Share(count=count, of=len(cases), value=round(value, 6), low=fewest.low, high=most.high)


def in_words(counted: Share) -> str:
    """As the commands print it.

    >>> in_words(Share.counted(81, 263))
    '81 of 263: 30.8% (25.5% to 36.6%)'
    """
    if not counted.of:
        return "no such visit"
    return f"{counted.count} of {counted.of}: {counted.value:.1%} ({counted.low:.1%} to {counted.high:.1%})"


def cleared(cases: Sequence[Case], limits: Array) -> Array:
    """The share of some visits that each of the limits would triage `routine`."""
    scores = np.sort([case.score for case in cases if case.movable and case.score is not None])
    always = sum(case.level == "routine" and not case.movable for case in cases)
    return np.asarray((always + np.searchsorted(scores, limits)) / len(cases))
