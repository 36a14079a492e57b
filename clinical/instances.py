"""DICOM photographs from a PACS, pushed or pulled: a job for each frame, in the visit of their study or their day."""

from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from clinical.adding import create_jobs, rerun
from clinical.arrivals import Arrival, arrival_of, jobs_of_instance
from clinical.deliveries import stop_deliveries
from clinical.disputes import dispute
from clinical.exams import enrol_at, open_visit_for, visit_of_the_day, visit_of_the_study
from clinical.fields import JobFields
from clinical.jobs import INSPECTIONS, draft_job, input_of, state_of
from clinical.moving import note_jobs_left
from clinical.runs import current_runs, note_on_job
from core.imaging.decoding import inspect
from store.database import lock_clinic
from store.errors import RefusedError
from store.patients import get_patient
from store.records import Draft, Record, get_record
from store.store import Store
from store.transaction import Transaction


def accept_instance(store: Store, clinic: str, path: Path, fields: JobFields, *, sender: str = "pacs") -> list[Record]:
    """The job of each frame, whether new or made when that picture first came. `sender` is for the audit."""
    with INSPECTIONS:
        header = inspect(path, max_pixels=store.settings.max_pixels)
    instance = header.dicom
    if not (instance and instance.is_complete):
        raise RefusedError("missing_uid", "It is not a DICOM object with valid study, series, class and instance UIDs.")
    while True:
        # Looking first spares copying the file, and lets a resent instance through a full queue.
        with store.read() as connection:
            known = jobs_of_instance(connection, clinic, fields.site, instance)
        frames = range(header.frame_count if header.frames_differ else 1)
        arrivals = [arrival_of(store, path, [job for job in known if input_of(job).frame_index == n]) for n in frames]
        jobs = {n: each.earlier for n, each in enumerate(arrivals) if each.news == "none" and each.earlier}
        drafts = {n: draft_job(store, clinic, path, fields, frame_index=n) for n in frames if n not in jobs}
        if drafts:
            with store.transaction(*drafts.values()) as transaction:
                present = jobs_of_instance(transaction.connection, clinic, fields.site, instance)
                if {job.id for job in present} != {job.id for job in known}:
                    # It, or another version of it, has arrived meanwhile by another way.
                    continue
                transaction.actor = sender
                jobs |= {n: file_instance(transaction, draft, arrivals[n]) for n, draft in drafts.items()}
        for revived in filter(None, (each.revived for each in arrivals)):
            with store.transaction() as transaction:
                transaction.actor = sender
                lock_clinic(transaction.connection, clinic)
                dispute(transaction, revived, state_of(revived))
        return [jobs[n] for n in frames]


def file_instance(transaction: Transaction, draft: Draft, arrival: Arrival) -> Record:
    """Create the job for a new picture, for a corrected header, or for a picture whose earlier job was canceled."""
    connection, earlier = transaction.connection, arrival.earlier and transaction.require(arrival.earlier)
    if earlier and arrival.news == "canceled":
        return rerun(transaction, draft, earlier)[0]
    state = state_of(draft).but(from_pacs=True)
    superseded = current_runs(connection, earlier) if earlier else []
    former_exam = get_record(connection, earlier.parent_id) if earlier and earlier.parent_id else None
    if earlier:
        draft = draft.with_columns(photograph_id=earlier.photograph_id)
    if earlier and _keeps_its_place(connection, earlier, draft):
        corrections = state_of(earlier).model_dump(include={"moved", "refiled", "disputed"})
        filed = draft.with_columns(patient_id=earlier.patient_id, state=state.but(**corrections).stored)
        job, _ = transaction.create(replace(filed, patient=None), earlier.parent_id)
    else:
        draft = draft.with_columns(state=state.stored)
        (job,) = create_jobs(transaction, _visit_for(transaction, draft), [draft])
        # The study's visit may have been refiled, while this photograph is of the patient whom its header names.
        dispute(transaction, job, state)
    for run in superseded:
        _withdraw(transaction, run, job)
    if superseded:
        note_jobs_left(transaction, former_exam, [run.id for run in superseded])
    return transaction.require(job)


def _visit_for(transaction: Transaction, draft: Draft) -> Record:
    if exam := visit_of_the_study(transaction, draft):
        return exam
    patient_id = enrol_at(transaction.connection, draft.clinic, draft.site, draft.patient)
    taken_at = draft.columns["taken_at"]
    return visit_of_the_day(transaction, draft, patient_id, taken_at) or open_visit_for(
        transaction, draft, patient_id, taken_at, study_instance_uid=input_of(draft).study_instance_uid
    )


def _keeps_its_place(connection: sa.Connection, earlier: Record, draft: Draft) -> bool:
    """A header that still names the same patient does not undo what a person has corrected."""
    header = state_of(draft)
    if state_of(earlier).header_patient != header.header_patient:
        return False
    filed = get_patient(connection, earlier.patient_id)
    is_refiled = header.names_another(filed) if header.header_patient else filed is not None
    return is_refiled or earlier.study_instance_uid == input_of(draft).study_instance_uid


def _withdraw(transaction: Transaction, run: Record, corrected: Record) -> None:
    """Take a run out of its exam, and stop it, in favour of the job of a corrected header."""
    transaction.update(run.id, parent_id=None, second_parent_id=corrected.id, superseded_by=corrected.id)
    stop_deliveries(transaction, note_on_job(transaction, run, withdrawn=True), pacs_only=False)
    transaction.cancel(run.id)
    transaction.audit("supersede", run)
