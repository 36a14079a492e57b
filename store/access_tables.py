"""The tables of sites, people, keys and the audit trail. A change here needs a migration."""

import sqlalchemy as sa

from store.tables import Moment, Text, metadata

sites = sa.Table(
    "sites",
    metadata,
    sa.Column("clinic", Text, sa.ForeignKey("clinics.name"), primary_key=True),
    sa.Column("name", Text, primary_key=True),
    # Only the settings that the site does not take from its clinic.
    sa.Column("settings", sa.JSON, nullable=False),
)

# Apart from the settings, which are read for every photograph.
logos = sa.Table(
    "logos",
    metadata,
    sa.Column("sha256", Text, primary_key=True),
    sa.Column("png", sa.LargeBinary, nullable=False),
)

people = sa.Table(
    "people",
    metadata,
    sa.Column("id", Text, primary_key=True),
    sa.Column("clinic", Text, sa.ForeignKey("clinics.name"), nullable=False),
    sa.Column("name", Text, nullable=False),
    sa.Column("credential", Text),
    sa.Column("removed_at", Moment),
)

# `store.keys.Key` explains the columns.
keys = sa.Table(
    "api_keys",
    metadata,
    sa.Column("id", Text, primary_key=True),
    sa.Column("clinic", Text, sa.ForeignKey("clinics.name"), nullable=False),
    sa.Column("sha256", Text, nullable=False, unique=True),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("revoked_at", Moment),
    sa.Column("name", Text),
    sa.Column("role", Text, nullable=False, server_default="admin"),
    sa.Column("person_id", Text),
    sa.Column("site", Text),
    sa.Column("expires_at", Moment),
    sa.Column("login", Text),
)

sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("sha256", Text, primary_key=True),
    sa.Column("key_id", Text, sa.ForeignKey("api_keys.id"), nullable=False),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("active_at", Moment, nullable=False),
)

audit = sa.Table(
    "audit",
    metadata,
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("at", Moment, nullable=False),
    sa.Column("clinic", Text, nullable=False),
    sa.Column("actor", Text, nullable=False),
    sa.Column("action", Text, nullable=False),
    sa.Column("record_id", Text, nullable=False, index=True),
    sa.Column("exam_id", Text, index=True),
    sa.Column("patient_id", Text, index=True),
    sa.Column("site", Text),
    sa.Index("audit_by_clinic", "clinic", "id"),
    sa.Index("audit_by_actor", "actor", "id"),
)
