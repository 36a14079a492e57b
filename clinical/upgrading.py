"""DICOM uploads that release 0.1.0 stored gain their patient and time from their headers. Nothing is analysed again."""

import logging

import sqlalchemy as sa

from clinical.exams import study_key, visit_time
from clinical.filing import identity_in
from clinical.jobs import INSPECTIONS, UPLOAD
from clinical.runs import HEADER_PATIENT, outline_jobs
from core.errors import AnalysisError
from core.imaging.provenance import Provenance, provenance_of
from store.kinds import JOB
from store.patients import enrol
from store.records import Record, children_of, get_record
from store.store import Store
from store.tables import records, unread_headers
from store.transaction import Transaction, key_digest
from store.worklist import list_exam

log = logging.getLogger(__name__)


def read_stored_headers(store: Store) -> None:
    """An exam at a time, so that it can be interrupted, and several processes can work at it."""
    while jobs := _next_jobs(store):
        files = {job.id: _read(store, job) for job in jobs}
        with store.transaction() as transaction:
            get_record(transaction.connection, jobs[0].id, lock=True)
            taken = unread_headers.delete().where(unread_headers.c.job_id.in_(files))
            if not transaction.connection.execute(taken).rowcount:
                continue
            for job in jobs:
                _file_job(transaction, job, files[job.id])
            if jobs[0].parent_id and (exam := get_record(transaction.connection, jobs[0].parent_id)):
                _file_exam(transaction, exam, list(files.values()))


def _next_jobs(store: Store) -> list[Record]:
    """One unread job, or all those of its exam."""
    unread = sa.select(records.c.id, records.c.parent_id).join(unread_headers, unread_headers.c.job_id == records.c.id)
    with store.read() as connection:
        rows = connection.execute(unread.order_by(unread_headers.c.job_id).limit(1)).all()
        if rows and rows[0].parent_id:
            rows = connection.execute(unread.where(records.c.parent_id == rows[0].parent_id)).all() or rows
        return [job for row in rows if (job := get_record(connection, row.id))]


def _read(store: Store, job: Record) -> Provenance:
    try:
        with store.scratch() as scratch, INSPECTIONS:
            return provenance_of(store.storage.local_path(job.files[UPLOAD], scratch), job.input["media_type"])
    except (AnalysisError, FileNotFoundError):
        log.warning("The stored header of %s cannot be read, so the job has no patient", job.id)
        return Provenance()


def _file_job(transaction: Transaction, job: Record, file: Provenance) -> None:
    if patient := identity_in(file):
        patient_id = enrol(transaction.connection, job.clinic, patient)
        transaction.update(job.id, patient_id=patient_id, state=job.state | {HEADER_PATIENT: patient.digest})
    if file.taken_at:
        transaction.amend(job.id, taken_at_source="file")
        transaction.update(job.id, taken_at=file.taken_at)


def _file_exam(transaction: Transaction, exam: Record, files: list[Provenance]) -> None:
    """An exam whose headers name several patients is given none of them, and no more photographs."""
    connection = transaction.connection
    named = set(filter(None, map(identity_in, files)))
    columns: dict[str, object] = {"taken_at": visit_time(outline_jobs(connection, [exam.id])[exam.id]) or exam.taken_at}
    if len(named) == 1:
        (patient,) = named
        columns["patient_id"] = enrol(connection, exam.clinic, patient)
        for job in children_of(connection, exam.id, JOB):
            transaction.update(job.id, patient_id=columns["patient_id"])
    if named and exam.study_instance_uid:
        columns["unique_key"] = key_digest(study_key(exam.study_instance_uid, patient)) if len(named) == 1 else None
    list_exam(connection, transaction.update(exam.id, **columns), None, ())
