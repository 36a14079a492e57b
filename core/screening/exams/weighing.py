"""One score for a visit. Repeated shots are averaged, so that taking more of them does not add up their errors."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import numpy as np
from scipy.special import expit, logit

from core.analyses.evidence.decisions import decisions
from core.pipeline.triage import Triage, TriageReason
from core.pipeline.triage_rule import POSSIBLE_EMERGENCY, routine_below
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
    return round(decisions()["visit"].probability(visit_evidence(scores)), 4)


def standing_reasons(shot: Shot, own: Sequence[Shot]) -> list[TriageReason]:
    """A shot's signs and its doubt about an emergency, less what other good shots of its field outweigh."""
    possible = [each for each in shot.triage.reasons if each.code == POSSIBLE_EMERGENCY.code and shot.is_accepted]
    repeats = [each.triage for each in own if each.entry.field == shot.entry.field and _can_vote(each)]
    reasons = [*shot.triage.signs, *possible]
    return [each for each in reasons if not (_can_vote(shot) and _is_outweighed(each, shot.triage, repeats))]


def _can_vote(shot: Shot) -> bool:
    return bool(shot.is_accepted and shot.entry.eye and shot.entry.field and shot.triage.score is not None)


def _is_outweighed(reason: TriageReason, own: Triage, repeats: Sequence[Triage]) -> bool:
    """Nothing outweighs an urgent sign. A tie goes to the other shots only if the field as a whole looks healthy."""
    against = sum(all(each.level != reason.level for each in triage.reasons) for triage in repeats)
    if reason.level == "urgent" or _mean(each.score for each in repeats) >= routine_below(None):
        return False
    is_in_its_score = reason.level == "refer" and (own.score or 0) >= routine_below(None)
    return 2 * against > len(repeats) or (2 * against == len(repeats) and is_in_its_score)


def _mean(probabilities: Iterable[float | None]) -> float:
    return round(float(expit(fmean(log_odds(each) for each in probabilities if each is not None))), 4)
