"""The `quality` section of a result."""

from typing import Literal, get_args

from pydantic import Field

from core.values import Frozen, Section

Verdict = Literal["accept", "retake"]
Unsuitable = Literal["several_eyes", "false_colour"]
"""Reasons for which a retina cannot be judged at all, however sharp it is."""
_LOWEST_GRADABLE = 3
QUARTER_READABLE_FROM = 2
"""Experts often call a photograph usable when a quarter of it scores between this and the boundary for a retake."""


class Reason(Frozen):
    """A fault, and one action for the photographer."""

    code: str
    advice: str


class Quadrants(Frozen):
    """Scores from 1 to 5 for the quarters of the field of view, as displayed."""

    top_left: float
    top_right: float
    bottom_right: float
    bottom_left: float

    def under(self, limit: float) -> list[str]:
        return [quarter for quarter, score in self if score < limit]


class Quality(Section):
    """Whether to keep the photograph."""

    score: float = Field(ge=1, le=5)
    grade: int = Field(ge=1, le=5, description="The score rounded: 1-2 ungradable, 3 usable, 4-5 good.")
    verdict: Verdict
    reasons: tuple[Reason, ...] = Field(default=(), description="The main one first.")
    quadrants: Quadrants | None = None

    def retaken_for(self, *causes: Reason) -> "Quality":
        """With these as its main reasons."""
        reasons = tuple(dict.fromkeys((*causes, *self.reasons)))
        return self.model_copy(update={"verdict": "retake", "reasons": reasons}) if causes else self

    @property
    def gradable(self) -> bool:
        """By the grade, not the verdict: a sharp photograph of the wrong eye is also told to retake."""
        return self.grade >= _LOWEST_GRADABLE

    @property
    def rules_out(self) -> bool:
        """Whether every part can be read, so that finding nothing may count as nothing being there."""
        is_clear = all(reason.code not in ("macula_unreadable", "too_small") for reason in self.reasons)
        return self.gradable and is_clear and not (self.quadrants and self.quadrants.under(QUARTER_READABLE_FROM))

    @property
    def unsuitable(self) -> Unsuitable | None:
        codes = {reason.code for reason in self.reasons}
        return next((code for code in get_args(Unsuitable) if code in codes), None)
