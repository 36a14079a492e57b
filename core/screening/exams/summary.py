"""One score and verdict for each eye."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import get_args

from core.analyses.obstacles import TO_SCREENING
from core.analyses.quality.grading import RETAKE_BELOW
from core.analyses.quality.result import QUARTER_READABLE_FROM
from core.pipeline.triage import Calibration
from core.pipeline.triage_rule import asks_for_triage
from core.screening.exams.findings import findings_of
from core.screening.exams.overlap import NASAL_COLUMN, Coverage, best_of, coverage
from core.screening.exams.protocols import Protocol, required_fields
from core.screening.exams.result import ExamResult, Eyes, EyeSummary, SortedPhotograph
from core.screening.exams.shots import Shot, shots_of
from core.screening.exams.sorting import ExamJob, merit, sort_jobs
from core.screening.exams.triage import triage_visit
from core.values import Eye, Place, RetinalField

# A neighbouring field cannot stand in for a shot with these faults. It shows the macula only at its rim, and it cannot
# tell whether a label is right.
_BEYOND_COVER = {"macula_unreadable", "wrong_eye", "wrong_field", *(each.code for each in TO_SCREENING)}
_EYES: tuple[Eye, ...] = ("right", "left")
_ABSENT = EyeSummary(score=None, verdict="accept", missing_fields=(), retake_fields=(), best_shots={}, absent=True)


def summarise(
    jobs: Sequence[ExamJob],
    protocol: Protocol | None,
    *,
    absent_eye: Eye | None = None,
    calibration: Calibration | None = None,
) -> ExamResult:
    """A photograph of the `absent_eye` shows that it is not absent, and that eye then counts as any other."""
    required, by_id = required_fields(protocol), {job.job_id: job for job in jobs}
    photographs = sort_jobs(jobs, required)
    shots = shots_of(jobs, photographs)
    own = {eye: [shot for shot in shots if shot.entry.eye == eye] for eye in (*_EYES, None)}
    present = [eye for eye in _EYES if eye != absent_eye or any(shot.entry.use != "external" for shot in own[eye])]
    eyes = {eye: _summarise_eye(eye, photographs, by_id, required) for eye in present}
    triage = None
    if any(asks_for_triage(job.options) for job in jobs):
        eyes = {eye: _asking_for_unseen(summary, own[eye]) for eye, summary in eyes.items()}
        if all(job.ended for job in jobs):
            triaged = triage_visit(eyes, shots, calibration)
            eyes = {eye: summary.model_copy(update={"triage": triaged.eyes[eye]}) for eye, summary in eyes.items()}
            triage = triaged.exam
    eyes = {
        eye: summary.model_copy(update={"findings": findings_of(own[eye], own[None], summary)})
        for eye, summary in eyes.items()
    }
    return ExamResult(
        verdict="accept" if all(summary.verdict == "accept" for summary in eyes.values()) else "retake",
        eyes=Eyes(left=eyes.get("left", _ABSENT), right=eyes.get("right", _ABSENT)),
        photographs=tuple(photographs),
        triage=triage,
    )


def _asking_for_unseen(summary: EyeSummary, own: Sequence[Shot]) -> EyeSummary:
    """Triage needs an accepted view of the macula and of the disc, under any protocol or none."""
    views = [shot.result.anatomy.shows for shot in own if shot.is_accepted and shot.result and shot.result.anatomy]
    unseen = [place for place in get_args(Place) if not any(shows is None or place in shows for shows in views)]
    if summary.verdict == "retake" or not unseen:
        return summary
    missing = tuple(place for place in unseen if place not in summary.best_shots)
    to_retake = tuple(place for place in unseen if place in summary.best_shots)
    return summary.model_copy(update={"verdict": "retake", "missing_fields": missing, "retake_fields": to_retake})


def _summarise_eye(
    eye: Eye, photographs: Sequence[SortedPhotograph], shots: Mapping[str, ExamJob], required: Sequence[RetinalField]
) -> EyeSummary:
    retinal = [each for each in photographs if each.eye == eye and each.use in ("best", "field_unknown")]
    best = {each.field: each for each in retinal if each.field}
    shown = {
        field: coverage(shot.result.quality, eye, field, inverted=shot.options.camera_inverts)
        for field in NASAL_COLUMN
        if field in best and (shot := shots[best[field].job_id]).result
    }
    joined = best_of(shown.values())
    # A field that the protocol does not ask for can cover for a neighbour, but never counts against the eye.
    counted = [field for field in shown if field in required or not required]
    missing = tuple(field for field in required if field not in best)
    to_retake = [field for field in counted if not _will_do(best[field], shown[field], joined)]

    score: float | None
    if counted:
        score = round(fmean(joined[patch] for patch in best_of(shown[field] for field in counted)), 1)
        if score < RETAKE_BELOW and not to_retake:
            # Each shot just passes, but on the same readable retina.
            to_retake = [field for field in counted if min(joined[patch] for patch in shown[field]) < RETAKE_BELOW]
        enough = not to_retake
    else:
        fallback = max(retinal, key=merit, default=None)
        score, enough = (fallback.score, fallback.verdict == "accept") if fallback else (None, False)
    return EyeSummary(
        score=score,
        verdict="accept" if enough and not missing else "retake",
        missing_fields=missing,
        retake_fields=tuple(to_retake),
        best_shots={field: each.job_id for field, each in best.items()},
    )


def _will_do(photograph: SortedPhotograph, own: Coverage, joined: Coverage) -> bool:
    """It was accepted, or its neighbours show its weak parts well enough."""
    if photograph.verdict == "accept":
        return True
    faults, is_macular = {reason.code for reason in photograph.reasons}, photograph.field == "macula"
    # Only the macula's own field has to show it.
    is_excused = not is_macular and "macula_unreadable" in faults
    if not _BEYOND_COVER.isdisjoint(faults - {"macula_unreadable"} if is_excused else faults):
        return False
    weak = [patch for patch, score in own.items() if score < RETAKE_BELOW]
    uncovered = [joined[patch] for patch in weak if joined[patch] < RETAKE_BELOW]
    if is_macular:
        return 0 < len(weak) <= 2 and not uncovered
    is_made_up_for = len(uncovered) <= 2 and len(uncovered) < len(weak)
    return is_made_up_for and all(score > QUARTER_READABLE_FROM for score in uncovered) if weak else is_excused
