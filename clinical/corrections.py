"""Putting right the patient, date, reference or protocol of a record, and moving a photograph to another exam."""

from collections.abc import Sequence

from pydantic import ConfigDict, Field

from clinical.exams import (
    ExamInput,
    draft_exam_as_given,
    file_exam,
    file_job,
    refuse_overfull,
    refuse_several_patients,
)
from clinical.fields import Reference
from clinical.filing import Filing, one_patient
from clinical.jobs import refuse_withdrawn
from clinical.runs import current_runs, outline_jobs, settle_disputes, state_under
from core.screening.exams.protocols import Protocol
from store.kinds import EXAM, JOB
from store.patients import enrol, get_patient
from store.records import Record, children_of, require_record
from store.transaction import Transaction


class Correction(Filing):
    """Only what is sent changes. Null takes away a patient, a reference, a protocol or an exam."""

    model_config = ConfigDict(extra="forbid")

    reference: Reference | None = None


class ExamCorrection(Correction):
    """It holds for the exam's photographs too."""

    protocol: Protocol | None = None


class JobCorrection(Correction):
    """It holds for every run of the job's photograph."""

    exam_id: str | None = Field(
        default=None, max_length=64, description="Moves the photograph to this exam and its patient."
    )


def correct_exam(transaction: Transaction, exam: Record, correction: ExamCorrection) -> None:
    exam, sent = transaction.require(exam), correction.model_fields_set
    transaction.audit("correct", exam)
    jobs = children_of(transaction.connection, exam.id, JOB)
    if "reference" in sent:
        sharing = [job for job in jobs if job.reference == exam.reference]
        _set_reference(transaction, [exam, *sharing], correction.reference)
    if "protocol" in sent and correction.protocol != exam.input["protocol"]:
        transaction.announce("amended", transaction.amend(exam.id, protocol=correction.protocol))
    if correction.taken_at:
        transaction.amend(exam.id, taken_at=correction.model_dump(mode="json")["taken_at"])
        _set_time(transaction, jobs, correction)
    if "patient" in sent:
        settle_disputes(transaction, jobs)
        filed = file_exam(transaction, exam, _patient_id(transaction, exam, correction))
        if filed.patient_id != exam.patient_id:
            transaction.audit("correct", filed)
    transaction.announce("changed", transaction.require(exam))


def correct_job(transaction: Transaction, job: Record, correction: JobCorrection) -> None:
    job, sent = transaction.require(job), correction.model_fields_set
    refuse_withdrawn(job)
    transaction.audit("correct", job)
    if sent & {"exam_id", "patient"}:
        settle_disputes(transaction, current_runs(transaction.connection, job))
    if "exam_id" in sent and correction.exam_id != job.parent_id:
        _move(transaction, job, _destination(transaction, job, correction))
    if "patient" in sent:
        _refile(transaction, transaction.require(job), correction)
    if "reference" in sent:
        _set_reference(transaction, current_runs(transaction.connection, job), correction.reference)
    if correction.taken_at:
        _set_time(transaction, current_runs(transaction.connection, job), correction)
    corrected = transaction.require(job)
    if (corrected.patient_id, corrected.parent_id) != (job.patient_id, job.parent_id):
        transaction.audit("correct", corrected)


def _patient_id(transaction: Transaction, record: Record, correction: Correction) -> str | None:
    """Repeating the present identifier, with no word on the issuer, changes nothing."""
    wanted, present = correction.identity, get_patient(transaction.connection, record.patient_id)
    if wanted and present and wanted.describes(present.identity) and "issuer" not in correction.model_fields_set:
        return present.id
    return enrol(transaction.connection, record.clinic, wanted) if wanted else None


def _destination(transaction: Transaction, job: Record, correction: JobCorrection) -> Record | None:
    if correction.exam_id is None:
        return None
    exam = require_record(transaction.connection, job.clinic, EXAM, correction.exam_id)
    refuse_several_patients(transaction.connection, exam)
    if patient := get_patient(transaction.connection, exam.patient_id):
        one_patient(correction.identity, known=patient.identity)
    elif correction.identity:
        return file_exam(transaction, exam, enrol(transaction.connection, job.clinic, correction.identity))
    elif job.patient_id and not job.parent_id:
        return file_exam(transaction, exam, job.patient_id)
    return exam


def _refile(transaction: Transaction, job: Record, correction: Correction) -> None:
    """An exam is one patient's, so a photograph that is another's leaves for an exam of its own."""
    patient_id, runs = _patient_id(transaction, job, correction), current_runs(transaction.connection, job)
    if job.parent_id is None:
        for run in runs:
            file_job(transaction, run, patient_id)
        return
    exam = require_record(transaction.connection, job.clinic, EXAM, job.parent_id)
    if {each.id for each in outline_jobs(transaction.connection, [exam.id])[exam.id]} <= {run.id for run in runs}:
        file_exam(transaction, exam, patient_id)
    elif patient_id != exam.patient_id:
        impersonal = {"reference": None, "study_instance_uid": None}
        draft = draft_exam_as_given(transaction.settings, job.clinic, ExamInput.model_validate(exam.input | impersonal))
        _move(transaction, job, transaction.create(draft.with_columns(patient_id=patient_id))[0])


def _move(transaction: Transaction, job: Record, exam: Record | None) -> None:
    runs = current_runs(transaction.connection, job)
    # Two visits without a patient may be two people's.
    states = {run.id: run.state if run.patient_id else state_under(run.state, None) for run in runs}
    moved = [transaction.update(run.id, parent_id=exam.id if exam else None, state=states[run.id]) for run in runs]
    if exam:
        # The reference of the exam that it leaves may name that one's patient.
        _set_reference(transaction, moved, exam.reference)
        for run in moved:
            file_job(transaction, run, exam.patient_id)
        for run in moved:
            transaction.announce("joined", run)
        if not exam.study_instance_uid:
            refuse_overfull(transaction, exam)
    for run in runs:
        transaction.announce("left", run)


def _set_reference(transaction: Transaction, records: Sequence[Record], reference: str | None) -> None:
    for record in records:
        transaction.amend(record.id, reference=reference)
        transaction.update(record.id, reference=reference)


def _set_time(transaction: Transaction, jobs: Sequence[Record], correction: Correction) -> None:
    for job in jobs:
        transaction.amend(job.id, taken_at_source="request")
        transaction.update(job.id, taken_at=correction.taken_at)
    for job in jobs:
        transaction.announce("redated", job)
