"""Fills a database quickly, with copies of a row that the service wrote."""

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa


def insert_copies(
    connection: sa.Connection, table: sa.Table, model: sa.ColumnElement[bool], changes: Sequence[Mapping[str, Any]]
) -> None:
    """A copy of the row that `model` picks for each of `changes`, which all name the same columns."""
    changed = [sa.Column(name, table.c[name].type) for name in changes[0]]
    staged = sa.Table("changes", sa.MetaData(), *changed, prefixes=["TEMPORARY"])
    staged.create(connection)
    connection.execute(staged.insert(), changes)
    columns = [staged.c.get(each.name, each) for each in table.c]
    copies = sa.select(*columns).select_from(table.join(staged, sa.true())).where(model)
    connection.execute(table.insert().from_select(list(table.c), copies))
    staged.drop(connection)


def settle(connection: sa.Connection) -> None:
    """As PostgreSQL's autovacuum would have by now."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("VACUUM ANALYZE")
        connection.exec_driver_sql("CHECKPOINT")
