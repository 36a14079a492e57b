"""Accepting a visit's photographs as an exam."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from pydantic import Field

from clinical.fields import ExamOptions, JobFields
from clinical.filing import one_patient
from clinical.jobs import draft_job
from clinical.runs import is_dated, outline_jobs, state_on_joining, state_under
from core.errors import AnalysisError
from store.clinics import clinic_settings
from store.errors import RefusedError
from store.kinds import EXAM, JOB
from store.patients import Identity, enrol, forget_unless_used, get_patient
from store.records import Draft, Record, Urgency, children_of
from store.settings import Settings
from store.store import Store
from store.tables import now
from store.transaction import Transaction

SETTLED = "settled"
"""In an exam's `state`: its result takes account of the end of every job, though a study may stay open for more."""


class ExamInput(ExamOptions):
    """The caller's fields, with the protocol that applies."""

    taken_at: datetime | None = Field(default=None, description="As the caller gave it.")
    study_instance_uid: str | None = Field(default=None, description="Set if the exam collects a DICOM study.")


def is_settled(exam: Record) -> bool:
    return exam.ended or SETTLED in exam.state


def triage_of(exam: Record) -> dict[str, Any] | None:
    return (exam.result or {}).get("triage")


def visit_time(jobs: Sequence[sa.Row[Any]]) -> datetime | None:
    """When the first of an exam's photographs was taken. One whose time is known outranks one merely received."""
    dated = list(filter(is_dated, jobs))
    return min((job.taken_at for job in dated or jobs), default=None)


def draft_exam(store: Store, clinic: str, given: ExamInput) -> Draft:
    with store.read() as connection:
        protocol = given.protocol or clinic_settings(connection, clinic).exam_protocol
    return draft_exam_as_given(store.settings, clinic, given.model_copy(update={"protocol": protocol}))


def draft_exam_as_given(settings: Settings, clinic: str, given: ExamInput) -> Draft:
    return Draft(
        kind=EXAM,
        clinic=clinic,
        input=given,
        # Summing up takes milliseconds, and a patient may be waiting for it.
        urgency=Urgency.VERDICT,
        # Its jobs schedule it. The delay ends an exam that never gets one.
        delay_s=settings.exam_quiet_s,
        columns={**given.model_dump(include={"reference", "study_instance_uid"}), "taken_at": given.taken_at or now()},
    )


def draft_study_exam(
    store: Store, clinic: str, study_instance_uid: str, patient: Identity | None = None, reference: str | None = None
) -> Draft:
    """Creating this gives the one exam of the study and of its headers' patient, whether or not it existed."""
    draft = draft_exam(store, clinic, ExamInput(study_instance_uid=study_instance_uid, reference=reference))
    return replace(draft, unique_key=study_key(study_instance_uid, patient), patient=patient)


def study_key(study_instance_uid: str, patient: Identity | None) -> str:
    return f"study:{study_instance_uid}" + (f":{patient.digest}" if patient else "")


def draft_jobs(store: Store, clinic: str, uploads: Sequence[Path], fields: JobFields) -> list[Draft]:
    """A job for each photograph. One that is refused refuses them all, and is named by its place."""
    drafts = []
    for place, upload in enumerate(uploads, 1):
        try:
            drafts.append(draft_job(store, clinic, upload, fields))
        except (AnalysisError, RefusedError) as error:
            raise RefusedError(error.code, f"Photograph {place} of {len(uploads)}: {error.message}") from error
    return drafts


def add_jobs(transaction: Transaction, exam: Record, drafts: Sequence[Draft]) -> bool:
    """Create the jobs in the exam. False, and none is created, if the first one's unique key has been seen before."""
    connection, exam = transaction.connection, transaction.require(exam)
    refuse_several_patients(transaction.connection, exam)
    known = get_patient(connection, exam.patient_id)
    patient = one_patient(*(draft.patient for draft in drafts), known=known.identity if known else None)
    if patient and not known:
        exam = file_exam(transaction, exam, enrol(connection, exam.clinic, patient))
    if not create_in(transaction, exam, drafts[0])[1]:
        return False
    for draft in drafts[1:]:
        create_in(transaction, exam, draft)
    refuse_overfull(transaction, exam)
    return True


def create_in(transaction: Transaction, exam: Record, job: Draft) -> tuple[Record, bool]:
    """A job is its exam's patient's."""
    state = state_on_joining(transaction.connection, job, exam)
    return transaction.create(replace(job, patient=None).with_columns(patient_id=exam.patient_id, state=state), exam.id)


def file_exam(transaction: Transaction, exam: Record, patient_id: str | None) -> Record:
    """Put the exam and its jobs under a patient."""
    jobs = children_of(transaction.connection, exam.id, JOB)
    if all(each.patient_id == patient_id for each in (exam, *jobs)):
        return exam
    filed = transaction.update(exam.id, patient_id=patient_id)
    for job in jobs:
        file_job(transaction, job, patient_id)
    transaction.announce("refiled", filed)
    forget_unless_used(transaction.connection, exam.patient_id)
    return filed


def file_job(transaction: Transaction, job: Record, patient_id: str | None) -> None:
    if job.patient_id != patient_id:
        state = state_under(job.state, get_patient(transaction.connection, patient_id))
        transaction.announce("refiled", transaction.update(job.id, patient_id=patient_id, state=state))
        forget_unless_used(transaction.connection, job.patient_id)


def refuse_overfull(transaction: Transaction, exam: Record) -> None:
    held = sum(not job.input["rerun_of"] for job in outline_jobs(transaction.connection, [exam.id])[exam.id])
    if held > (most := transaction.settings.max_exam_images):
        raise RefusedError("too_many_files", f"An exam holds at most {most} photographs. Delete one of its jobs first.")


def refuse_several_patients(connection: sa.Connection, exam: Record) -> None:
    """Only release 0.1.0 made such exams."""
    if any(job.patient_id != exam.patient_id for job in outline_jobs(connection, [exam.id])[exam.id]):
        raise RefusedError("patient_mismatch", "The exam's photographs name several patients. Correct that first.")
