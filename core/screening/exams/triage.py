"""The triage of each eye and of the exam, from that of the photographs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from core.pipeline.triage import Calibration, Triage, TriageReason, doubt
from core.pipeline.triage_rule import EVERYTHING, NOT_CLEARED, WEAK_SIGNS, routine_below
from core.screening.exams.result import EyeSummary
from core.screening.exams.shots import Shot, to_rely_on
from core.screening.exams.weighing import eye_score, standing_reasons, telling_shots, visit_score
from core.values import Eye


@dataclass(frozen=True)
class Triaged:
    exam: Triage
    eyes: Mapping[Eye, Triage]


def triage_visit(
    summaries: Mapping[Eye, EyeSummary], shots: Sequence[Shot], calibration: Calibration | None
) -> Triaged:
    """Of the eyes in `summaries`. A photograph whose eye is unknown counts for the exam alone."""
    groups = {eye: [shot for shot in shots if shot.entry.eye == eye] for eye in (*summaries, None)}
    scores = {eye: score for eye, own in groups.items() if (score := eye_score(own)) is not None}
    telling = {eye: score for eye, score in scores.items() if telling_shots(groups[eye])}
    suspect = _suspect(telling, routine_below(calibration))

    triages: dict[Eye | None, Triage] = {}
    for eye, own in groups.items():
        reasons = [reason for shot in own for reason in standing_reasons(shot, own)]
        if eye in suspect and all(reason.level == "borderline" for reason in reasons):
            reasons.append(WEAK_SIGNS)
        doubts, not_assessed = _unseen(own, summaries[eye]) if eye else (_open_doubts(own), [])
        of_eye = (reason.model_copy(update={"eye": eye}) for reason in (*reasons, *doubts))
        triages[eye] = Triage.of(of_eye, not_assessed, scores.get(eye), calibration)
    exam = Triage.of(
        (reason for triage in triages.values() for reason in triage.reasons),
        (part for triage in triages.values() for part in triage.not_assessed),
        visit_score(list((telling or scores).values())),
        calibration,
    )
    return Triaged(exam, {eye: triages[eye] for eye in summaries})


def _suspect(scores: Mapping[Eye | None, float], limit: float) -> set[Eye | None]:
    """The eyes that keep the visit's score from being under the limit."""
    score = visit_score(list(scores.values()))
    if score is None or score < limit:
        return set()
    return {eye for eye, own in scores.items() if own >= min(limit, max(scores.values()))}


def _open_doubts(shots: Sequence[Shot]) -> list[TriageReason]:
    return [reason for shot in shots for reason in shot.open_doubts]


def _unseen(own: Sequence[Shot], summary: EyeSummary) -> tuple[list[TriageReason], list[str]]:
    """Doubt counts only from the shots that are relied on, not from those that were retaken."""
    if not own:
        return [doubt("eye_missing", "There is no photograph of this eye.")], list(EVERYTHING)
    relied_on = [shot.triage for shot in to_rely_on(own)]
    doubts = [reason for triage in relied_on for reason in triage.doubts]
    not_assessed = [part for triage in relied_on for part in triage.not_assessed]
    in_doubt = {shot.place_in_doubt for shot in own}
    # Not every field shows the macula or the disc, so one shot that settles the place is enough.
    settling = [shot.triage for shot in own if shot.is_accepted] or relied_on
    for place, not_cleared in NOT_CLEARED.items():
        if place not in in_doubt and any(place not in triage.not_assessed for triage in settling):
            doubts = [reason for reason in doubts if reason.code != not_cleared.code]
            not_assessed = [part for part in not_assessed if part != place]
    if summary.verdict == "retake":
        doubts.append(doubt("eye_incomplete", "A photograph of this eye is missing or has to be retaken."))
    return doubts, not_assessed
