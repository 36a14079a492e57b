"""The database's tables. A change here needs a migration."""

from datetime import UTC, datetime

import sqlalchemy as sa

from store.clock import DATABASE_CLOCK


class Moment(sa.TypeDecorator[datetime]):
    """A time in UTC. SQLite keeps no zone, so none is stored anywhere."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Text(sa.TypeDecorator[str]):
    """Text that may come from outside. PostgreSQL refuses NUL, and both drivers refuse half a surrogate pair."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace("\0", "\N{REPLACEMENT CHARACTER}").encode(errors="replace").decode()


def now() -> datetime:
    """By the database's clock. Every time that is stored, or compared with a stored one, comes from here."""
    return DATABASE_CLOCK.read()


metadata = sa.MetaData()
_JSON = sa.JSON(none_as_null=True)
# Sorted by code point, as SQLite sorts all text, so that what shares a prefix lies together.
_SORTED = Text().with_variant(Text(collation="C"), "postgresql")

clinics = sa.Table(
    "clinics",
    metadata,
    sa.Column("name", Text, primary_key=True),
    sa.Column("settings", _JSON, nullable=False),
)

patients = sa.Table(
    "patients",
    metadata,
    sa.Column("id", Text, primary_key=True),
    sa.Column("clinic", Text, sa.ForeignKey("clinics.name"), nullable=False),
    sa.Column("identifier", Text, nullable=False),
    sa.Column("issuer", Text, nullable=False),
    sa.Column("folded", _SORTED, nullable=False),
    sa.Column("created_at", Moment, nullable=False),
    sa.Index("patients_by_identity", "identifier", "issuer", "clinic", unique=True),
    sa.Index("patients_by_prefix", "clinic", "folded", "id"),
)

