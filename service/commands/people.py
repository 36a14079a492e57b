"""`fundusight people`."""

import json

import sqlalchemy as sa
import typer

from service.commands.keys import Credential
from service.commands.opening import writing
from store.clinics import clinic_settings
from store.keys import list_keys
from store.people import Person, add_person, list_people, remove_person, require_person, set_credential

app = typer.Typer(help="Add, list and remove a clinic's people.", no_args_is_help=True)


@app.command()
def add(clinic: str, name: str, credential: Credential = None) -> None:
    """Add a person, or change one. `fundusight keys create --name` also adds one."""
    with writing() as connection:
        clinic_settings(connection, clinic)
        person = add_person(connection, clinic, name)
        if credential is not None:
            person = set_credential(connection, person, None if credential == "none" else credential)
        _show(connection, person)


@app.command("list")
def list_all(clinic: str) -> None:
    """Print each person, with the keys that still work, as a line of JSON."""
    with writing() as connection:
        clinic_settings(connection, clinic)
        for person in list_people(connection, clinic):
            _show(connection, person)


@app.command()
def remove(clinic: str, name: str) -> None:
    """End all of a person's keys and sessions, at once. Their reviews and the audit trail keep their name."""
    with writing() as connection:
        remove_person(connection, require_person(connection, clinic, name))


def _show(connection: sa.Connection, person: Person) -> None:
    keys = [
        {"id": key.id, "role": key.role, "site": key.site, "login": key.login}
        for key in list_keys(connection, person.clinic)
        if key.person == person.id and key.state == "active"
    ]
    shown = {"name": person.name, "credential": person.credential, "removed": bool(person.removed_at), "keys": keys}
    print(json.dumps(shown, ensure_ascii=False))
