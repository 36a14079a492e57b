"""An exam's result, from those of its jobs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import sqlalchemy as sa
from pydantic import ValidationError

from clinical.jobs import input_of
from clinical.standing import worst
from clinical.visits import ExamInput, state_of
from core.pipeline.result import Result
from core.pipeline.triage import Calibration, Triage, TriageReason
from core.screening.exams.result import ExamResult, Eyes, EyeSummary, SortedPhotograph
from core.screening.exams.sorting import ExamJob
from core.screening.exams.summary import summarise
from store.records import Record
from store.sites import settings_in_force


def result_of(connection: sa.Connection, exam: Record, jobs: Sequence[Record]) -> ExamResult:
    given, calibration = ExamInput.model_validate(exam.input), calibration_for(connection, exam)
    return summarise(list(_shots(jobs)), given.protocol, absent_eye=given.absent_eye, calibration=calibration)


def calibration_for(connection: sa.Connection, record: Record) -> Calibration | None:
    fitted = settings_in_force(connection, record.clinic, record.site).calibration
    return Calibration(name=fitted.name, routine_below=fitted.routine_below) if fitted else None


def result_of_failure(exam: Record, jobs: Sequence[Record]) -> ExamResult:
    """For an exam that could not be summed up. It clears nothing, and keeps every sign that its jobs have shown."""
    level = worst([state_of(exam).carried, "ungradable"])
    reasons = [
        TriageReason(code="not_summed_up", detail="The photographs' results could not be summed up.", level=level)
    ]
    for job in jobs:
        with suppress(ValidationError):
            reasons += Triage.model_validate((job.result or {}).get("triage")).signs
    eye = EyeSummary(score=None, verdict="retake", missing_fields=(), retake_fields=(), best_shots={})
    return ExamResult(
        verdict="retake",
        eyes=Eyes(left=eye, right=eye),
        photographs=tuple(SortedPhotograph(job_id=job.id, use="not_analysed") for job in jobs),
        triage=Triage.of(reasons, ()),
    )


def _shots(jobs: Sequence[Record]) -> Iterator[ExamJob]:
    """The jobs as `summarise` takes them. Each rerun replaces the photograph's run before it."""
    latest: dict[str | None, str] = {}
    for job in jobs:
        result = Result.model_validate(job.result) if job.result else None
        is_triaged = job.ended or bool(result and result.triage)
        yield ExamJob(job.id, input_of(job).options, result, latest.get(job.photograph_id), is_triaged)
        latest[job.photograph_id] = job.id
