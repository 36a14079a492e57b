"""Sorts a visit's photographs by eye and field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from core.analyses.anatomy.result import Anatomy
from core.analyses.quality.reasons import DISC_AT_RIM
from core.pipeline.options import Options
from core.pipeline.result import Result
from core.pipeline.triage_rule import quality_for_triage
from core.screening.exams.result import SortedPhotograph, Use
from core.values import Eye, RetinalField

RETINAL_USES: tuple[Use, ...] = ("best", "surpassed", "field_unknown", "eye_unknown")
"""The uses of a photograph that shows a retina and has not been run again."""


@dataclass(frozen=True)
class ExamJob:
    """One job of an exam. Without a result, it failed or was canceled before its verdict."""

    job_id: str
    options: Options
    result: Result | None
    rerun_of: str | None = None
    ended: bool = True
    """It has ended, or at least has its triage."""


def runs_by_photograph(shots: Sequence[ExamJob]) -> list[list[ExamJob]]:
    """Each photograph's runs, the latest first."""
    by_id = {shot.job_id: shot for shot in shots}
    followed = {shot.rerun_of for shot in shots}
    photographs = [[shot] for shot in shots if shot.job_id not in followed]
    for runs in photographs:
        while earlier := by_id.get(runs[-1].rerun_of or ""):
            runs.append(earlier)
    return photographs


def sort_jobs(shots: Sequence[ExamJob], required: Sequence[RetinalField] = ()) -> list[SortedPhotograph]:
    """An entry for each shot, in order. Of each eye and field, the best is an accepted one, then the highest scored."""
    analysed = ([run.job_id for run in runs if run.result] for runs in runs_by_photograph(shots))
    rerun = {job_id for job_ids in analysed for job_id in job_ids[1:]}
    entries = [_entry(shot, rerun=shot.job_id in rerun) for shot in shots]
    anatomies = {shot.job_id: shot.result.anatomy for shot in shots if shot.result and shot.result.anatomy}
    entries = [_with_disc_seen(entry, entries, anatomies) for entry in entries]
    best: dict[str, RetinalField] = {}
    for eye in ("left", "right"):
        placed = [entry for entry in entries if entry.use == "surpassed" and entry.eye == eye]
        best |= {entry.job_id: field for field, entry in _best_shots(placed, required, anatomies).items()}
    return [
        entry.model_copy(update={"use": "best", "field": best[entry.job_id]}) if entry.job_id in best else entry
        for entry in entries
    ]


def _with_disc_seen(
    entry: SortedPhotograph, entries: Sequence[SortedPhotograph], anatomies: Mapping[str, Anatomy]
) -> SortedPhotograph:
    """A shot whose only fault is a disc at the rim is kept once another shot of the eye shows the disc."""
    codes = [reason.code for reason in entry.reasons]
    if not entry.eye or codes[:1] != [DISC_AT_RIM]:
        return entry
    others = (each for each in entries if each.eye == entry.eye and each.verdict == "accept" and each.use != "rerun")
    if any("disc" in (anatomies[each.job_id].shows or ()) for each in others if each.job_id in anatomies):
        return entry.model_copy(update={"verdict": "accept", "reasons": entry.reasons[1:]})
    return entry


def _best_shots(
    placed: Sequence[SortedPhotograph], required: Sequence[RetinalField], anatomies: Mapping[str, Anatomy]
) -> dict[RetinalField, SortedPhotograph]:
    """Each field's best. A required field with no accepted shot of its own takes a spare, adequate one."""
    # The id settles ties, so that the order of arrival never matters.
    ranked = sorted(placed, key=lambda entry: (merit(entry), entry.job_id))
    best = {entry.field: entry for entry in ranked if entry.field}
    spare = ranked[::-1]
    for field in required:
        if field in best and best[field].verdict == "accept":
            continue
        for entry in (each for each in spare if each.job_id in anatomies and each.field not in (None, field)):
            successors = [each for each in spare if each.field == entry.field and each is not entry]
            is_spare = entry.field not in required or any(each.verdict == "accept" for each in successors)
            is_better = field not in best or entry.verdict == "accept"
            if field in anatomies[entry.job_id].adequate_as and is_spare and is_better:
                spare.remove(entry)
                best = {name: each for name, each in best.items() if each is not entry}
                best |= {field: entry} | {each.field: each for each in successors[:1] if each.field}
                break
    return best


def merit(photograph: SortedPhotograph) -> tuple[bool, float]:
    return photograph.verdict == "accept", photograph.score or 0


def prominence(photograph: SortedPhotograph) -> tuple[bool, bool, bool, float]:
    """Which shot best stands for its eye: an accepted one, then one of the macula, which matters most to sight."""
    accepted, score = merit(photograph)
    return accepted, photograph.use == "best", photograph.field == "macula", score


def _entry(shot: ExamJob, *, rerun: bool) -> SortedPhotograph:
    if shot.result is None:
        return SortedPhotograph(job_id=shot.job_id, use="not_analysed")
    eye, field = _place(shot.result, shot.options)
    use: Use = "eye_unknown" if eye is None else "field_unknown" if field is None else "surpassed"
    if shot.result.image.kind != "fundus":
        use, field = "external" if shot.result.image.kind == "external" else "not_fundus", None
    quality = quality_for_triage(shot.result)
    return SortedPhotograph(
        job_id=shot.job_id,
        use="rerun" if rerun else use,
        eye=eye,
        field=field,
        score=quality.score,
        verdict=quality.verdict,
        reasons=quality.reasons,
    )


def _place(result: Result, stated: Options) -> tuple[Eye | None, RetinalField | None]:
    """What the request or a DICOM header states, unless contradicted; otherwise what the photograph shows."""
    eye = stated.eye or result.image.dicom_eye
    field = None if stated.field == "external" else stated.field or result.image.dicom_field
    if (anatomy := result.anatomy) is None:
        return eye, field
    contradicted = stated.contradicted(anatomy)
    return (
        anatomy.eye if eye is None or "eye" in contradicted else eye,
        anatomy.field if field is None or "field" in contradicted else field,
    )
