"""DICOM photographs from a PACS, pushed or pulled: a job for each frame, in the exam of their study and patient."""

from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from clinical.arrivals import Arrival, arrival_of, jobs_of_instance
from clinical.exams import create_in, draft_study_exam
from clinical.fields import JobFields
from clinical.jobs import INSPECTIONS, create_rerun, draft_job
from clinical.runs import FROM_PACS, HEADER_PATIENT, current_runs, dispute, withdraw
from core.imaging.decoding import inspect
from store.database import lock_clinic
from store.errors import RefusedError
from store.patients import get_patient
from store.records import Draft, Record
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
            known = jobs_of_instance(connection, clinic, instance)
        frames = range(header.frame_count if header.frames_differ else 1)
        arrivals = [arrival_of(store, path, [job for job in known if job.input["frame_index"] == n]) for n in frames]
        jobs = {n: each.earlier for n, each in enumerate(arrivals) if each.news == "none" and each.earlier}
        drafts = {n: draft_job(store, clinic, path, fields, frame_index=n) for n in frames if n not in jobs}
        if drafts:
            study, patient = str(instance.study_instance_uid), drafts[min(drafts)].patient
            exam = draft_study_exam(store, clinic, study, patient, fields.reference)
            with store.transaction(*drafts.values()) as transaction:
                present = jobs_of_instance(transaction.connection, clinic, instance)
                if {job.id for job in present} != {job.id for job in known}:
                    # It, or another version of it, has arrived meanwhile by another way.
                    continue
                transaction.actor = sender
                jobs |= {n: _create(transaction, exam, draft, arrivals[n]) for n, draft in drafts.items()}
        for revived in filter(None, (each.revived for each in arrivals)):
            with store.transaction() as transaction:
                transaction.actor = sender
                lock_clinic(transaction.connection, clinic)
                dispute(transaction, revived, revived.state)
        return [jobs[n] for n in frames]


def _create(transaction: Transaction, exam: Draft, draft: Draft, arrival: Arrival) -> Record:
    earlier = arrival.earlier and transaction.require(arrival.earlier)
    if earlier and arrival.news == "canceled":
        return create_rerun(transaction, draft, earlier)[0]
    runs = current_runs(transaction.connection, earlier) if earlier else []
    state = {**draft.columns["state"], FROM_PACS: True}
    draft = draft.with_columns(state=state, photograph_id=earlier.photograph_id if earlier else draft.id)
    stays = earlier and _keeps_its_place(transaction.connection, earlier, draft)
    if earlier and stays:
        filed = replace(draft, patient=None).with_columns(patient_id=earlier.patient_id, state=earlier.state | state)
        job, _ = transaction.create(filed, earlier.parent_id)
    else:
        job, _ = create_in(transaction, transaction.create(exam)[0], draft)
    # The first run goes last, since an exam that is left without it may go, and take research runs along.
    for run in reversed(runs):
        withdraw(transaction, run, job)
    if not stays:
        # The study's exam may have been given to another patient, and the study's own may have come after all.
        dispute(transaction, job, job.state)
    return job


def _keeps_its_place(connection: sa.Connection, earlier: Record, draft: Draft) -> bool:
    """A header that still names the same patient does not undo what a person has corrected."""
    if earlier.state.get(HEADER_PATIENT) != draft.columns["state"][HEADER_PATIENT]:
        return False
    filed = get_patient(connection, earlier.patient_id)
    is_refiled = (filed and filed.identity) != draft.patient
    return is_refiled or earlier.study_instance_uid == draft.columns["study_instance_uid"]
