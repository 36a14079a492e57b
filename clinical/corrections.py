"""Correcting a visit's or a photograph's patient, time and details."""

from collections.abc import Sequence
from datetime import datetime
from typing import Self

from pydantic import ConfigDict, Field, model_validator

from clinical.disputes import settle_disputes
from clinical.exams import enrol_at, open_visit_for, visit_of_the_day
from clinical.fields import AbsentEye, Reference
from clinical.filing import DETAILS, Details, Filing, one_patient, stated_time
from clinical.issuing import amend_report
from clinical.jobs import state_of
from clinical.moving import give_visit, merge_visit, move_photograph
from clinical.refiling import refile_job, refile_visit, set_fields
from clinical.runs import current_runs, note_on_job, refuse_withdrawn
from clinical.upkeep import redate, refresh_patient, reopen, tidy_after_patient
from clinical.visits import Visit, lock_visit
from core.screening.exams.protocols import Protocol
from store.kinds import EXAM, JOB
from store.patients import get_patient
from store.records import Record, children_of, get_record, require_record
from store.sites import settings_in_force
from store.transaction import Transaction


class Correction(Details, Filing):
    """Only what is sent changes, and null takes a value away. Another patient clears the personal details not sent."""

    model_config = ConfigDict(extra="forbid")

    reference: Reference | None = None

    @model_validator(mode="after")
    def _keeps_a_time(self) -> Self:
        if "taken_at" in self.model_fields_set and self.taken_at is None:
            raise ValueError("`taken_at` cannot be taken away: send the right time")
        return self

    def sent(self, *names: str) -> dict[str, str | None]:
        return self.model_dump(mode="json", include=self.model_fields_set & set(names))


class ExamCorrection(Correction):
    """It holds for the exam's photographs too."""

    protocol: Protocol | None = None
    absent_eye: AbsentEye | None = None


class JobCorrection(Correction):
    """It holds for every run of the job's photograph."""

    exam_id: str | None = Field(
        default=None,
        max_length=64,
        description="Moves the photograph to this exam and its patient, or with null to an exam of its own.",
    )


def correct_exam(transaction: Transaction, exam: Record, correction: ExamCorrection) -> Record:
    """Returns the exam that now holds its photographs."""
    before = lock_visit(transaction, exam)
    connection, exam = transaction.connection, before.exam
    transaction.audit("correct", exam)
    if correction.sent("patient"):
        settle_disputes(transaction, children_of(connection, exam.id, JOB))
        refile_visit(transaction, exam, _patient_id(transaction, exam, correction))
    refiled, jobs = transaction.require(exam), children_of(connection, exam.id, JOB)
    if refiled.patient_id != exam.patient_id:
        transaction.audit("correct", refiled)
    sharing_reference = [job for job in jobs if job.reference == refiled.reference]
    set_fields(transaction, [exam, *sharing_reference], correction.sent("reference"))
    set_fields(transaction, [exam], correction.sent(*DETAILS))
    _set_details(transaction, jobs, correction)
    if correction.taken_at:
        transaction.amend(exam.id, taken_at=_set_time(transaction, exam, jobs, correction.taken_at).isoformat())
    if refiled.patient_id != exam.patient_id or correction.taken_at:
        redate(transaction, lock_visit(transaction, exam))
        if (staying := merge_visit(transaction, exam)).id != exam.id:
            exam, before = staying, lock_visit(transaction, staying)
            transaction.audit("correct", exam)
            set_fields(transaction, [exam], correction.sent("reference"))
    asked = correction.sent("protocol", "absent_eye")
    if any(getattr(before.given, name) != value for name, value in asked.items()):
        set_fields(transaction, [exam], asked)
        reopen(transaction, exam)
    _refresh_and_amend(transaction, before)
    return exam


def correct_job(transaction: Transaction, job: Record, correction: JobCorrection, *, site: str | None = None) -> None:
    """`site` is the only one whose exams the photograph may be moved to."""
    connection, job = transaction.connection, transaction.require(job)
    refuse_withdrawn(job)
    transaction.audit("correct", job)
    before = _visit_of(transaction, job)
    if correction.sent("exam_id", "patient"):
        settle_disputes(transaction, current_runs(connection, job))
    if correction.taken_at:
        _set_time(transaction, job, current_runs(connection, job), correction.taken_at)
    if correction.exam_id not in (None, job.parent_id):
        exam = require_record(connection, job.clinic, EXAM, str(correction.exam_id), site=site)
        _move_to(transaction, job, exam, correction)
    else:
        _place(transaction, transaction.require(job), correction)
    set_fields(transaction, current_runs(connection, job), correction.sent("reference"))
    _set_details(transaction, current_runs(connection, job), correction)
    corrected = transaction.require(job)
    if (corrected.patient_id, corrected.parent_id) != (job.patient_id, job.parent_id):
        transaction.audit("correct", corrected)
    if visit := _visit_of(transaction, corrected):
        if _is_alone(visit, job):
            _copy_to_visit(transaction, visit, corrected, correction)
        _refresh_and_amend(transaction, before if before and before.id == visit.id else visit)


