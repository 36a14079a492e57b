"""The trail of who read, made, corrected or deleted which record."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple, Self, TypedDict, Unpack

import sqlalchemy as sa

from store.access_tables import audit, keys
from store.keys import Key
from store.kinds import EXAM, JOB
from store.records import Record
from store.tables import now, records
from store.worklist import is_masked

_PAGE = 10_000


class Entry(NamedTuple):
    """`actor` is a key's id, or a word such as "pacs". The exam, patient and site are those that the record had."""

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
        return cls(now(), record.clinic, actor, action, record.id, exam_id, record.patient_id, record.site)

    @classmethod
    def about_patient(cls, clinic: str, patient_id: str, actor: str, action: str) -> Self:
        return cls(now(), clinic, actor, action, patient_id, None, patient_id)

    @classmethod
    def about_key(cls, key: Key, action: str) -> Self:
        """An entry about no record, such as signing in."""
        return cls(now(), key.clinic, key.id, action, key.id, site=key.site)


class NamedEntry(NamedTuple):
    """An `Entry` as it is read, with its place in the trail and the name of the key's owner."""

    at: datetime
    clinic: str
    actor: str
    action: str
    record_id: str
    exam_id: str | None
    patient_id: str | None
    site: str | None
    id: int
    name: str | None


class AuditQuery(TypedDict, total=False):
    """Filters. A record or a patient also matches what belongs to it now, or did when the entry was written."""

    clinic: str | None
    site: str | None
    """Keeps what was done to the site's records, or with its keys."""
    signer: str | None
    """Leaves out the visits whose first reading is masked from this person."""
    actors: Collection[str] | None
    action: str | None
    record_id: str | None
    patient_ids: Collection[str] | None
    since: datetime | None
    until: datetime | None


def append_entries(connection: sa.Connection, entries: Iterable[Entry]) -> None:
    if rows := [entry._asdict() for entry in entries]:
        connection.execute(audit.insert(), rows)


def read_entries(connection: sa.Connection, **query: Unpack[AuditQuery]) -> Iterator[NamedEntry]:
    """All of them, in the order written."""
    statement, last_id = _matching(query).order_by(audit.c.id).limit(_PAGE), 0
    while rows := connection.execute(statement.where(audit.c.id > last_id)).all():
        yield from (NamedEntry(*row) for row in rows)
        last_id = rows[-1].id


def latest_entries(
    connection: sa.Connection, *, limit: int, before_id: int | None = None, **query: Unpack[AuditQuery]
) -> list[NamedEntry]:
    """Newest first."""
    statement = _matching(query).order_by(audit.c.id.desc()).limit(limit)
    if before_id is not None:
        statement = statement.where(audit.c.id < before_id)
    return [NamedEntry(*row) for row in connection.execute(statement)]


def _matching(query: AuditQuery) -> sa.Select[*tuple[Any, ...]]:
    statement = sa.select(*audit.c[Entry._fields], audit.c.id, keys.c.name)
    statement = statement.outerjoin_from(audit, keys, keys.c.id == audit.c.actor)
    if (clinic := query.get("clinic")) is not None:
        # Adding an empty string keeps SQLite from walking the clinic's whole trail to find one record's entries.
        is_narrow = query.get("record_id") or query.get("patient_ids") or query.get("actors")
        statement = statement.where((audit.c.clinic + "" if is_narrow else audit.c.clinic) == clinic)
    if (site := query.get("site")) is not None:
        statement = statement.where((audit.c.site == site) | (keys.c.site == site))
    if (signer := query.get("signer")) is not None:
        # A delivery's entries name no exam, and an early delivery means that the reading was urgent.
        of_masked = sa.exists().where(records.c.id == audit.c.record_id, is_masked(records.c.parent_id, signer))
        statement = statement.where(~is_masked(audit.c.exam_id, signer), ~of_masked)
    if (actors := query.get("actors")) is not None:
        statement = statement.where(audit.c.actor.in_(actors))
    if (action := query.get("action")) is not None:
        statement = statement.where(audit.c.action == action)
    if (record_id := query.get("record_id")) is not None:
        theirs = _about((records.c.id == record_id) | (records.c.parent_id == record_id))
        statement = statement.where((audit.c.record_id == record_id) | (audit.c.exam_id == record_id) | theirs)
    if (ids := query.get("patient_ids")) is not None:
        statement = statement.where(audit.c.patient_id.in_(ids) | _about(records.c.patient_id.in_(ids)))
    if (since := query.get("since")) is not None:
        statement = statement.where(audit.c.at >= since)
    if (until := query.get("until")) is not None:
        statement = statement.where(audit.c.at < until)
    return statement


def _about(chosen: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """The entries about the chosen records and their children, such as comparisons."""
    ids, child = sa.select(records.c.id).where(chosen), records.alias()
    children = (sa.select(child.c.id).where(parent.in_(ids)) for parent in child.c["parent_id", "second_parent_id"])
    return audit.c.record_id.in_(sa.union(ids, *children))
