"""The trail of who read, made, corrected or deleted which record."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple, Self

import sqlalchemy as sa

from store.access_tables import audit
from store.kinds import EXAM, JOB
from store.records import Record
from store.tables import now, records


class Entry(NamedTuple):
    """`actor` is a key's id, "pacs" or "retention". The exam and the patient are those that the record had then."""

    at: datetime
    clinic: str
    actor: str
    action: str
    record_id: str
    exam_id: str | None = None
    patient_id: str | None = None
    site: str | None = None

    @classmethod
    def about(cls, record: Record, actor: str, action: str) -> Self:
        exam_id = {EXAM: record.id, JOB: record.parent_id}.get(record.kind)
        return cls(now(), record.clinic, actor, action, record.id, exam_id, record.patient_id)

    @classmethod
    def about_patient(cls, clinic: str, patient_id: str, actor: str, action: str) -> Self:
        return cls(now(), clinic, actor, action, patient_id, None, patient_id)


def append_entries(connection: sa.Connection, entries: Iterable[Entry]) -> None:
    if rows := [entry._asdict() for entry in entries]:
        connection.execute(audit.insert(), rows)


def read_entries(
    connection: sa.Connection,
    *,
    clinic: str | None = None,
    actors: Collection[str] | None = None,
    record_id: str | None = None,
    patient_ids: Collection[str] | None = None,
) -> Iterator[Entry]:
    """In the order written. A record or a patient stands also for what belonged to it then, or does now."""
    query = sa.select(audit).order_by(audit.c.id).limit(10_000)
    if clinic is not None:
        query = query.where(audit.c.clinic == clinic)
    if actors is not None:
        query = query.where(audit.c.actor.in_(actors))
    if record_id is not None:
        theirs = _about((records.c.id == record_id) | (records.c.parent_id == record_id))
        query = query.where((audit.c.record_id == record_id) | (audit.c.exam_id == record_id) | theirs)
    if patient_ids is not None:
        query = query.where(audit.c.patient_id.in_(patient_ids) | _about(records.c.patient_id.in_(patient_ids)))
    last_id = 0
    while rows := connection.execute(query.where(audit.c.id > last_id)).all():
        yield from (Entry(*row[1:]) for row in rows)
        last_id = rows[-1].id


def _about(chosen: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """The entries about the chosen records and their children, such as comparisons."""
    ids, child = sa.select(records.c.id).where(chosen), records.alias()
    children = (sa.select(child.c.id).where(parent.in_(ids)) for parent in child.c["parent_id", "second_parent_id"])
    return audit.c.record_id.in_(sa.union(ids, *children))
