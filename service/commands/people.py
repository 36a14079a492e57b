"""`fundusight people`."""

import json
from typing import Annotated

import sqlalchemy as sa
import typer

from service.commands.keys import ROLES_HELP, Credential, Expires, Site, expiry
from service.commands.opening import writing
from store.clinics import clinic_settings
from store.errors import RefusedError
from store.keys import Role, list_keys
from store.people import Person, add_person, list_people, remove_person, require_person, set_credential
from store.sessions import set_login

app = typer.Typer(help="Add, list and remove a clinic's people.", no_args_is_help=True)


@app.command()
def add(
    clinic: str,
    name: str,
    credential: Credential = None,
    login: Annotated[
        str | None, typer.Option(help="Let them sign in at the clinic's provider as this, by default an email address.")
    ] = None,
    role: Annotated[Role | None, typer.Option(help=f"With --login. {ROLES_HELP}")] = None,
    site: Site = None,
    expires: Expires = None,
) -> None:
    """Add a person, or change one. A new --login replaces their last. `keys create --name` also adds a person."""
    if bool(login) != bool(role) or (not login and (site, expires) != (None, None)):
        raise RefusedError("invalid_request", "--login and --role go together, and --site and --expires need them.")
    with writing() as connection:
        clinic_settings(connection, clinic)
        person = add_person(connection, clinic, name)
        if credential is not None:
            person = set_credential(connection, person, None if credential == "none" else credential)
        if login and role:
            expires_at = expiry(connection, clinic, site, expires)
            set_login(connection, person, login, role=role, site=site, expires_at=expires_at)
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
