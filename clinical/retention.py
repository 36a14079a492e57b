"""Erasing what has been kept for as long as the operator allows, unless a patient is still waiting on it."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

import sqlalchemy as sa

from clinical.erasure import erase
from clinical.upkeep import RETENTION
from store.follow_ups import awaits_referral
from store.kinds import DELIVERY, SPECTRAL_MODEL
from store.records import get_records, lock_clinic_of
from store.settings import Settings
from store.store import Store
from store.tables import now, records, reviews, worklist

_BATCH = 1_000


def erase_expired(store: Store) -> Iterator[str]:
    """Delete what ended, and was last reviewed, longer ago than the retention period. A visit's records go together."""
    if store.settings.retention_days is None:
        return
    cutoff = now() - timedelta(days=store.settings.retention_days)
    erasable = _expired(cutoff).where(*(~reason for reason in _reasons_to_wait(cutoff).values()))
    with store.read() as connection:
        record_ids = connection.scalars(erasable.limit(_BATCH)).all()
    for record_id in record_ids:
        with store.transaction() as transaction:
            transaction.actor = RETENTION
            lock_clinic_of(transaction.connection, record_id)
            # A retake or a review may have renewed it meanwhile.
            if transaction.connection.scalar(erasable.where(records.c.id == record_id)):
                erase(transaction, get_records(transaction.connection, [record_id]))
        yield record_id


def held_back(connection: sa.Connection, settings: Settings, clinic: str | None) -> Counter[str]:
    """How many expired visits are kept because they are `unread`, or for a `referral`. One may count under both."""
    counts = Counter(unread=0, referral=0)
    if settings.retention_days is not None:
        cutoff = now() - timedelta(days=settings.retention_days)
        expired = _expired(cutoff).with_only_columns(sa.func.count(records.c.id))
        expired = expired.where(records.c.clinic + "" == clinic) if clinic else expired
        for name, reason in _reasons_to_wait(cutoff).items():
            counts[name] = connection.scalar(expired.where(reason)) or 0
    return counts


def _expired(cutoff: datetime) -> sa.Select[str]:
    child, grandchild = records.alias(), records.alias()
    busy_below = sa.exists().where(_belongs(grandchild, child), _is_busy(grandchild)).correlate(child)
    return sa.select(records.c.id).where(
        records.c.ended_at < cutoff,
        records.c.parent_id.is_(None),
        records.c.kind != SPECTRAL_MODEL,
        ~sa.exists().where(_belongs(child, records), _is_busy(child) | busy_below),
        ~sa.exists().where(reviews.c.exam_id == records.c.id, reviews.c.created_at >= cutoff),
    )


def _reasons_to_wait(cutoff: datetime) -> dict[str, sa.ColumnElement[bool]]:
    """They apply only to clinics that sign. One that merely checks its photographs would keep them for ever."""
    signs = sa.exists().where(reviews.c.clinic == records.c.clinic, reviews.c.created_at >= cutoff)
    unread = sa.exists().where(worklist.c.exam_id == records.c.id, worklist.c.capture, worklist.c.stage != "signed")
    return {"unread": signs & unread, "referral": signs & awaits_referral(records.c.id)}


def _belongs(child: sa.FromClause, parent: sa.FromClause) -> sa.ColumnElement[bool]:
    return (child.c.parent_id == parent.c.id) | (child.c.second_parent_id == parent.c.id)


def _is_busy(record: sa.FromClause) -> sa.ColumnElement[bool]:
    """A delivery does not count: another system's failure must not prolong the keeping of a photograph."""
    return record.c.ended_at.is_(None) & (record.c.kind != DELIVERY)
