"""How soon a grader should look, and why."""

from collections.abc import Iterable
from typing import Literal, get_args

from pydantic import Field

from core.values import Eye, Frozen

Level = Literal["urgent", "refer", "borderline", "ungradable", "routine"]
LEVELS: tuple[Level, ...] = get_args(Level)
"""The worst first."""
Outcome = Literal["urgent", "refer", "ungradable", "routine"]
"""The levels that a person can sign."""
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
MACULA, DISC = "macula", "disc"


class Calibration(Frozen):
    """A clinic's or a site's own limit on the score."""

    name: str
    routine_below: float = Field(ge=0, le=1)


class TriageReason(Frozen):
    """A sign of disease, or something that keeps disease from being ruled out."""

    code: str
    detail: str
    level: Level = Field(description="What this reason alone would give.")
    eye: Eye | None = Field(default=None, description="In an exam, the eye that it is about, if that is known.")
    layers: tuple[str, ...] = Field(default=(), description="The masks in which a grader can check it.")


class Triage(Frozen):
    """A suggestion that orders the graders' queue. It is not a diagnosis."""

    level: Level = Field(description="`routine` only when everything was assessed and the eyes look healthy.")
    reasons: tuple[TriageReason, ...] = Field(description="The worst first.")
    not_assessed: tuple[str, ...] = Field(
        description="Where disease was neither found nor ruled out: names of analyses, `macula` or `disc`."
    )
    score: float | None = Field(
        default=None, ge=0, le=1, description="How likely any disease is. Null if `conditions` gave no answer."
    )
    calibration: str | None = Field(default=None, description="The calibration used; null for the shipped limit.")

    @classmethod
    def of(
        cls,
        reasons: Iterable[TriageReason],
        not_assessed: Iterable[str],
        score: float | None = None,
        calibration: Calibration | None = None,
    ) -> "Triage":
        ranked = sorted(dict.fromkeys(reasons), key=lambda reason: LEVELS.index(reason.level))
        unassessed = tuple(dict.fromkeys(not_assessed))
        level = ranked[0].level if ranked else "ungradable" if unassessed else "routine"
        name = calibration.name if calibration else None
        return cls(level=level, reasons=tuple(ranked), not_assessed=unassessed, score=score, calibration=name)

    @property
    def signs(self) -> tuple[TriageReason, ...]:
        """The reasons that are disease."""
        return tuple(reason for reason in self.reasons if reason.level in ("urgent", "refer"))

    @property
    def doubts(self) -> tuple[TriageReason, ...]:
        """The reasons that are something unseen."""
        return tuple(reason for reason in self.reasons if reason.level == "ungradable")


def doubt(code: str, detail: str) -> TriageReason:
    return TriageReason(code=code, detail=detail, level="ungradable")
