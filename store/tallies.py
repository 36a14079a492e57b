"""Running totals behind the metrics."""

import math

import sqlalchemy as sa

from store.database import upsert
from store.tables import tallies

BUCKETS_S = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, math.inf)


def tally(connection: sa.Connection, clinic: str, name: str, label: str, seconds: float | None = None) -> None:
    """Count one occurrence, and with `seconds` also its time."""
    bucket = "" if seconds is None else str(next(bound for bound in BUCKETS_S if seconds <= bound))
    insert = upsert(connection, tallies)
    added = {"count": tallies.c["count"] + 1, "total": tallies.c.total + insert.excluded.total}
    connection.execute(
        insert.on_conflict_do_update(index_elements=tallies.primary_key, set_=added),
        {"clinic": clinic, "name": name, "label": label, "bucket": bucket, "count": 1, "total": seconds or 0},
    )
