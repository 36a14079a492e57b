"""Follow-up, and the reports that have gone to other systems."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "follow_ups",
        sa.Column("exam_id", sa.Text, sa.ForeignKey("records.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("clinic", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("emergency", sa.Boolean, nullable=False),
        sa.Column("due_on", sa.Date, nullable=False),
        sa.Column("signed_due_on", sa.Date, nullable=False),
        sa.Column("overdue_at", sa.DateTime, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("state_before_return", sa.Text),
        sa.Column("returned_elsewhere", sa.Boolean, nullable=False),
        sa.Column("note", sa.Text),
        sa.Column("updated_at", sa.DateTime, nullable=False),
    )
    op.create_index(
        "follow_ups_by_due",
        "follow_ups",
        ["clinic", "due_on", "exam_id", "state", "kind", "overdue_at", "returned_elsewhere"],
    )
    op.create_index("follow_ups_by_outcome", "follow_ups", ["outcome", "state", "overdue_at", "clinic"])
    filings = op.create_table(
        "filings",
        sa.Column("delivery_id", sa.Text, primary_key=True),
        sa.Column("holder_id", sa.Text, sa.ForeignKey("records.id", ondelete="CASCADE"), nullable=False, index=True),
        sa.Column("exam_id", sa.Text, nullable=False, index=True),
        sa.Column("patient_id", sa.Text, index=True),
        sa.Column("target", sa.Text, nullable=False),
        sa.Column("address", sa.Text),
        sa.Column("report", sa.Text, nullable=False),
        sa.Column("issued_at", sa.DateTime, nullable=False),
        sa.Column("arrived_at", sa.DateTime),
        sa.Column("content", sa.JSON),
    )
    _list_earlier_reports(filings)


def _list_earlier_reports(filings: sa.Table) -> None:
    """Release 0.2.0 sent signed reports to the PACS, and did not note its address."""
    connection = op.get_bind()
    records = sa.table(
        "records",
        *(sa.column(name, sa.Text) for name in ("id", "kind", "parent_id", "patient_id", "status")),
        *(sa.column(name, sa.DateTime) for name in ("created_at", "ended_at")),
        sa.column("input", sa.JSON),
    )
    exam = records.alias()
    of_exams = sa.select(records, exam.c.patient_id.label("patient")).join(exam, exam.c.id == records.c.parent_id)
    reports = of_exams.where(records.c.kind == "delivery", records.c.input["review_id"].as_string().is_not(None))
    for row in connection.execute(reports).all():
        given = row.input | {"report": "final", "patient_id": row.patient}
        connection.execute(records.update().where(records.c.id == row.id).values(input=given))
        if row.status == "succeeded":
            about = {"holder_id": row.parent_id, "exam_id": row.parent_id, "patient_id": row.patient}
            sent = {"target": "pacs", "report": "final", "issued_at": row.created_at, "arrived_at": row.ended_at}
            connection.execute(filings.insert().values(delivery_id=row.id, **about, **sent))
