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
    sa.Column("site", Text),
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
    "site",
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
    sa.Column("person_id", Text, nullable=False, server_default=""),
    sa.Column("credential", Text),
    sa.Column("due_on", sa.Date),
    sa.Column("round", sa.Integer, nullable=False, server_default="0"),
    sa.Column("stage", Text, nullable=False, server_default="first_reading"),
    sa.Column("final", sa.Boolean, nullable=False, server_default=sa.true()),
    sa.Column("masked", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("other_patient", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Index("reviews_by_time", "clinic", "created_at"),
    sa.Index("reviews_by_exam", "exam_id", "number", unique=True),
)

# `store.worklist.Listing` explains the columns.
worklist = sa.Table(
    "worklist",
    metadata,
    sa.Column("exam_id", Text, sa.ForeignKey("records.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("masked", sa.Boolean, primary_key=True),
    *(sa.Column(name, Text, nullable=False) for name in ("clinic", "stage", "level", "triage", "findings", "names")),
    *(sa.Column(name, Text) for name in ("site", "sender", "patient_id", "patient_name", "reference")),
    *(sa.Column(name, Text) for name in ("outcome", "reviewer", "reviewer_id", "informed", "passer")),
    *(sa.Column(name, Text) for name in ("first_reader", "first_outcome", "second_reader", "second_outcome")),
    *(sa.Column(name, Moment, nullable=False) for name in ("taken_at", "created_at")),
    *(sa.Column(name, sa.Double, nullable=False) for name in ("place", "true_place")),
    *(sa.Column(name, sa.Integer, nullable=False) for name in ("photographs", "retakes")),
    sa.Column("capture", sa.Boolean, nullable=False),
    sa.Column("birth_date", sa.Date),
    sa.Column("signed_at", Moment),
)
# An index that gives an order also holds what searches filter on, so that even a search for what is rare reads no rows.
_FILTERED = ("exam_id", "masked", "informed", "site", "stage", "level", "triage", "outcome", "findings", "names")
_SIGNER = ("reviewer", "reviewer_id")
_IS_WAITING = sa.text("signed_at IS NULL")
sa.Index("worklist_by_time", *worklist.c["clinic", "taken_at", *_FILTERED, *_SIGNER, "patient_id"])
# A search for part of a name may read all the clinic's rows, and short ones are read sooner.
sa.Index("worklist_names", *worklist.c["clinic", "taken_at", "exam_id", "names", "masked", "informed", "site"])
sa.Index("worklist_by_place", *worklist.c["clinic", "place", "taken_at", *_FILTERED, *_SIGNER])
sa.Index(
    "worklist_waiting",
    *worklist.c["clinic", "true_place", "taken_at", *_FILTERED, "first_reader", "second_reader", "passer", "signed_at"],
    sqlite_where=_IS_WAITING,
    postgresql_where=_IS_WAITING,
)
_index_where_set("signed_at", "clinic", "signed_at", *_FILTERED, *_SIGNER, "taken_at", table=worklist)
for _filter in ("patient_id", "reference"):
    _index_where_set(_filter, _filter, "clinic", "taken_at", "exam_id", table=worklist)

holds = sa.Table(
    "holds",
    metadata,
    sa.Column("exam_id", Text, sa.ForeignKey("records.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("person_id", Text, nullable=False, unique=True),
    sa.Column("name", Text, nullable=False),
    sa.Column("until", Moment, nullable=False),
)

# Exams, and jobs in no exam, that an earlier release stored and `clinical.upgrading` has yet to take up.
unupgraded = sa.Table(
    "unupgraded",
    metadata,
    sa.Column("record_id", Text, sa.ForeignKey("records.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("steps_done", sa.Integer, nullable=False),
)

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

# When each clinic last got a worker of each lane. See `store.clinic_order`.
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
