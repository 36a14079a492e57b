"""Where a visit stands. The queue, searches, metrics, retention and every report go by this."""

from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import Field

from core.pipeline.triage import LEVELS, Level
from core.values import Frozen
from store.reviews import ReadingStage, Review

Stage = Literal["analysing", ReadingStage, "signed"]


class Standing(Frozen):
    """Where the visit stands."""

    stage: Stage
    level: Level | None = Field(
        description="Once signed, the outcome. Until then, the worst of the triage and the outcomes not yet replaced."
    )
    report: Literal["preliminary", "final", "amended"]


def standing_of(
    reviews: Sequence[Review], *, settled: bool, triage: Level | None, passed: bool, editions: int, masked: bool = False
) -> Standing:
    """`passed`: a grader has asked for an arbitrator. `editions` counts the final reports issued for this patient.

    With `masked`, it is the standing that a second reader sees.
    """
    if signed := signed_review(reviews):
        return Standing(stage="signed", level=signed.outcome, report="amended" if editions > 1 else "final")
    readings = len(present_round(reviews))
    stage: Stage = "arbitration" if passed or readings > 1 else "second_reading" if readings else "first_reading"
    outcomes = (each.outcome for each in unreplaced(reviews) if not (masked and each.masked))
    return Standing(stage=stage if settled else "analysing", level=worst([triage, *outcomes]), report="preliminary")


def present_round(reviews: Sequence[Review]) -> list[Review]:
    """The latest first reading and what has followed it, unless the visit has changed since."""
    return [each for each in reviews if each.round == reviews[-1].round and not each.outdated]


def signed_review(reviews: Sequence[Review]) -> Review | None:
    return next((each for each in present_round(reviews) if each.final), None)


def unreplaced(reviews: Sequence[Review]) -> list[Review]:
    """The last final review, outdated or not, and those of later rounds."""
    final = next((each for each in reversed(reviews) if each.final), None)
    return [each for each in reviews if final is None or each is final or each.round > final.round]


def seconded_by(review: Review, reviews: Sequence[Review]) -> list[Review]:
    """The first reading with whose outcome this second reading agrees. Its reader could not see those findings."""
    firsts = (each for each in reviews if (each.round, each.stage) == (review.round, "first_reading"))
    return [each for each in firsts if review.stage == "second_reading" and each.outcome == review.outcome]


def worst(levels: Iterable[Level | None]) -> Level | None:
    return min(filter(None, levels), key=LEVELS.index, default=None)


def is_milder(level: Level, than: Level | None) -> bool:
    return than is not None and LEVELS.index(level) > LEVELS.index(than)
