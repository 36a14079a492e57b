"""Records: jobs, exams, comparisons and every other piece of background work share one table."""

import json
import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import sqlalchemy as sa
from pydantic import BaseModel

from store.database import lock_clinic, locks_held
from store.errors import RefusedError
from store.patients import Identity
from store.tables import records

Status = Literal["queued", "running", "succeeded", "failed", "canceled"]
UNFINISHED = ("queued", "running")

# Each lane has its own processes, so that neither a slow PACS nor a long training holds up a verdict.
Lane = Literal["analysis", "transfer", "training"]


class Urgency(IntEnum):
    """Of a clinic's work in a lane the lowest goes first, and among equals the oldest. See `store.clinic_order`."""

    VERDICT = 10
    TRIAGE = 15
    NORMAL = 20
    BATCH = 30


@dataclass(frozen=True)
class Record:
    id: str
    kind: str
    clinic: str
    parent_id: str | None
    second_parent_id: str | None
    """It says only that deleting that record deletes this one too, as deleting the parent does."""
    status: Status
    revision: int
    """Counts the changes that a waiting client might care about."""
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
    unique_key: str | None
    fingerprint: str | None
    verdict: str | None
    reference: str | None
    study_instance_uid: str | None
    sop_instance_uid: str | None
    patient_id: str | None
    taken_at: datetime | None
    photograph_id: str | None
    """The id of the first job on a job's photograph, which may have been deleted since."""
    superseded_by: str | None
    sender: str | None
    """The id of the key that made it."""
    lane: Lane
    urgency: int
    due_at: datetime | None
    """When a worker may take it. While a worker holds it, this is the end of the lease."""
    worker: str | None
    attempt: int
    """Goes up whenever the holder changes, and so fences out every earlier holder's writes."""
    crashes: int
    interruptions: int
    input: dict[str, Any]
    state: dict[str, Any]
    """The kind's own notes, which it reads and writes through a model."""
    files: dict[str, str]
    """Each file's name, and its key in the storage."""
    error: dict[str, str] | None
    result_json: str | None
    """As stored. It can run to tens of kilobytes, and most readers have no use for it parsed."""
    result_shape: str | None
    """Names the schema that the result was written to."""
    site: str | None

    @classmethod
    def of(cls, row: Sequence[Any]) -> Self:
        """From a row of `RECORD_COLUMNS`."""
        return cls(*row)

    @cached_property
    def result(self) -> dict[str, Any] | None:
        return json.loads(self.result_json) if self.result_json else None

    @property
    def ended(self) -> bool:
        return self.status not in UNFINISHED


@dataclass(frozen=True, kw_only=True)
class Draft:
    """A record to be. Of drafts with one `unique_key` only the first is created; their fingerprints must agree."""

    kind: str
    clinic: str
    input: BaseModel
    site: str | None = None
    """A record with a parent is of that one's site instead, and one with two parents of the site that they share."""
    patient: Identity | None = None
    lane: Lane = "analysis"
    urgency: Urgency = Urgency.NORMAL
    delay_s: float | None = 0
    """None leaves it waiting until it is scheduled."""
    files: Mapping[str, Path | bytes] = field(default_factory=dict)
    unique_key: str | None = None
    fingerprint: str | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)
    token: str = field(default_factory=lambda: secrets.token_hex(12))

    @property
    def id(self) -> str:
        return f"{self.kind}_{self.token}"

    @property
    def file_keys(self) -> dict[str, str]:
        return {name: f"{folder_of(self.id)}/{name}" for name in self.files}

    def with_columns(self, **columns: Any) -> Self:
        return replace(self, columns={**self.columns, **columns})


def folder_of(record_id: str) -> str:
    """Where a record's files lie. The extra level keeps folders small."""
    kind, _, token = record_id.rpartition("_")
    return f"{kind}/{token[:2]}/{record_id}"


RECORD_COLUMNS = [sa.cast(column, sa.Text) if column is records.c.result else column for column in records.c]
_BY_ID = sa.select(*RECORD_COLUMNS).where(records.c.id == sa.bindparam("id"))
_BY_ID_LOCKED = _BY_ID.with_for_update()
_CLINIC = sa.select(records.c.clinic).where(records.c.id == sa.bindparam("id"))
_REVISIONS = sa.select(records.c.id, records.c.revision).where(records.c.id.in_(sa.bindparam("ids", expanding=True)))
_BY_IDS = sa.select(*RECORD_COLUMNS).where(records.c.id.in_(sa.bindparam("ids", expanding=True)))
# Adding an empty string keeps a database from choosing an index for that column.
_OF_KIND = sa.select(*RECORD_COLUMNS).where(records.c.kind + "" == sa.bindparam("kind"))
_CHILDREN = _OF_KIND.where(records.c.parent_id == sa.bindparam("id"))
_CHILDREN_OF_EACH = _OF_KIND.where(records.c.parent_id.in_(sa.bindparam("ids", expanding=True)))
# The filters that usually leave few records, the most selective first.
_SELECTIVE = ("photograph_id", "parent_id", "sop_instance_uid", "study_instance_uid", "patient_id", "reference")


