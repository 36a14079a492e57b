"""What follows from a change to a visit. Each change calls these itself, in its own transaction."""

from collections.abc import Iterable
from datetime import datetime

import sqlalchemy as sa

from clinical.cautions import cautions_about
from clinical.follow_up import close_recalls, redate_recall
from clinical.listing import list_visit
from clinical.reporting import forget_undelivered
from clinical.standing import is_milder
from clinical.tracing import histories_using, trace_history, visits_after
from clinical.visits import Visit, lock_visit, note_on_visit, read_visit
from store.kinds import EXAM
from store.patients import Patient, get_patient, namesakes
from store.records import Record, get_record
from store.reviews import flag_reviews
from store.tables import records
from store.transaction import Transaction

RETENTION = "retention"
"""The actor that erases what has been kept for long enough."""

_TIME_SOURCES = ("request", "file", "received")


def relist(transaction: Transaction, exam: Record) -> Visit:
    """Bring the visit's warnings and its rows in the worklist up to date. Another warning outdates its reviews."""
    connection, visit = transaction.connection, lock_visit(transaction, exam)
    cautions = tuple(cautions_about(connection, visit.exam, visit.given, visit.runs, visit.every_history))
    if cautions != visit.state.cautions:
        before, after = ({(each.code, each.eye) for each in these} for these in (visit.state.cautions, cautions))
        # When an earlier visit merely expires, nothing has been learned about this one.
        if after - before or (before - after and transaction.actor != RETENTION):
            outdate(transaction, exam)
        visit = read_visit(connection, note_on_visit(transaction, exam, cautions=cautions))
    list_visit(connection, visit)
    return visit


def outdate(transaction: Transaction, exam: Record) -> None:
    """The visit is no longer what its signers saw, so it needs a first reading again."""
    flag_reviews(transaction.connection, exam.id, outdated=True)


def reopen(transaction: Transaction, exam: Record, *, wait_for_job: bool = False) -> None:
    """Outdate the reviews and sum the visit up again, after its photographs or its protocol have changed."""
    visit = lock_visit(transaction, exam)
    outdate(transaction, exam)
    carried = visit.triage if visit.triage and not is_milder(visit.triage, than="refer") else None
    note_on_visit(transaction, exam, settled=False, carried=carried)
    transaction.schedule(exam.id, None if wait_for_job else 0, result=None)
    redate(transaction, visit)
    relist(transaction, exam)


def redate(transaction: Transaction, visit: Visit) -> None:
    if (taken_at := time_of(visit)) != visit.exam.taken_at:
        redated = transaction.update(visit.id, taken_at=taken_at)
        redate_recall(transaction, visit.exam, redated)
        refresh_patient(transaction, redated, visit.exam)


def time_of(visit: Visit) -> datetime | None:
    """Its stated time, or else its earliest photograph's. Dated photographs that were not moved in come first."""
    times = ((run.state.moved, _TIME_SOURCES.index(run.given.taken_at_source), run.taken_at) for run in visit.runs)
    return visit.given.taken_at or (min(times)[-1] if visit.runs else visit.exam.taken_at)


def refresh_patient(transaction: Transaction, *versions: Record) -> None:
    """Update a visit that has come, gone or changed, with its patient's later visits and recalls.

    `versions` are the exam as it is, and as it was if its patient or its time were others.
    """
    connection, exam = transaction.connection, versions[0]
    job_ids = connection.scalars(sa.select(records.c.id).where(records.c.parent_id == exam.id)).all()
    # Later visits read this one's listing, so it goes first.
    refresh_visits(transaction, [exam.id])
    later = {each for version in versions for each in visits_after(connection, version)}
    refresh_visits(transaction, (later | set(histories_using(connection, job_ids).values())) - {exam.id})
    for patient_id in {version.patient_id for version in versions if version.patient_id}:
        close_recalls(transaction, patient_id)


def refresh_visits(transaction: Transaction, exam_ids: Iterable[str]) -> None:
    """Work out again the history and the warnings of those that still exist."""
    for exam_id in sorted(exam_ids):
        if exam := get_record(transaction.connection, exam_id):
            trace_history(transaction, exam)
            relist(transaction, exam)


def tidy_after_patient(transaction: Transaction, patient: Patient | None) -> None:
    """If the patient has no record left, drop their details from withdrawals, and the warnings that they caused."""
    connection = transaction.connection
    if patient and not get_patient(connection, patient.id):
        forget_undelivered(connection, patient.id)
        others = [each.id for each in namesakes(connection, patient)]
        theirs = sa.select(records.c.id).where(records.c.patient_id.in_(others), records.c.kind + "" == EXAM)
        refresh_visits(transaction, connection.scalars(theirs).all() if others else ())
