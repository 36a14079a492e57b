"""Offering visits to graders. While one is held, it is offered to nobody else, but anyone may still sign it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from clinical.scope import audience_of
from store.database import lock_clinic
from store.errors import RefusedError
from store.keys import Key, may
from store.records import Record, get_record
from store.tables import holds, now
from store.transaction import Transaction
from store.worklist import ExamQuery, worst_to_read

HOLD_FOR = timedelta(minutes=5)

_OF_EXAMS = holds.select().where(holds.c.exam_id.in_(sa.bindparam("ids", expanding=True)))


@dataclass(frozen=True)
class Hold:
    exam_id: str
    person_id: str
    name: str
    until: datetime


def next_to_read(connection: sa.Connection, key: Key, query: ExamQuery, skip: Collection[str] = ()) -> Record | None:
    stages = ["first_reading", "second_reading", *(["arbitration"] if may(key, "arbitrate") else [])]
    exam_id = worst_to_read(connection, audience_of(key), query, stages, skip)
    return get_record(connection, exam_id) if exam_id else None


def take_next(transaction: Transaction, key: Key, query: ExamQuery, skip: Collection[str] = ()) -> Record | None:
    """Hold the worst waiting visit that this person may read, instead of any that they held before."""
    lock_clinic(transaction.connection, key.clinic)
    transaction.connection.execute(holds.delete().filter_by(person_id=key.person))
    if exam := next_to_read(transaction.connection, key, query, skip):
        hold(transaction, exam, key)
    return exam


def hold(transaction: Transaction, exam: Record, key: Key) -> Hold:
    """Take or renew it. A person holds one visit at a time."""
    connection, exam = transaction.connection, transaction.require(exam)
    present = holds_on(connection, [exam.id]).get(exam.id)
    if present and present.person_id != key.person:
        raise RefusedError("held", "Another grader is reading this exam.", by=present.name)
    connection.execute(holds.delete().where((holds.c.exam_id == exam.id) | (holds.c.person_id == key.person)))
    taken = Hold(exam.id, key.person, key.name or key.id, now() + HOLD_FOR)
    connection.execute(holds.insert(), vars(taken))
    return taken


def let_go(connection: sa.Connection, exam_id: str, person_id: str | None = None) -> None:
    """End this person's hold, or with None anyone's."""
    held = holds.delete().filter_by(exam_id=exam_id)
    connection.execute(held.filter_by(person_id=person_id) if person_id else held)


def holds_on(connection: sa.Connection, exam_ids: Collection[str]) -> dict[str, Hold]:
    """Those that have not run out, by the exam's id."""
    rows = connection.execute(_OF_EXAMS, {"ids": list(exam_ids)})
    return {row.exam_id: Hold(*row) for row in rows if row.until > now()}
