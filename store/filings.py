"""The reports that have gone to other systems: where, and what it takes to replace or withdraw each."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa

from store.database import upsert
from store.tables import Moment, Text, metadata

filings = sa.Table(
    "filings",
    metadata,
    sa.Column("delivery_id", Text, primary_key=True),
    sa.Column("holder_id", Text, sa.ForeignKey("records.id", ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("exam_id", Text, nullable=False, index=True),
    sa.Column("patient_id", Text, index=True),
    sa.Column("target", Text, nullable=False),
    sa.Column("address", Text),
    sa.Column("report", Text, nullable=False),
    sa.Column("issued_at", Moment, nullable=False),
    sa.Column("arrived_at", Moment),
    sa.Column("content", sa.JSON(none_as_null=True)),
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Filed:
    """Written before the report is sent, since it may arrive even if no answer comes back."""

    delivery_id: str
    holder_id: str
    """The record with which this is erased: the exam, or the delivery that withdraws its report."""
    exam_id: str
    patient_id: str | None
    target: Literal["pacs", "record"]
    address: str | None
    report: str
    issued_at: datetime
    arrived_at: datetime | None = None
    content: dict[str, Any] | None
    """It names the patient, so it is dropped once the report has been withdrawn."""


def add_filing(connection: sa.Connection, filed: Filed) -> None:
    """A repeated attempt overwrites the address and the content, since a withdrawal has to match what went last."""
    insert, latest = (
        upsert(connection, filings).values(asdict(filed)),
        {"address": filed.address, "content": filed.content},
    )
    connection.execute(insert.on_conflict_do_update(index_elements=["delivery_id"], set_=latest))


def find_filings(connection: sa.Connection, **equal: str) -> list[Filed]:
    """Oldest first."""
    rows = connection.execute(filings.select().filter_by(**equal).order_by(filings.c.issued_at, filings.c.delivery_id))
    return [Filed(**row) for row in rows.mappings()]


def update_filing(connection: sa.Connection, delivery_id: str, **columns: Any) -> None:
    connection.execute(filings.update().filter_by(delivery_id=delivery_id).values(**columns))
