"""One score for a visit. Repeated shots are averaged, so that taking more of them does not add up their errors."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import numpy as np
from scipy.special import expit, logit

from core.analyses.evidence.decisions import decisions
from core.pipeline.triage import TriageReason
from core.pipeline.triage_rule import POSSIBLE_EMERGENCY, routine_below
from core.screening.exams.shots import Shot

# Probabilities are stored to four decimals.
_SUREST = 0.9999


def log_odds(probability: float) -> float:
    return float(logit(np.clip(probability, 1 - _SUREST, _SUREST)))


def telling_shots(own: Sequence[Shot]) -> list[Shot]:
    """The accepted ones; but while a sign stands, those that show one, so that no other sinks it in the queue."""
    scored = [shot for shot in own if shot.triage.score is not None]
    with_signs = [shot for shot in scored if set(shot.triage.signs).intersection(standing_reasons(shot, own))]
    return with_signs or [shot for shot in scored if shot.is_accepted]


def eye_score(own: Sequence[Shot]) -> float | None:
    """The mean over its fields of the mean of each field's telling shots; of all its shots if none is telling."""
    counted = telling_shots(own) or [shot for shot in own if shot.triage.score is not None]
    fields = {shot.entry.field for shot in counted}
    means = [_mean(shot.triage.score for shot in counted if shot.entry.field == field) for field in fields]
    return _mean(means) if means else None


def visit_evidence(scores: Iterable[float]) -> Mapping[str, float]:
    ranked = sorted(map(log_odds, scores))
    return {"worse_eye": ranked[-1], "better_eye": ranked[0]}


def visit_score(scores: Sequence[float]) -> float | None:
    """From its eyes' scores. An eye alone is judged as a lone photograph is."""
    if len(scores) < 2:
        return next(iter(scores), None)
    return round(decisions()["visit"].probability(visit_evidence(scores)), 4)


def standing_reasons(shot: Shot, own: Sequence[Shot]) -> list[TriageReason]:
    """A shot's signs, or else its doubt about an emergency, less what its repeats outweigh.

    They outweigh nothing unless they look healthy together with it, and never an urgent sign.
    """
    voters = [each for each in own if _repeats(each, shot)]
    look_healthy = bool(voters) and _mean(each.triage.score for each in voters) < routine_below(None)

    def is_outvoted(agree: int, *, by_a_tie: bool = False) -> bool:
        return look_healthy and 2 * agree < len(voters) + by_a_tie

    # A sign that the score does not reflect, such as exudates, is not answered by the others' scores.
    is_in_its_score = (shot.triage.score or 0) >= routine_below(None)
    is_stray = is_outvoted(sum(bool(each.triage.signs) for each in voters), by_a_tie=is_in_its_score)
    if signs := [each for each in shot.triage.signs if each.level == "urgent" or not is_stray]:
        return signs
    is_open = shot.may_be_emergency and not is_outvoted(sum(each.may_be_emergency for each in voters))
    return [POSSIBLE_EMERGENCY] if is_open else []


def _repeats(other: Shot, shot: Shot) -> bool:
    """Whether both are good views of one field, and the other has all in view that the shot has."""
    same_field = other.entry.field == shot.entry.field
    sees_as_much = set(other.triage.not_assessed) <= set(shot.triage.not_assessed)
    return _can_vote(shot) and _can_vote(other) and same_field and sees_as_much


def _can_vote(shot: Shot) -> bool:
    # Two shots of the field `other` need not show the same retina.
    is_placed = shot.entry.eye and shot.entry.field not in (None, "other")
    return bool(shot.is_accepted and is_placed and shot.triage.score is not None)


def _mean(probabilities: Iterable[float | None]) -> float:
    return round(float(expit(fmean(log_odds(each) for each in probabilities if each is not None))), 4)
