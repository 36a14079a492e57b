"""Logins at a clinic's provider, and the sessions of those who have signed in.

A login is a key whose secret nobody knows. It therefore has a role, a site and an expiry, and is revoked, as any key.
"""

import secrets
from datetime import datetime, timedelta

import sqlalchemy as sa

from store.access_tables import keys, sessions
from store.database import lock_clinic
from store.errors import RefusedError
from store.keys import KEYS, Key, Role, active_key, create_key, hash_of, list_keys, revoke_key
from store.names import checked
from store.people import Person
from store.tables import now

LONGEST_SESSION = timedelta(hours=12)


def set_login(
    connection: sa.Connection, person: Person, login: str, *, role: Role, site: str | None, expires_at: datetime | None
) -> None:
    """Replaces the person's earlier login, and so ends its sessions."""
    login = checked(login, "A login", longest=255)
    lock_clinic(connection, person.clinic)
    for key in list_keys(connection, person.clinic):
        if key.login and key.person == person.id:
            revoke_key(connection, key.id)
        elif key.login and key.state == "active" and key.login.lower() == login.lower():
            raise RefusedError("conflict", f"This login is already {key.name}'s.")
    create_key(connection, person.clinic, name=person.name, role=role, site=site, expires_at=expires_at, login=login)


def find_login(connection: sa.Connection, clinic: str, login: str, *, any_case: bool) -> Key | None:
    rows = connection.execute(KEYS.where(keys.c.clinic == clinic, keys.c.login.is_not(None)))
    # Only ASCII letters are folded, or the Kelvin sign in another's address would pass for a K.
    fold = bytes.lower if any_case else bytes
    return active_key(row for row in rows.all() if fold(row.login.encode()) == fold(login.encode(errors="replace")))


def open_session(connection: sa.Connection, key: Key) -> str:
    """The session's secret."""
    secret = secrets.token_urlsafe(32)
    connection.execute(sessions.delete().where(sessions.c.created_at < now() - LONGEST_SESSION))
    connection.execute(
        sessions.insert().values(sha256=hash_of(secret), key_id=key.id, created_at=now(), active_at=now())
    )
    return secret


def find_session(connection: sa.Connection, secret: str, idle_s: float) -> Key | None:
    """The login whose session this is, unless either has ended."""
    query = KEYS.join(sessions, sessions.c.key_id == keys.c.id).where(
        sessions.c.sha256 == hash_of(secret),
        sessions.c.active_at > now() - timedelta(seconds=idle_s),
        sessions.c.created_at > now() - LONGEST_SESSION,
    )
    return active_key(connection.execute(query).all())


def note_activity(connection: sa.Connection, secret: str) -> None:
    connection.execute(sessions.update().filter_by(sha256=hash_of(secret)).values(active_at=now()))


def end_session(connection: sa.Connection, secret: str) -> None:
    connection.execute(sessions.delete().filter_by(sha256=hash_of(secret)))


def end_sessions_of(connection: sa.Connection, clinic: str) -> None:
    connection.execute(sessions.delete().where(sessions.c.key_id.in_(sa.select(keys.c.id).filter_by(clinic=clinic))))
