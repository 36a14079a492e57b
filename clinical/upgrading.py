"""Brings what earlier releases stored under today's rules. Nothing is analysed again.

Each record goes through three steps, each in a transaction of its own, so the work can be interrupted or shared.
"""

import logging
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from clinical.cautions import cautions_about
from clinical.exams import open_visit_for, visit_of_the_day
from clinical.filing import details_in, identity_in
from clinical.jobs import INSPECTIONS, UPLOAD, input_of, state_of
from clinical.listing import list_visit
from clinical.moving import move_photograph
from clinical.refiling import refile_visit
from clinical.runs import clinical_jobs, current_runs, note_on_job
from clinical.seen import Snapshot
from clinical.summing import result_of
from clinical.tracing import trace_history
from clinical.upkeep import reopen, time_of
from clinical.visits import Visit, lock_visit, note_on_visit
from core.errors import AnalysisError
from core.imaging.formats.signatures import DICOM
from core.imaging.provenance import Provenance, provenance_of
from store.kinds import EXAM, JOB
from store.patients import enrol
from store.records import Record, children_of, get_record
from store.reviews import seen_by_signers, update_review
from store.store import Store
from store.tables import records, unread_headers, unupgraded
from store.transaction import Transaction

log = logging.getLogger(__name__)

_Step = Callable[[Store, Transaction, Record], None]
# Until 0.3.0, only the words of an exam's reason said which eye it was about.
_EYE_OF_PREFIX = {"Right eye": "right", "Left eye": "left"}


def upgrade_stored(store: Store) -> None:
    steps: tuple[_Step, ...] = (_read_headers, _upgrade_visit, _put_in_own_visits)
    for done, step in enumerate(steps):
        is_due = unupgraded.c.steps_done == done
        due = sa.select(records.c.id).join(unupgraded, unupgraded.c.record_id == records.c.id).where(is_due)
        with store.read() as connection:
            record_ids = connection.scalars(due.order_by(*records.c["taken_at", "created_at"])).all()
        for record_id in record_ids:
            with store.transaction() as transaction:
                record = get_record(transaction.connection, record_id, lock=True)
                taken = (
                    unupgraded.update().where(is_due, unupgraded.c.record_id == record_id).values(steps_done=done + 1)
                )
                if record and transaction.connection.execute(taken).rowcount:
                    step(store, transaction, record)
    with store.database.write() as connection:
        connection.execute(unupgraded.delete().filter_by(steps_done=len(steps)))


def _read_headers(store: Store, transaction: Transaction, record: Record) -> None:
    """DICOM jobs gain the patient's details. Those of 0.1.0 gain their patient and time too, and so do their exams."""
    connection = transaction.connection
    jobs = children_of(connection, record.id, JOB) if record.kind == EXAM else [record]
    unread = unread_headers.delete().where(unread_headers.c.job_id.in_([job.id for job in jobs]))
    unfiled = connection.scalars(unread.returning(unread_headers.c.job_id)).all()
    for job in jobs:
        if input_of(job).media_type == DICOM:
            _take_header(transaction, job, _header_of(store, job), unfiled=job.id in unfiled)
        if record.kind == EXAM and job.study_instance_uid:
            if job.study_instance_uid == record.study_instance_uid:
                note_on_job(transaction, job, from_pacs=True)
            elif state_of(job).from_pacs:
                note_on_job(transaction, job, moved=True)
    if unfiled and record.kind == EXAM:
        transaction.update(record.id, taken_at=time_of(lock_visit(transaction, record)))
        named = {job.patient_id for job in children_of(connection, record.id, JOB)} - {None}
        if len(named) == 1:
            for each in (record, *jobs):
                transaction.update(each.id, patient_id=min(named, key=str))


def _header_of(store: Store, job: Record) -> Provenance:
    try:
        with store.scratch() as scratch, INSPECTIONS:
            return provenance_of(store.storage.local_path(job.files[UPLOAD], scratch), DICOM)
    except (AnalysisError, FileNotFoundError):
        log.warning("The stored header of %s cannot be read, so the job gains nothing from it", job.id)
        return Provenance()