# `store.records.Record` explains the columns.
records = sa.Table(
    "records",
    metadata,
    sa.Column("id", Text, primary_key=True),
    sa.Column("kind", Text, nullable=False),
    sa.Column("clinic", Text, sa.ForeignKey("clinics.name"), nullable=False),
    sa.Column("parent_id", Text, sa.ForeignKey("records.id")),
    sa.Column("second_parent_id", Text, sa.ForeignKey("records.id")),
    sa.Column("status", Text, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("started_at", Moment),
    sa.Column("ended_at", Moment),
    sa.Column("unique_key", Text),
    sa.Column("fingerprint", Text),
    sa.Column("verdict", Text),
    sa.Column("reference", Text),
    sa.Column("study_instance_uid", Text),
    sa.Column("sop_instance_uid", Text),
    sa.Column("patient_id", Text, sa.ForeignKey("patients.id")),
    sa.Column("taken_at", Moment),
    sa.Column("photograph_id", Text),
    sa.Column("superseded_by", Text),
    sa.Column("sender", Text),
    sa.Column("lane", Text, nullable=False),
    sa.Column("urgency", sa.Integer, nullable=False),
    sa.Column("due_at", Moment),
    sa.Column("worker", Text),
    sa.Column("attempt", sa.Integer, nullable=False),
    sa.Column("crashes", sa.Integer, nullable=False),
    sa.Column("interruptions", sa.Integer, nullable=False),
    sa.Column("input", _JSON, nullable=False),
    sa.Column("state", _JSON, nullable=False),
    sa.Column("files", _JSON, nullable=False),
    sa.Column("error", _JSON),
    sa.Column("result", _JSON),
    sa.Column("result_shape", Text),
    sa.Index("records_by_age", "clinic", "kind", "created_at", "id"),
    sa.Index("records_by_status", "clinic", "kind", "status", "created_at", "id"),
)


def _index_where_set(
    column: str, *columns: str, unique: bool = False, table: sa.Table = records, name: str | None = None
) -> None:
    is_set = sa.text(f"{column} IS NOT NULL")
    indexed = (table.c[each] for each in columns or (column,))
    sa.Index(
        f"{table.name}_with_{name or column}", *indexed, unique=unique, sqlite_where=is_set, postgresql_where=is_set
    )


_index_where_set("due_at", "lane", "clinic", "urgency", "created_at")
_index_where_set("unique_key", "clinic", "kind", "unique_key", unique=True)
_index_where_set("second_parent_id")
_index_where_set("ended_at")
_index_where_set("worker")
_index_where_set("patient_id", "patient_id", "clinic", "kind", "taken_at", "created_at")
_index_where_set("verdict", "verdict", "status", "clinic", "kind", "created_at", "id", name="verdict_by_status")
for _filter in (
    "parent_id",
    "verdict",
    "reference",
    "study_instance_uid",
    "sop_instance_uid",
    "photograph_id",
    "sender",
):
    _index_where_set(_filter, _filter, "clinic", "kind", "created_at", "id")

# `store.reviews.Review` explains the columns.
reviews = sa.Table(
    "reviews",
    metadata,
    sa.Column("id", Text, primary_key=True),
    sa.Column("exam_id", Text, sa.ForeignKey("records.id", ondelete="CASCADE"), nullable=False),
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("clinic", Text, sa.ForeignKey("clinics.name"), nullable=False),
    sa.Column("key_id", Text, sa.ForeignKey("api_keys.id"), nullable=False),
    sa.Column("reviewer", Text, nullable=False),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("outcome", Text, nullable=False),
    sa.Column("note", Text),
    sa.Column("eyes", _JSON, nullable=False),
    sa.Column("triage", Text),
    sa.Column("outdated", sa.Boolean, nullable=False),
    sa.Column("unique_key", Text),
    sa.Column("fingerprint", Text),
    sa.Column("seen", _JSON, nullable=False),
    sa.Index("reviews_by_exam", "exam_id", "number", unique=True),
)

# See `store.worklist`.
worklist = sa.Table(
    "worklist",
    metadata,
    sa.Column("exam_id", Text, sa.ForeignKey("records.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("finding", Text, primary_key=True),
    sa.Column("clinic", Text, nullable=False),
    sa.Column("triage", Text, nullable=False),
    sa.Column("reviewed", sa.Boolean, nullable=False),
    sa.Column("taken_at", Moment, nullable=False),
    sa.Column("patient_id", Text),
    sa.Column("patient", _SORTED),
    sa.Column("reference", Text),
    sa.Index(
        "worklist_in_order", "clinic", "finding", "triage", "reviewed", "taken_at", "exam_id", "patient", "reference"
    ),
)
for _filter in ("patient_id", "patient", "reference"):
    _index_where_set(_filter, "clinic", "finding", _filter, "triage", "reviewed", "taken_at", "exam_id", table=worklist)

# DICOM jobs of release 0.1.0 that have yet to be given their patient and time.
unread_headers = sa.Table(
    "unread_headers",
    metadata,
    sa.Column("job_id", Text, sa.ForeignKey("records.id", ondelete="CASCADE"), primary_key=True),
)

# Folders of the storage that no record owns: being uploaded, or left by a deleted record.
CONDEMNED = datetime.fromtimestamp(0, UTC)
"""The `since` of a folder that the sweep has begun to erase. No record may come to own it."""
unowned_folders = sa.Table(
    "unowned_folders",
    metadata,
    sa.Column("folder", Text, primary_key=True),
    sa.Column("since", Moment, nullable=False, index=True),
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("name", Text, primary_key=True),
    sa.Column("lane", Text, nullable=False),
    sa.Column("alive_until", Moment, nullable=False),
)

# When each clinic last got a worker of each lane. See `store.turns`.
turns = sa.Table(
    "turns",
    metadata,
    sa.Column("clinic", Text, primary_key=True),
    sa.Column("lane", Text, primary_key=True),
    sa.Column("taken_at", Moment, nullable=False),
)

# Running totals for the metrics, kept here because processes on several machines add to them.
tallies = sa.Table(
    "tallies",
    metadata,
    sa.Column("clinic", Text, primary_key=True),
    sa.Column("name", Text, primary_key=True),
    sa.Column("label", Text, primary_key=True),
    sa.Column("bucket", Text, primary_key=True),
    sa.Column("count", sa.BigInteger, nullable=False),
    sa.Column("total", sa.Double, nullable=False),
)