def _refresh_and_amend(transaction: Transaction, before: Visit) -> None:
    """After a correction, update the visit's time, warnings and history, and amend its report if that has changed."""
    redate(transaction, lock_visit(transaction, before.exam))
    refresh_patient(transaction, transaction.require(before.exam))
    amend_report(transaction, before, lock_visit(transaction, before.exam))


def _move_to(transaction: Transaction, job: Record, exam: Record, correction: JobCorrection) -> None:
    """If the exam has no patient, it takes the corrected one, or that of a photograph that was in no exam."""
    if patient := get_patient(transaction.connection, exam.patient_id):
        one_patient(correction.identity, known=patient.identity)
    elif correction.identity:
        refile_visit(transaction, exam, enrol_at(transaction.connection, exam.clinic, exam.site, correction.identity))
    elif job.parent_id is None:
        refile_visit(transaction, exam, job.patient_id)
    move_photograph(transaction, job, exam)
    set_fields(transaction, current_runs(transaction.connection, job), {"reference": exam.reference})


def _place(transaction: Transaction, job: Record, correction: JobCorrection) -> None:
    """Move the photograph to the visit that fits its corrected patient and time."""
    assert job.taken_at
    connection, visit = transaction.connection, _visit_of(transaction, job)
    patient_id = _patient_id(transaction, job, correction) if correction.sent("patient") else job.patient_id
    if visit is None:
        former = get_patient(connection, job.patient_id)
        for run in current_runs(connection, job):
            refile_job(transaction, run, patient_id)
        give_visit(transaction, job)
        tidy_after_patient(transaction, former)
        return
    wants_own_exam = correction.sent("exam_id") == {"exam_id": None}
    is_anothers = patient_id != job.patient_id
    if not (wants_own_exam or is_anothers or (correction.taken_at and _has_left_the_day(transaction, visit, job))):
        return
    exam = None if wants_own_exam else visit_of_the_day(transaction, job, patient_id, job.taken_at)
    if exam:
        move_photograph(transaction, job, exam)
    elif _is_alone(visit, job):
        refile_visit(transaction, visit.exam, patient_id)
    else:
        opened = open_visit_for(
            transaction, job, patient_id, job.taken_at, reference=None, protocol=visit.given.protocol
        )
        move_photograph(transaction, job, opened)


def _has_left_the_day(transaction: Transaction, visit: Visit, job: Record) -> bool:
    """Whether the job's new date takes it out of an unsigned visit that was opened automatically for one day."""
    zone = settings_in_force(transaction.connection, job.clinic, job.site).zone
    days = {each.taken_at.astimezone(zone).date() for each in (visit.exam, job) if each.taken_at}
    return visit.state.gathered and not visit.every_review and job.patient_id is not None and len(days) > 1


def _copy_to_visit(transaction: Transaction, visit: Visit, job: Record, correction: Correction) -> None:
    """A correction to a visit's only photograph applies to the visit too."""
    set_fields(transaction, [visit.exam], correction.sent("reference", *DETAILS))
    if correction.taken_at and visit.given.taken_at and job.taken_at:
        transaction.amend(visit.id, taken_at=job.taken_at.isoformat())


def _visit_of(transaction: Transaction, job: Record) -> Visit | None:
    exam = get_record(transaction.connection, job.parent_id) if job.parent_id else None
    return lock_visit(transaction, exam) if exam else None


def _is_alone(visit: Visit, job: Record) -> bool:
    return all(run.photograph_id == job.photograph_id for run in visit.runs)


def _patient_id(transaction: Transaction, record: Record, correction: Correction) -> str | None:
    """The corrected patient's id. Sending the present identifier without an issuer keeps the present patient."""
    wanted, present = correction.identity, get_patient(transaction.connection, record.patient_id)
    if wanted and present and wanted.describes(present.identity) and not correction.sent("issuer"):
        return present.id
    return enrol_at(transaction.connection, record.clinic, record.site, wanted)


def _set_details(transaction: Transaction, jobs: Sequence[Record], correction: Correction) -> None:
    """Set the corrected details, and forget the DICOM header's values for them."""
    details = correction.sent(*DETAILS)
    set_fields(transaction, jobs, details)
    for job in jobs if details else ():
        header = state_of(job).header_details.model_copy(update=dict.fromkeys(details))
        note_on_job(transaction, job, header_details=header)


def _set_time(transaction: Transaction, about: Record, jobs: Sequence[Record], moment: datetime) -> datetime:
    taken_at = stated_time(moment, settings_in_force(transaction.connection, about.clinic, about.site).zone)
    for job in jobs:
        transaction.amend(job.id, taken_at_source="request")
        transaction.update(job.id, taken_at=taken_at)
        note_on_job(transaction, job, doubtful_date=False)
    return taken_at
