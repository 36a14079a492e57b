"""Records' sites, the stages of reviews, holds, and a worklist with one row for each exam."""

import unicodedata

import sqlalchemy as sa
from alembic import op

from store.patients import fold

revision = "0005"
down_revision = "0004"

_FILTERED = ("exam_id", "masked", "informed", "site", "stage", "level", "triage", "outcome", "findings", "names")
_SIGNER = ("reviewer", "reviewer_id")
_patients = sa.table("patients", *map(sa.column, ("id", "clinic", "identifier", "issuer", "folded", "created_at")))
_records = sa.table(
    "records", *map(sa.column, ("id", "kind", "second_parent_id", "patient_id")), sa.column("state", sa.JSON())
)
_reviews = sa.table("reviews", sa.column("id"), sa.column("exam_id"), sa.column("seen", sa.JSON()))


def upgrade() -> None:
    op.add_column("records", sa.Column("site", sa.Text()))
    _index_where("records_with_site", "records", "site IS NOT NULL", "site", "clinic", "kind", "created_at", "id")
    _extend_reviews()
    _mark_withdrawn_jobs()
    _join_spellings()
    _replace_worklist()
    op.create_table(
        "holds",
        sa.Column("exam_id", sa.Text(), _to_record(), primary_key=True),
        sa.Column("person_id", sa.Text(), nullable=False, unique=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("until", sa.DateTime(), nullable=False),
    )
    # The rest needs the stored files and the record's own rules. `clinical.upgrading` works through this list.
    op.create_table(
        "unupgraded",
        sa.Column("record_id", sa.Text(), _to_record(), primary_key=True),
        sa.Column("steps_done", sa.Integer(), nullable=False),
    )
    op.execute(
        "INSERT INTO unupgraded SELECT id, 0 FROM records"
        " WHERE kind = 'exam' OR (kind = 'job' AND parent_id IS NULL AND second_parent_id IS NULL)"
    )


def _to_record() -> sa.ForeignKey:
    return sa.ForeignKey("records.id", ondelete="CASCADE")


def _index_where(name: str, table: str, condition: str, *columns: str) -> None:
    op.create_index(name, table, columns, sqlite_where=sa.text(condition), postgresql_where=sa.text(condition))


def _extend_reviews() -> None:
    """Each review so far was a round of its own, and final."""
    for column in (
        sa.Column("person_id", sa.Text(), nullable=False, server_default=""),
        sa.Column("credential", sa.Text()),
        sa.Column("due_on", sa.Date()),
        sa.Column("round", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("stage", sa.Text(), nullable=False, server_default="first_reading"),
        sa.Column("final", sa.Boolean(), nullable=False, server_default=sa.true()),
        sa.Column("masked", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("other_patient", sa.Boolean(), nullable=False, server_default=sa.false()),
    ):
        op.add_column("reviews", column)
    op.create_index("reviews_by_time", "reviews", ["clinic", "created_at"])
    op.execute(
        "UPDATE reviews SET round = number, person_id ="
        " (SELECT coalesce(api_keys.person_id, api_keys.id) FROM api_keys WHERE api_keys.id = reviews.key_id)"
    )


def _mark_withdrawn_jobs() -> None:
    """Until now, only a second parent said that a job's header had been corrected."""
    connection = op.get_bind()
    withdrawn = sa.select(*_records.c["id", "state"]).where(_records.c.second_parent_id.is_not(None))
    for job in connection.execute(withdrawn.where(_records.c.kind == "job")).all():
        connection.execute(_records.update().filter_by(id=job.id).values(state=job.state | {"withdrawn": True}))


def _join_spellings() -> None:
    """Identifiers that differ only in how their accents are encoded become one patient: the one enrolled first."""
    connection = op.get_bind()
    kept: dict[tuple[str, ...], sa.Row[tuple[str, ...]]] = {}
    for patient in connection.execute(_patients.select().order_by(_patients.c.created_at)).all():
        composed = (unicodedata.normalize("NFC", text) for text in (patient.identifier, patient.issuer))
        first = kept.setdefault((patient.clinic, *composed), patient)
        if first is not patient:
            _hand_over(connection, patient.id, first.id)
    for (_, identifier, issuer), patient in kept.items():
        spelled = {"identifier": identifier, "issuer": issuer, "folded": fold(identifier)}
        if any(getattr(patient, name) != value for name, value in spelled.items()):
            connection.execute(_patients.update().filter_by(id=patient.id).values(spelled))


def _hand_over(connection: sa.Connection, old_id: str, new_id: str) -> None:
    theirs = sa.select(_records.c.id).filter_by(patient_id=old_id)
    for review in connection.execute(_reviews.select().where(_reviews.c.exam_id.in_(theirs))).all():
        if review.seen["patient_id"] == old_id:
            seen = review.seen | {"patient_id": new_id}
            connection.execute(_reviews.update().filter_by(id=review.id).values(seen=seen))
    for table in (_records, sa.table("audit", sa.column("patient_id"))):
        connection.execute(table.update().filter_by(patient_id=old_id).values(patient_id=new_id))
    connection.execute(_patients.delete().filter_by(id=old_id))


def _replace_worklist() -> None:
    op.drop_table("worklist")
    required = ("clinic", "stage", "level", "triage", "findings", "names")
    optional = (
        *("site", "sender", "patient_id", "patient_name", "reference", "outcome", *_SIGNER, "informed", "passer"),
        *("first_reader", "first_outcome", "second_reader", "second_outcome"),
    )
    op.create_table(
        "worklist",
        sa.Column("exam_id", sa.Text(), _to_record(), primary_key=True),
        sa.Column("masked", sa.Boolean(), primary_key=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in required),
        *(sa.Column(name, sa.Text()) for name in optional),
        *(sa.Column(name, sa.DateTime(), nullable=False) for name in ("taken_at", "created_at")),
        *(sa.Column(name, sa.Double(), nullable=False) for name in ("place", "true_place")),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("photographs", "retakes")),
        sa.Column("capture", sa.Boolean(), nullable=False),
        sa.Column("birth_date", sa.Date()),
        sa.Column("signed_at", sa.DateTime()),
    )
    op.create_index("worklist_by_time", "worklist", ["clinic", "taken_at", *_FILTERED, *_SIGNER, "patient_id"])
    names = ["clinic", "taken_at", "exam_id", "names", "masked", "informed", "site"]
    op.create_index("worklist_names", "worklist", names)
    op.create_index("worklist_by_place", "worklist", ["clinic", "place", "taken_at", *_FILTERED, *_SIGNER])
    waiting = ("clinic", "true_place", "taken_at", *_FILTERED, "first_reader", "second_reader", "passer", "signed_at")
    _index_where("worklist_waiting", "worklist", "signed_at IS NULL", *waiting)
    signed = ("clinic", "signed_at", *_FILTERED, *_SIGNER, "taken_at")
    _index_where("worklist_with_signed_at", "worklist", "signed_at IS NOT NULL", *signed)
    for column in ("patient_id", "reference"):
        columns = (column, "clinic", "taken_at", "exam_id")
        _index_where(f"worklist_with_{column}", "worklist", f"{column} IS NOT NULL", *columns)
