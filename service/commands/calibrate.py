"""`fundusight clinics calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from service.commands.opening import opened_store
from store.audit import Entry, append_entries
from store.clinics import TriageCalibration
from store.errors import RefusedError
from store.sites import inherit, settings_in_force, update_settings
from store.store import Store
from store.tables import now


def calibrate(
    clinic: str,
    site: Annotated[str | None, typer.Option(help="Calibrate this site alone, from its own reviews.")] = None,
    validation: Annotated[
        Path | None, typer.Option("--from", exists=True, help="What `validate` wrote. By default, the signed reviews.")
    ] = None,
    misses: Annotated[
        float | None,
        typer.Option(
            min=0.1,
            max=20,
            help="Take the highest limit that is proven to clear at most this percentage of diseased visits. By "
            "default, the limit moves only until it misses about 3 to 5% of the sample's.",
        ),
    ] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Use the new limit from now on.")] = False,
    reset: Annotated[
        bool, typer.Option("--reset", help="Go back to the shipped limit; for a site, its clinic's.")
    ] = False,
) -> None:
    """Fit the limit on the score under which a visit is routine, and say what it would change."""
    if reset and (validation or misses or apply):
        raise RefusedError("invalid_request", "--reset takes no --from, --misses or --apply.")
    with opened_store() as store:
        with store.read() as connection:
            present = settings_in_force(connection, clinic, site).calibration
        if reset:
            kept = _set(store, clinic, site, None)
            print(f"The triage now uses {f'the calibration {kept.name}' if kept else 'the shipped limit'}.")
            return
        # Its libraries are slow to load, and the other commands of `clinics` need none of them.
        from service.commands import proposing

        if validation:
            cases = proposing.validated_cases(validation)
        else:
            with store.read() as connection:
                cases = proposing.reviewed_cases(connection, clinic, site)
        fitted = proposing.propose(cases, present, misses and misses / 100)
        if apply:
            _set(store, clinic, site, fitted)
            print(f"Applied as {fitted.name}, to visits that are triaged from now on. --reset undoes it.")
        else:
            print("Nothing has changed. --apply applies it.")


def _set(
    store: Store, clinic: str, site: str | None, calibration: TriageCalibration | None
) -> TriageCalibration | None:
    """Gives the one that is then in force."""
    with store.database.write() as connection:
        before = settings_in_force(connection, clinic, site).calibration
        if site and not calibration:
            settings = inherit(connection, clinic, site, "calibration")
        else:
            settings = update_settings(connection, clinic, site, calibration=calibration)
        if subject := calibration or (before if before != settings.calibration else None):
            action = "calibrate" if calibration else "reset_calibration"
            append_entries(connection, [Entry(now(), clinic, "operator", action, subject.name, site=site)])
    return settings.calibration
