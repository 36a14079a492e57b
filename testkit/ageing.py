"""Letting time pass for retention."""

from contextlib import closing
from datetime import timedelta

from clinical.retention import erase_expired, held_back
from store.store import Store
from store.tables import now, records, reviews

_RETENTION_DAYS = 30


def expire(programme, *exam_ids):
    """Have these exams, and their reviews, be older than the retention period. Returns what retention holds back."""
    long_ago = now() - timedelta(days=_RETENTION_DAYS + 1)
    settings = programme.store.settings.model_copy(update={"retention_days": _RETENTION_DAYS})
    store = Store(settings)
    with closing(store.database):
        with store.database.write() as connection:
            ended = records.update().where(records.c.id.in_(exam_ids), records.c.ended_at.is_not(None))
            connection.execute(ended.values(ended_at=long_ago))
            connection.execute(reviews.update().where(reviews.c.exam_id.in_(exam_ids)).values(created_at=long_ago))
        list(erase_expired(store))
        with store.read() as connection:
            return dict(held_back(connection, settings, programme.clinic))
