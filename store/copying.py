"""Copying every row from one database to another, which may be of the other kind."""

from typing import Any

import sqlalchemy as sa

from store.access_tables import audit
from store.filings import filings
from store.follow_ups import follow_ups
from store.tables import metadata, records

# A table is in the metadata only once its module has been imported.
assert {audit, filings, follow_ups} <= set(metadata.tables.values())

_BATCH = 500
_PARENTS = ("parent_id", "second_parent_id")


def copy_rows(source: sa.Connection, target: sa.Connection) -> None:
    """Both are in a transaction and have the present schema. The target's rows are replaced."""
    for table in reversed(metadata.sorted_tables):
        target.execute(table.delete())
    for table in metadata.sorted_tables:
        # A record may come before its parents.
        columns = (each for each in table.c if table is not records or each.name not in _PARENTS)
        _copy_pages(source, sa.select(*columns), target, table.insert(), table.primary_key)
    parents = sa.select(records.c.id.label("child"), *records.c[_PARENTS])
    _copy_pages(
        source, parents, target, records.update().where(records.c.id == sa.bindparam("child")), records.primary_key
    )
    if target.dialect.name == "postgresql":
        target.execute(
            sa.select(sa.func.setval(sa.func.pg_get_serial_sequence("audit", "id"), sa.func.max(audit.c.id)))
        )


def _copy_pages(
    source: sa.Connection,
    query: sa.Select[Any],
    target: sa.Connection,
    write: sa.Executable,
    key: sa.PrimaryKeyConstraint,
) -> None:
    """A page at a time, since the results of a large archive do not fit in memory."""
    ordered = query.add_columns(*(each.label(f"key_{each.name}") for each in key)).order_by(*key).limit(_BATCH)
    names, page = list(query.selected_columns.keys()), ordered
    while rows := source.execute(page).all():
        target.execute(write, [dict(zip(names, row, strict=False)) for row in rows])
        last = (sa.literal(value, column.type) for value, column in zip(rows[-1][len(names) :], key, strict=True))
        page = ordered.where(sa.tuple_(*key) > sa.tuple_(*last))
