"""Patients, reviews, the worklist, named keys with roles, and the runs of a photograph."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_SORTED = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_records = sa.table(
    "records",
    *map(sa.column, ("id", "kind", "created_at", "verdict", "photograph_id", "superseded_by")),
    sa.column("study_instance_uid"),
    sa.column("input", sa.JSON()),
)


def upgrade() -> None:
    op.add_column("api_keys", sa.Column("name", sa.Text()))
    op.add_column("api_keys", sa.Column("role", sa.Text(), nullable=False, server_default="admin"))
    for column in ("exam_id", "patient_id"):
        op.add_column("audit", sa.Column(column, sa.Text()))
        op.create_index(f"ix_audit_{column}", "audit", [column])
    _create_patients()
    _extend_records()
    _link_runs()
    _index_imports()
    _create_reviews()
    _create_worklist()
    # Headers are in the file storage, and may take long to read. `clinical.upgrading` works through this list.
    op.create_table("unread_headers", sa.Column("job_id", sa.Text(), _to_record(), primary_key=True))
    op.execute(
        "INSERT INTO unread_headers SELECT id FROM records"
        " WHERE kind = 'job' AND CAST(input AS TEXT) LIKE '%\"media_type\": \"application/dicom\"%'"
    )


def _to_record() -> sa.ForeignKey:
    return sa.ForeignKey("records.id", ondelete="CASCADE")


def _index_where_set(table: str, column: str, *columns: str, name: str | None = None) -> None:
    is_set = sa.text(f"{column} IS NOT NULL")
    op.create_index(f"{table}_with_{name or column}", table, columns, sqlite_where=is_set, postgresql_where=is_set)


def _create_patients() -> None:
    op.create_table(
        "patients",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("clinic", sa.Text(), sa.ForeignKey("clinics.name"), nullable=False),
        sa.Column("identifier", sa.Text(), nullable=False),
        sa.Column("issuer", sa.Text(), nullable=False),
        sa.Column("folded", _SORTED, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )
    op.create_index("patients_by_identity", "patients", ["identifier", "issuer", "clinic"], unique=True)
    op.create_index("patients_by_prefix", "patients", ["clinic", "folded", "id"])


def _extend_records() -> None:
    # Alembic would copy the whole table to give it a foreign key on SQLite.
    op.execute("ALTER TABLE records ADD COLUMN patient_id TEXT REFERENCES patients (id)")
    op.add_column("records", sa.Column("taken_at", sa.DateTime()))
    for column in ("photograph_id", "superseded_by", "sender", "result_shape"):
        op.add_column("records", sa.Column(column, sa.Text()))
    op.execute(
        "UPDATE records SET taken_at = created_at, photograph_id = CASE WHEN kind = 'job' THEN id END"
        " WHERE kind IN ('job', 'exam')"
    )
    _index_where_set("records", "patient_id", "patient_id", "clinic", "kind", "taken_at", "created_at")
    for column in ("photograph_id", "sender"):
        _index_where_set("records", column, column, "clinic", "kind", "created_at", "id")
    outcome = ("verdict", "status", "clinic", "kind", "created_at", "id")
    _index_where_set("records", "verdict", *outcome, name="verdict_by_status")


def _link_runs() -> None:
    """A rerun shares the photograph and the time of the first run, and the last with a verdict supersedes the rest."""
    connection = op.get_bind()
    # PostgreSQL cannot look into JSON that holds a NUL, as a reference may.
    reruns = sa.select(_records.c.id, _records.c.input, _records.c.verdict).order_by(_records.c.created_at)
    reruns = reruns.where(_records.c.kind == "job", sa.cast(_records.c.input, sa.Text).contains('"rerun_of": "'))
    first_of: dict[str, str] = {}
    later_runs = defaultdict(list)
    for job in connection.execute(reruns).all():
        first_of[job.id] = first_of.get(job.input["rerun_of"], job.input["rerun_of"])
        later_runs[first_of[job.id]].append(job)
    for first, jobs in later_runs.items():
        ids = [first, *(job.id for job in jobs)]
        connection.execute(_records.update().where(_records.c.id.in_(ids)).values(photograph_id=first))
        standing = max((place for place, job in enumerate(jobs, 1) if job.verdict), default=0)
        connection.execute(
            _records.update().where(_records.c.id.in_(ids[:standing])).values(superseded_by=ids[standing])
        )
    op.execute(
        "UPDATE records SET taken_at = (SELECT min(run.created_at) FROM records run"
        " WHERE run.photograph_id = records.photograph_id) WHERE photograph_id <> id"
    )


def _index_imports() -> None:
    """So that an import can be found by its study, and erased with that study's visit."""
    connection = op.get_bind()
    for each in connection.execute(sa.select(*_records.c["id", "input"]).filter_by(kind="pacs_import")).all():
        study = each.input["study_instance_uid"]
        connection.execute(_records.update().filter_by(id=each.id).values(study_instance_uid=study))


def _create_reviews() -> None:
    op.create_table(
        "reviews",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("exam_id", sa.Text(), _to_record(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("clinic", sa.Text(), sa.ForeignKey("clinics.name"), nullable=False),
        sa.Column("key_id", sa.Text(), sa.ForeignKey("api_keys.id"), nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.Column("eyes", sa.JSON(), nullable=False),
        sa.Column("triage", sa.Text()),
        sa.Column("outdated", sa.Boolean(), nullable=False),
        sa.Column("unique_key", sa.Text()),
        sa.Column("fingerprint", sa.Text()),
        sa.Column("seen", sa.JSON(), nullable=False),
    )
    op.create_index("reviews_by_exam", "reviews", ["exam_id", "number"], unique=True)


def _create_worklist() -> None:
    op.create_table(
        "worklist",
        sa.Column("exam_id", sa.Text(), _to_record(), primary_key=True),
        sa.Column("finding", sa.Text(), primary_key=True),
        sa.Column("clinic", sa.Text(), nullable=False),
        sa.Column("triage", sa.Text(), nullable=False),
        sa.Column("reviewed", sa.Boolean(), nullable=False),
        sa.Column("taken_at", sa.DateTime(), nullable=False),
        sa.Column("patient_id", sa.Text()),
        sa.Column("patient", _SORTED),
        sa.Column("reference", sa.Text()),
    )
    op.execute(
        "INSERT INTO worklist (exam_id, finding, clinic, triage, reviewed, taken_at, reference)"
        " SELECT id, '', clinic, 'none', false, taken_at, reference FROM records WHERE kind = 'exam'"
    )
    in_order = ["clinic", "finding", "triage", "reviewed", "taken_at", "exam_id", "patient", "reference"]
    op.create_index("worklist_in_order", "worklist", in_order)
    for column in ("patient_id", "patient", "reference"):
        _index_where_set("worklist", column, "clinic", "finding", column, "triage", "reviewed", "taken_at", "exam_id")
