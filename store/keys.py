"""API keys, and what each role may do. Only a key's hash is stored; with 256 random bits, a fast hash is enough."""

import hashlib
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, get_args

import sqlalchemy as sa

from store.access_tables import keys, people
from store.clinics import add_clinic
from store.database import lock_clinic
from store.errors import RefusedError
from store.names import same_name
from store.people import add_person
from store.sites import require_site
from store.tables import now

Role = Literal["camera", "photographer", "grader", "arbitrator", "officer", "admin"]
Permission = Literal[
    "read_own", "send", "read", "correct", "sign", "arbitrate", "audit", "export", "erase", "administer"
]
PERMISSIONS: dict[Role, tuple[Permission, ...]] = {
    "camera": ("read_own", "send"),
    "photographer": ("read_own", "send", "read", "correct"),
    "grader": ("read_own", "send", "read", "correct", "sign"),
    "arbitrator": ("read_own", "send", "read", "correct", "sign", "arbitrate"),
    "officer": ("read_own", "read", "audit", "export", "erase"),
    "admin": get_args(Permission),
}

_theirs = keys.alias()
_CAN_SIGN = sa.exists().where(
    (_theirs.c.id == keys.c.id) | (_theirs.c.person_id == keys.c.person_id),
    sa.or_(*(_theirs.c.role == role for role, permissions in PERMISSIONS.items() if "sign" in permissions)),
    _theirs.c.revoked_at.is_(None),
    _theirs.c.expires_at.is_(None) | (_theirs.c.expires_at > sa.bindparam("now", callable_=now)),
)
KEYS: sa.Select[*tuple[Any, ...]] = sa.select(
    *keys.c["id", "clinic", "name", "role", "created_at", "revoked_at", "site", "expires_at", "login"],
    sa.func.coalesce(keys.c.person_id, keys.c.id),
    people.c.credential,
    _CAN_SIGN,
).outerjoin_from(keys, people, people.c.id == keys.c.person_id)
"""Selects the fields of `Key`."""
_BY_HASH = KEYS.where(keys.c.sha256 == sa.bindparam("sha256"))


@dataclass(frozen=True)
class Key:
    id: str
    """How the key begins. It is no secret."""
    clinic: str
    name: str | None
    role: Role
    created_at: datetime
    revoked_at: datetime | None
    site: str | None
    """The only site whose records it sees. None sees all."""
    expires_at: datetime | None
    login: str | None
    """Set for a key whose secret nobody knows: its owner uses it by signing in at the clinic's provider."""
    person: str
    """The same for all of one person's keys. A key with no name counts as a person of its own."""
    credential: str | None
    owner_signs: bool
    """Its owner can sign, with this key or another, and so may be a second reader."""

    @property
    def state(self) -> Literal["active", "expired", "revoked"]:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= now() else "active"


def may(key: Key, permission: Permission) -> bool:
    return permission in PERMISSIONS[key.role]


def create_key(
    connection: sa.Connection,
    clinic: str,
    *,
    name: str | None = None,
    role: Role = "admin",
    site: str | None = None,
    expires_at: datetime | None = None,
    login: str | None = None,
) -> str:
    """A new key's secret. Makes the clinic and the person if they are new."""
    lock_clinic(connection, clinic)
    add_clinic(connection, clinic)
    if site is not None:
        require_site(connection, clinic, site)
    person = None if name is None else add_person(connection, clinic, name)
    key_id = f"fsk_{secrets.token_hex(6)}"
    secret = f"{key_id}_{secrets.token_hex(32)}"
    row = {"id": key_id, "clinic": clinic, "role": role, "site": site, "expires_at": expires_at, "login": login}
    owner = {"name": person.name, "person_id": person.id} if person else {}
    connection.execute(keys.insert().values(**row, **owner, sha256=hash_of(secret), created_at=now()))
    return secret


def find_key(connection: sa.Connection, secret: str) -> Key | None:
    return active_key(connection.execute(_BY_HASH, {"sha256": hash_of(secret)}).all())


def active_key(rows: Iterable[Sequence[Any]]) -> Key | None:
    """The first, among rows of `KEYS`, that is neither revoked nor expired."""
    return next((key for row in rows if (key := Key(*row)).state == "active"), None)


def list_keys(connection: sa.Connection, clinic: str | None = None) -> list[Key]:
    query = KEYS if clinic is None else KEYS.where(keys.c.clinic == clinic)
    return [Key(*row) for row in connection.execute(query.order_by(keys.c.clinic, keys.c.created_at))]


def actors_named(connection: sa.Connection, name: str, clinic: str | None) -> list[str]:
    """What the audit trail calls a person: the ids of all their keys. `name` may itself be an actor."""
    return [name, *(key.id for key in list_keys(connection, clinic) if key.name and same_name(key.name, name))]


def revoke_key(connection: sa.Connection, id_or_secret: str) -> None:
    named = (keys.c.id == id_or_secret) | (keys.c.sha256 == hash_of(id_or_secret))
    revoked_at = sa.func.coalesce(keys.c.revoked_at, sa.literal(now(), keys.c.revoked_at.type))
    if not connection.execute(keys.update().where(named).values(revoked_at=revoked_at)).rowcount:
        raise RefusedError("not_found", "There is no such key. `fundusight keys list` shows their ids.")


def hash_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