def get_record(connection: sa.Connection, record_id: str, *, lock: bool = False) -> Record | None:
    """With `lock`, nobody else can change it, or any other of its clinic's, until the transaction ends."""
    if lock:
        lock_clinic_of(connection, record_id)
    row = connection.execute(_BY_ID_LOCKED if lock else _BY_ID, {"id": record_id}).first()
    return Record.of(row) if row else None


def get_records(connection: sa.Connection, record_ids: Sequence[str]) -> list[Record]:
    """Those that exist, in the order given."""
    found = {row.id: Record.of(row) for row in connection.execute(_BY_IDS, {"ids": record_ids})}
    return [found[record_id] for record_id in record_ids if record_id in found]


def lock_clinic_of(connection: sa.Connection, record_id: str) -> None:
    if connection.dialect.name == "sqlite" or ("record", record_id) in (held := locks_held(connection)):
        return
    if clinic := connection.scalar(_CLINIC, {"id": record_id}):
        lock_clinic(connection, clinic)
        held.add(("record", record_id))


def require_record(
    connection: sa.Connection, clinic: str, kind: str, record_id: str, *, site: str | None = None
) -> Record:
    """Another clinic's record, or with `site` another site's, looks just like one that does not exist."""
    record = get_record(connection, record_id)
    if record is None or (record.clinic, record.kind) != (clinic, kind) or site not in (None, record.site):
        raise no_such(kind)
    return record


def no_such(kind: str) -> RefusedError:
    return RefusedError("not_found", f"There is no {kind.replace('_', ' ')} with this id.", kind=kind)


def children_of(connection: sa.Connection, parent_id: str, kind: str) -> list[Record]:
    """Oldest first."""
    return sorted(map(Record.of, connection.execute(_CHILDREN, {"id": parent_id, "kind": kind})), key=by_age)


def children_of_each(connection: sa.Connection, parent_ids: Sequence[str], kind: str) -> defaultdict[str, list[Record]]:
    """`children_of` in one query, by the parent's id."""
    children = defaultdict(list)
    for row in sorted(connection.execute(_CHILDREN_OF_EACH, {"ids": parent_ids, "kind": kind}), key=by_age):
        children[row.parent_id].append(Record.of(row))
    return children


def by_age(record: Record | sa.Row[Any]) -> tuple[datetime, str]:
    return record.created_at, record.id


def list_records(
    connection: sa.Connection,
    clinic: str,
    kind: str,
    *conditions: sa.ColumnElement[bool],
    limit: int,
    after: Record | None = None,
    **equal: str | None,
) -> list[Record]:
    """Newest first, keeping those that meet the conditions and whose columns equal the values given."""
    wanted = {name: value for name, value in equal.items() if value is not None}
    # With no statistics, SQLite takes any index that fits, and may walk all accepted jobs to find one exam's.
    least_selective = wanted.keys() & {"verdict", "status"} or wanted.keys() & {"sender"} or {"site"}
    indexed = next(({name} for name in _SELECTIVE if name in wanted), least_selective)
    matching = ((records.c[name] if name in indexed else records.c[name] + "") == wanted[name] for name in wanted)
    query = sa.select(*RECORD_COLUMNS).filter_by(clinic=clinic, kind=kind).where(*matching, *conditions)
    query = query.order_by(records.c.created_at.desc(), records.c.id.desc())
    if after:
        query = query.where(sa.tuple_(records.c.created_at, records.c.id) < (after.created_at, after.id))
    return [Record.of(row) for row in connection.execute(query.limit(limit))]


def patients_of(connection: sa.Connection, record_ids: Sequence[str]) -> list[str | None]:
    found = connection.execute(sa.select(records.c.id, records.c.patient_id).where(records.c.id.in_(record_ids)))
    return list(map(dict(found.all()).get, record_ids))


def revisions_of(connection: sa.Connection, record_ids: list[str]) -> dict[str, int]:
    return {row.id: row.revision for row in connection.execute(_REVISIONS, {"ids": record_ids})}


def count_unfinished(connection: sa.Connection, clinic: str, kind: str, *, batch: bool) -> int:
    waiting = sa.select(sa.func.count()).where(
        records.c.due_at.is_not(None),
        records.c.lane == "analysis",
        records.c.urgency == Urgency.BATCH if batch else records.c.urgency < Urgency.BATCH,
    )
    # Adding an empty string keeps SQLite from walking the clinic's whole history instead of the queue.
    return connection.scalar(waiting.where(records.c.clinic == clinic, records.c.kind + "" == kind)) or 0
