"""What a key may read. Every record that is fetched or listed for a caller comes through here."""

from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa
from pydantic import BaseModel

from clinical.comparisons import Pair
from clinical.visits import grades_unaided, read_visits
from core.pipeline.catalogue import DECLARED
from core.pipeline.result import Result
from core.screening.comparison.result import ComparisonResult
from store.errors import RefusedError
from store.keys import Key, may
from store.kinds import COMPARISON, DELIVERY, JOB
from store.records import Record, get_records, list_records, no_such, require_record
from store.tables import records
from store.worklist import Audience, is_masked

_FOUND_BY_SOFTWARE = ("triage", *(each.name for each in DECLARED if each.group in ("lesions", "disease")))


def require_for(connection: sa.Connection, key: Key, kind: str, record_id: str) -> Record:
    """Fetch a record for a key. One that is hidden from it gives the same 404 as one that does not exist."""
    record = require_record(connection, key.clinic, kind, record_id, site=key.site)
    conditions = _conditions(key, kind)
    if conditions and not connection.scalar(sa.select(records.c.id).where(records.c.id == record.id, *conditions)):
        raise no_such(kind)
    if not (may(key, "read") or record.sender == key.id or _sent_part_of(connection, key, record)):
        raise RefusedError("forbidden", "A camera's key reads only what it sent.")
    return _as_shown(connection, key, [record])[0]


def list_for(
    connection: sa.Connection,
    key: Key,
    kind: str,
    *conditions: sa.ColumnElement[bool],
    limit: int,
    after_id: str | None,
    **equal: str | None,
) -> list[Record]:
    """`list_records`, of those that the key may read."""
    after = require_record(connection, key.clinic, kind, after_id, site=key.site) if after_id else None
    equal |= {"site": site_for(key, equal.get("site")), "sender": None if may(key, "read") else key.id}
    found = list_records(
        connection, key.clinic, kind, *conditions, *_conditions(key, kind), limit=limit, after=after, **equal
    )
    return _as_shown(connection, key, found)


def audience_of(key: Key) -> Audience:
    """Whose view of the worklist the key gets."""
    return Audience(key.clinic, key.site, key.person if key.owner_signs else None)


def site_for(key: Key, asked: str | None) -> str | None:
    """The site that a request is about. To a site's key, the others look like sites that do not exist."""
    if key.site and asked not in (None, key.site):
        raise RefusedError("unknown_site", "This key files and reads only under its own site.")
    return key.site or asked


def may_see_patient(key: Key, exam: Record) -> bool:
    """A camera that only added to a visit is not told the patient's details or the reference."""
    return may(key, "read") or exam.sender == key.id


def _conditions(key: Key, kind: str) -> list[sa.ColumnElement[bool]]:
    """Hide a masked exam's deliveries from a second reader. An early delivery would reveal an urgent reading."""
    if kind != DELIVERY or not key.owner_signs:
        return []
    # A withdrawal has no parent, since it has to outlive its exam.
    return [~is_masked(sa.func.coalesce(records.c.parent_id, records.c.input["exam_id"].as_string()), key.person)]


def _sent_part_of(connection: sa.Connection, key: Key, exam: Record) -> bool:
    """Whether the key sent any of the exam's photographs. Several cameras may add to one visit."""
    parts = sa.exists().where(
        records.c.parent_id == exam.id, records.c.sender + "" == key.id, records.c.kind + "" == JOB
    )
    return bool(connection.scalar(sa.select(parts)))


def _as_shown(connection: sa.Connection, key: Key, found: Sequence[Record]) -> list[Record]:
    """While a visit's triage is hidden from the key, its jobs and its history lose what the software found."""
    exam_ids = {record.id: exam_id for record in found if record.result_json and (exam_id := _exam_behind(record))}
    if not (exam_ids and grades_unaided(connection, key)):
        return list(found)
    visits = read_visits(connection, get_records(connection, list(set(exam_ids.values()))), key)
    hidden = {visit.id for visit in visits if visit.triage_hidden}
    return [_without_findings(record) if exam_ids.get(record.id) in hidden else record for record in found]


def _exam_behind(record: Record) -> str | None:
    if record.kind == COMPARISON:
        return Pair.model_validate(record.input).history_of
    return record.parent_id if record.kind == JOB else None


def _without_findings(record: Record) -> Record:
    result: BaseModel
    if record.kind == COMPARISON:
        result = ComparisonResult.model_validate(record.result).without_changes()
    else:
        result = Result.model_validate(record.result).model_copy(update=dict.fromkeys(_FOUND_BY_SOFTWARE))
    return replace(record, result_json=result.model_dump_json())
