"""One score for a visit. Repeated shots are averaged, so that taking more of them does not add up their errors."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import numpy as np
from scipy.special import expit, logit

from core.analyses.evidence.joins import joins
from core.pipeline.triage import TriageReason
from core.pipeline.triage_rule import POSSIBLE_EMERGENCY
from core.screening.exams.shots import Shot

# Probabilities are stored to four decimals.
_SUREST = 0.9999


def log_odds(probability: float) -> float:
    return float(logit(np.clip(probability, 1 - _SUREST, _SUREST)))


def eye_score(own: Sequence[Shot]) -> float | None:
    """The mean over its fields of the mean of each field's accepted shots; of all its shots if none was accepted."""
    scored = [shot for shot in own if shot.triage.score is not None]
    counted = [shot for shot in scored if shot.is_accepted] or scored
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
    return round(joins()["visit"].probability(visit_evidence(scores)), 4)


def standing_reasons(shot: Shot, own: Sequence[Shot]) -> list[TriageReason]:
    """A shot's signs, less those that other good shots of the same field outweigh. Nothing outweighs an urgent one."""
    repeats = [
        each.result.conditions
        for each in own
        if each.is_accepted and each.triage.score is not None and each.result and each.entry.field == shot.entry.field
    ]
    possible = [each for each in shot.triage.reasons if each.code == POSSIBLE_EMERGENCY.code and shot.is_accepted]
    signs = list(shot.triage.signs)
    if len(repeats) > 1 and shot.is_accepted and shot.entry.eye and shot.entry.field and shot.triage.score is not None:
        if _mean(each.emergency.probability for each in repeats) < joins()["emergency"].absent_below:
            possible = []
        if _mean(each.abnormal.probability for each in repeats) < joins()["abnormal"].absent_below:
            signs = [sign for sign in signs if sign.level == "urgent"]
    return signs + possible


def _mean(probabilities: Iterable[float | None]) -> float:
    return round(float(expit(fmean(log_odds(each) for each in probabilities if each is not None))), 4)