def _take_header(transaction: Transaction, job: Record, file: Provenance, *, unfiled: bool) -> None:
    patient = identity_in(file)
    header_patient = patient.digest if patient else state_of(job).header_patient
    note_on_job(transaction, job, header_patient=header_patient, header_details=details_in(file))
    if unfiled and patient:
        transaction.update(job.id, patient_id=enrol(transaction.connection, job.clinic, patient))
    if unfiled and file.taken_at:
        transaction.amend(job.id, taken_at_source="file")
        transaction.update(job.id, taken_at=file.taken_at)


def _upgrade_visit(_: Store, transaction: Transaction, exam: Record) -> None:
    """Give an exam its standing, findings, history and warnings. A kind of warning that is new outdates nothing."""
    if exam.kind != EXAM:
        return
    connection = transaction.connection
    if exam.result:
        transaction.update(exam.id, result=_with_eyes(connection, exam, exam.result))
    visit = lock_visit(transaction, exam)
    editions = _upgrade_reviews(connection, visit)
    settled = note_on_visit(transaction, exam, settled=visit.state.settled or exam.ended, editions=editions)
    trace_history(transaction, settled, batch=True)
    visit = lock_visit(transaction, exam)
    note_on_visit(
        transaction, exam, cautions=tuple(cautions_about(connection, exam, visit.given, visit.runs, visit.history))
    )
    list_visit(connection, lock_visit(transaction, exam))


def _with_eyes(connection: sa.Connection, exam: Record, result: dict[str, Any]) -> dict[str, Any]:
    """The stored result, with each eye's findings and each reason's eye. Its triage stays as it was given."""
    todays = result_of(connection, exam, clinical_jobs(connection, exam.id)).model_dump(mode="json")
    for eye, summary in result["eyes"].items():
        summary["findings"] = todays["eyes"][eye]["findings"]
        for reason in (summary.get("triage") or {}).get("reasons", ()):
            reason["eye"] = eye
    for reason in (result.get("triage") or {}).get("reasons", ()):
        reason["eye"] = _EYE_OF_PREFIX.get(reason["detail"].partition(":")[0])
    return result


def _upgrade_reviews(connection: sa.Connection, visit: Visit) -> int:
    """Returns how many were signed for the present patient."""
    own, stored = 0, seen_by_signers(connection, visit.id)
    warned = {each.comparison_id for each in visit.history.values() if each.is_different_eye}
    for review in visit.every_review:
        seen = stored[review.id]
        compared = {each["comparison_id"] for each in seen["history"].values() if each["result"]}
        kept = Snapshot.model_validate(seen | {"comparisons": sorted(compared)})
        kept = kept.without(kept.jobs.keys() - {run.id for run in visit.runs})
        other_patient = seen["patient_id"] not in (None, visit.exam.patient_id)
        outdated = review.outdated or kept.protocol != visit.given.protocol or not warned <= compared
        update_review(
            connection, review.id, seen=kept.model_dump(mode="json"), other_patient=other_patient, outdated=outdated
        )
        own += seen["patient_id"] == visit.exam.patient_id
    return own


def _put_in_own_visits(_: Store, transaction: Transaction, record: Record) -> None:
    """Put a job with a patient in a visit. Split an exam of several patients, which keeps its first job's."""
    connection = transaction.connection
    if record.kind == JOB:
        needs_visit = any(input_of(run).needs_visit for run in current_runs(connection, record))
        if record.patient_id and record.parent_id is None and needs_visit:
            _move_out(transaction, record)
        return
    jobs = clinical_jobs(connection, record.id)
    if any(job.patient_id != record.patient_id for job in jobs):
        for job in jobs:
            if job.patient_id != jobs[0].patient_id and transaction.require(job).parent_id == record.id:
                _move_out(transaction, job)
        refile_visit(transaction, record, jobs[0].patient_id)
    elif record.status == "failed" and not lock_visit(transaction, record).signed:
        reopen(transaction, record)


def _move_out(transaction: Transaction, job: Record) -> None:
    """Move the job to its patient's visit of that day, or to a new one if that has been reviewed."""
    assert job.taken_at
    exam = visit_of_the_day(transaction, job, job.patient_id, job.taken_at)
    if exam is None or lock_visit(transaction, exam).every_review:
        exam = open_visit_for(transaction, job, job.patient_id, job.taken_at)
    move_photograph(transaction, job, exam)
