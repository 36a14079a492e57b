"""Sites, people and their sessions. The keys of a clinic that bear one name become one person's."""

import secrets
import unicodedata

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_keys = sa.table("api_keys", *map(sa.column, ("id", "clinic", "name", "person_id", "created_at")))
_people = sa.table("people", *map(sa.column, ("id", "clinic", "name")))


def upgrade() -> None:
    op.create_table(
        "sites",
        sa.Column("clinic", sa.Text, sa.ForeignKey("clinics.name"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("settings", sa.JSON, nullable=False),
    )
    op.create_table(
        "logos", sa.Column("sha256", sa.Text, primary_key=True), sa.Column("png", sa.LargeBinary, nullable=False)
    )
    op.create_table(
        "people",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("clinic", sa.Text, sa.ForeignKey("clinics.name"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("credential", sa.Text),
        sa.Column("removed_at", sa.DateTime),
    )
    op.create_table(
        "sessions",
        sa.Column("sha256", sa.Text, primary_key=True),
        sa.Column("key_id", sa.Text, sa.ForeignKey("api_keys.id"), nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("active_at", sa.DateTime, nullable=False),
    )
    for column in ("person_id", "site", "login"):
        op.add_column("api_keys", sa.Column(column, sa.Text))
    op.add_column("api_keys", sa.Column("expires_at", sa.DateTime))
    op.add_column("audit", sa.Column("site", sa.Text))
    op.create_index("audit_by_clinic", "audit", ["clinic", "id"])
    op.create_index("audit_by_actor", "audit", ["actor", "id"])
    _gather_people()


def _gather_people() -> None:
    connection = op.get_bind()
    ids: dict[tuple[str, str], str] = {}
    named = sa.select(*_keys.c["id", "clinic", "name"]).where(_keys.c.name.is_not(None)).order_by(_keys.c.created_at)
    for key_id, clinic, name in connection.execute(named).all():
        person = clinic, " ".join(unicodedata.normalize("NFKC", name).casefold().split())
        if person not in ids:
            ids[person] = f"person_{secrets.token_hex(12)}"
            connection.execute(_people.insert().values(id=ids[person], clinic=clinic, name=name))
        connection.execute(_keys.update().where(_keys.c.id == key_id).values(person_id=ids[person]))
