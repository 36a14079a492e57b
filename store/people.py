"""The people of a clinic. Names that differ only in case or spacing are one person, who may have several keys."""

import secrets
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from store.access_tables import keys, people
from store.database import lock_clinic
from store.errors import RefusedError
from store.names import checked, same_name
from store.tables import now


@dataclass(frozen=True)
class Person:
    id: str
    clinic: str
    name: str
    credential: str | None
    """What a report prints after the name, such as a qualification or a registration number."""
    removed_at: datetime | None


def add_person(connection: sa.Connection, clinic: str, name: str) -> Person:
    """The person of this name, who may be known already. One who was removed is back, without their old keys."""
    name = checked(name, "A person's name")
    lock_clinic(connection, clinic)
    if known := find_person(connection, clinic, name):
        return _update(connection, known, removed_at=None)
    row = people.insert().values(id=f"person_{secrets.token_hex(12)}", clinic=clinic, name=name)
    return Person(**connection.execute(row.returning(people)).mappings().one())


def list_people(connection: sa.Connection, clinic: str) -> list[Person]:
    return [Person(*row) for row in connection.execute(people.select().filter_by(clinic=clinic).order_by("name"))]


def find_person(connection: sa.Connection, clinic: str, name: str) -> Person | None:
    return next((person for person in list_people(connection, clinic) if same_name(person.name, name)), None)


def require_person(connection: sa.Connection, clinic: str, name: str) -> Person:
    if person := find_person(connection, clinic, name):
        return person
    raise RefusedError("not_found", "The clinic has nobody of this name. `fundusight people list` shows its people.")


def set_credential(connection: sa.Connection, person: Person, credential: str | None) -> Person:
    return _update(connection, person, credential=credential and checked(credential, "A credential"))


def remove_person(connection: sa.Connection, person: Person) -> None:
    """Revokes all their keys, and so ends their sessions. Their reviews and the audit trail keep their name."""
    lock_clinic(connection, person.clinic)
    connection.execute(keys.update().filter_by(person_id=person.id, revoked_at=None).values(revoked_at=now()))
    _update(connection, person, removed_at=person.removed_at or now())


def _update(connection: sa.Connection, person: Person, **values: object) -> Person:
    row = people.update().filter_by(id=person.id).values(values)
    return Person(**connection.execute(row.returning(people)).mappings().one())
