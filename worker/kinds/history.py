"""Compares each eye with its last accepted visit, and again whenever it changes which visit that is."""

from collections.abc import Iterable, Sequence
from typing import get_args

import sqlalchemy as sa

from clinical.comparisons import draft_pair
from clinical.exams import is_settled
from clinical.history import history_of
from clinical.runs import has_findings
from core.values import Eye
from store.kinds import COMPARISON, EXAM, JOB
from store.records import RECORD_COLUMNS, Record, get_record
from store.tables import records
from store.transaction import Event, Transaction
from worker.kinds.worklist import relist

# How many visits are looked through, backwards for an accepted one and forwards for those that a change affects.
_REACH = 12
_FIELDS_BY_WORTH = ("macula", "disc", "temporal", "other")


def follow_visits(transaction: Transaction, event: Event, record: Record) -> None:
    if record.kind == JOB and event in ("left", "refiled"):
        stale = _comparisons_of(transaction.connection, [record.id])
        for comparison_id in stale:
            transaction.delete(comparison_id)
        _retrace(transaction, set(stale.values()) - {record.parent_id})
    elif record.kind == EXAM and record.patient_id and event in ("settled", "refiled", "deleted"):
        job_ids = [each["job_id"] for each in record.result["photographs"]] if record.result else []
        relying = _comparisons_of(transaction.connection, job_ids).values()
        following = [visit.id for visit in _visits(transaction.connection, record, later=True)]
        _retrace(transaction, {record.id, *relying, *following})


def _retrace(transaction: Transaction, exam_ids: Iterable[str]) -> None:
    connection = transaction.connection
    for exam_id in exam_ids:
        exam = get_record(connection, exam_id)
        if exam is None or not is_settled(exam):
            continue
        present, earlier = history_of(connection, [exam.id])[exam.id], _visits(connection, exam, later=False)
        for eye in get_args(Eye):
            pair = _pair(connection, earlier, exam, eye)
            if eye in present:
                if pair and present[eye].jobs == (pair[0].id, pair[1].id):
                    continue
                transaction.delete(present[eye].comparison_id)
            if pair:
                transaction.create(draft_pair(*pair, history_of=exam.id, eye=eye), pair[0].id, pair[1].id)
        # A comparison that went with its earlier job was not announced.
        relist(transaction, exam.id)


def _pair(connection: sa.Connection, earlier: Sequence[Record], exam: Record, eye: Eye) -> tuple[Record, Record] | None:
    """The two photographs to compare: of one field if they can be, and of the macula if they can be."""
    shots = _shots(connection, exam, eye)
    for visit in earlier if shots else ():
        accepted = visit.result and visit.result["eyes"][eye]["verdict"] == "accept"
        if accepted and (before := _shots(connection, visit, eye)):
            field = next((field for field in shots if field in before), next(iter(shots)))
            return before.get(field, next(iter(before.values()))), shots[field]
    return None


def _shots(connection: sa.Connection, exam: Record, eye: Eye) -> dict[str, Record]:
    best = exam.result["eyes"][eye]["best_shots"] if exam.result else {}
    jobs = {field: get_record(connection, best[field]) for field in _FIELDS_BY_WORTH if field in best}
    return {field: job for field, job in jobs.items() if job and has_findings(job)}


def _visits(connection: sa.Connection, exam: Record, *, later: bool) -> list[Record]:
    """The patient's exams on one side of this one, nearest first."""
    if exam.patient_id is None:
        return []
    order = records.c["taken_at", "created_at"]
    place, here = sa.tuple_(*order), (exam.taken_at, exam.created_at)
    query = sa.select(*RECORD_COLUMNS).filter_by(patient_id=exam.patient_id, clinic=exam.clinic, kind=EXAM)
    query = query.where(place > here if later else place < here).order_by(*(c if later else c.desc() for c in order))
    return [Record.of(row) for row in connection.execute(query.limit(_REACH))]


def _comparisons_of(connection: sa.Connection, job_ids: Sequence[str]) -> dict[str, str]:
    """The id of each unasked comparison of one of the jobs, and of the exam that it is for."""
    query = sa.select(*records.c["id", "kind", "input"])
    rows = connection.execute(query.where(records.c.parent_id.in_(job_ids) | records.c.second_parent_id.in_(job_ids)))
    return {row.id: row.input["history_of"] for row in rows if row.kind == COMPARISON and row.input.get("history_of")}
