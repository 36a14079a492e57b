"""`fundusight audit`."""

import json
import re
from typing import Annotated

import sqlalchemy as sa
import typer

from service.commands.opening import opened_store
from store.audit import read_entries
from store.errors import RefusedError
from store.keys import actors_named
from store.patients import patients_named


def audit(
    clinic: Annotated[str | None, typer.Option(help="Only this clinic's entries.")] = None,
    record: Annotated[
        str | None, typer.Option(help="Only entries about the record with this id, and what belongs to it.")
    ] = None,
    key: Annotated[
        str | None, typer.Option("--key", "--person", help="Only entries by the key with this id, or by this person.")
    ] = None,
    patient: Annotated[
        str | None, typer.Option(help="Only entries about the patient with this identifier or `patient_id`.")
    ] = None,
) -> None:
    """Print who read, made, corrected, signed or deleted what, as lines of JSON."""
    with opened_store() as store, store.read() as connection:
        entries = read_entries(
            connection,
            clinic=clinic,
            record_id=record,
            actors=None if key is None else actors_named(connection, key, clinic),
            patient_ids=None if patient is None else _patient_ids(connection, patient, clinic),
        )
        for entry in entries:
            print(json.dumps(entry._asdict() | {"at": entry.at.isoformat()}, ensure_ascii=False))


def _patient_ids(connection: sa.Connection, patient: str, clinic: str | None) -> list[str]:
    if found := patients_named(connection, patient, clinic):
        return [each.id for each in found]
    if re.fullmatch("patient_[0-9a-f]{24}", patient):
        return [patient]
    # Printing nothing would say that nobody saw the patient.
    raise RefusedError(
        "not_found", "No patient has exactly this identifier. For an erased patient, give the patient_id."
    )
