"""`fundusight clinics`."""

import sys
from typing import Any

import typer

from service.commands import addresses
from service.commands.calibrate import calibrate
from service.commands.opening import opened_store, writing
from service.commands.setting_options import CLINIC_OPTIONS, changes_from, show, taking
from service.commands.sign_in import sign_in
from store.clinics import clinic_names, clinic_settings, update_clinic

app = typer.Typer(help="Show and change each clinic's settings.", no_args_is_help=True)


@app.command("list")
def list_all() -> None:
    """Print each clinic's settings as a line of JSON, without secrets."""
    with writing() as connection:
        for name in clinic_names(connection):
            show(clinic_settings(connection, name), clinic=name)


@app.command("set")
@taking(CLINIC_OPTIONS)
def set_settings(clinic: str, **options: Any) -> None:
    """Change the settings given, from now on. The value `none` removes one."""
    with opened_store() as store, store.transaction() as transaction:
        changes = changes_from(transaction.connection, options)
        settings = update_clinic(transaction.connection, clinic, **changes)
        if "second_reading_percent" in changes and settings.second_reading_percent is None:
            from clinical.reading import release_second_readings

            if released := release_second_readings(transaction, clinic):
                print(f"Visits that waited for another reading, and are now signed: {released}.", file=sys.stderr)
    show(settings, clinic=clinic)


app.command()(addresses.pacs)
app.command()(addresses.record)
app.command()(addresses.webhook)
app.command()(calibrate)
app.command()(sign_in)
