"""The trail of who read, made or deleted which record."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from store.tables import audit


class Entry(NamedTuple):
    """`actor` is a key's id, or "retention"."""

    at: datetime
    clinic: str
    actor: str
    action: str
    record_id: str


def append_entries(connection: sa.Connection, entries: Iterable[Entry]) -> None:
    if rows := [entry._asdict() for entry in entries]:
        connection.execute(audit.insert(), rows)


def read_entries(connection: sa.Connection, **equal: str | None) -> Iterator[Entry]:
    """In the order written, keeping those whose columns equal the values given."""
    wanted = {name: value for name, value in equal.items() if value is not None}
    query = sa.select(audit).filter_by(**wanted).order_by(audit.c.id).limit(10_000)
    last_id = 0
    while rows := connection.execute(query.where(audit.c.id > last_id)).all():
        yield from (Entry(*row[1:]) for row in rows)
        last_id = rows[-1].id
