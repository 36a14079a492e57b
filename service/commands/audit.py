"""`fundusight audit`."""

import json
from typing import Annotated

import typer

from service.commands.opening import opened_store
from store.audit import read_entries


def audit(
    clinic: Annotated[str | None, typer.Option(help="Only this clinic's.")] = None,
    record: Annotated[str | None, typer.Option(help="Only those about the job, exam or model with this id.")] = None,
    key: Annotated[str | None, typer.Option(help="Only those by the key with this id.")] = None,
) -> None:
    """Print who read, made or deleted what, as lines of JSON."""
    with opened_store() as store, store.read() as connection:
        for entry in read_entries(connection, clinic=clinic, record_id=record, actor=key):
            print(json.dumps(entry._asdict() | {"at": entry.at.isoformat()}, ensure_ascii=False))
