"""`fundusight keys`."""

import sys
from datetime import date, datetime, time, timedelta
from typing import Annotated

import sqlalchemy as sa
import typer

from service.commands.opening import writing
from store.clinics import add_clinic
from store.errors import RefusedError
from store.keys import Role, create_key, list_keys, revoke_key
from store.people import require_person, set_credential
from store.sites import settings_in_force
from store.tables import now

app = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)

ROLES_HELP = (
    "camera sends; photographer also reads and corrects; grader also signs; arbitrator also settles disagreements;"
    " officer reads, audits, exports and erases; admin does everything."
)
Site = Annotated[str | None, typer.Option(help="File under this site, and see only its visits.")]
Expires = Annotated[
    str | None, typer.Option(metavar="DATE", help="The last day of use, such as 2030-06-30, or an ISO 8601 time.")
]
Credential = Annotated[
    str | None, typer.Option(help="What reports print after the person's name, such as a registration number.")
]


@app.command()
def create(
    clinic: Annotated[str, typer.Argument(help="The clinic's name; a new name makes a new clinic.")],
    name: Annotated[
        str | None, typer.Option(help="The person whose key it is. Reviews and the audit trail bear this name.")
    ] = None,
    role: Annotated[Role, typer.Option(help=ROLES_HELP)] = "admin",
    site: Site = None,
    expires: Expires = None,
    credential: Credential = None,
) -> None:
    """Print a new key. It is not stored, so it cannot be shown again."""
    if credential and not name:
        raise RefusedError("invalid_request", "A credential is a person's, so --credential needs --name.")
    with writing(create=True) as connection:
        add_clinic(connection, clinic)
        expires_at = expiry(connection, clinic, site, expires)
        secret = create_key(connection, clinic, name=name, role=role, site=site, expires_at=expires_at)
        if name and credential:
            set_credential(connection, require_person(connection, clinic, name), credential)
    print(secret)


@app.command("list")
def list_all() -> None:
    """Print each key's id, clinic, creation time, state, role and name, and then any site, expiry and login."""
    with writing() as connection:
        keys = list_keys(connection)
    for key in keys:
        extras = {"site": key.site, "expires": key.expires_at and f"{key.expires_at:%FT%TZ}", "login": key.login}
        shown = (f"{label}={value}" for label, value in extras.items() if value)
        print(key.id, key.clinic, f"{key.created_at:%FT%TZ}", key.state, key.role, key.name or "", *shown, sep="\t")


@app.command()
def revoke(key: Annotated[str, typer.Argument(help="The key's id, or the key itself.")]) -> None:
    """Stop a key from working, at once. The clinic's data stays."""
    with writing() as connection:
        revoke_key(connection, key)


def expiry(connection: sa.Connection, clinic: str, site: str | None, expires: str | None) -> datetime | None:
    """When `--expires` ends a key, by the site's time zone."""
    if expires is None:
        return None
    zone = settings_in_force(connection, clinic, site).zone
    try:
        if len(expires) > len("2030-06-30"):
            moment = datetime.fromisoformat(expires)
        else:
            moment = datetime.combine(date.fromisoformat(expires) + timedelta(days=1), time())
        moment = moment.replace(tzinfo=moment.tzinfo or zone).astimezone()
    except (ValueError, OverflowError):
        raise RefusedError("invalid_request", "--expires takes a date such as 2030-06-30.") from None
    if moment <= now():
        print("Warning: --expires is in the past, so this has expired already.", file=sys.stderr)
    return moment
