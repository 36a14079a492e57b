"""`fundusight backup` and `fundusight restore`."""

from pathlib import Path
from typing import Annotated

import typer

from service.commands.opening import opened_store
from store import backup as backups
from store.errors import RefusedError


def backup(
    folder: Annotated[Path, typer.Argument(resolve_path=True, help="A folder that does not exist yet.")],
) -> None:
    """Copy the database and the files as they are at one moment, while the service runs. The copy is a data folder."""
    with opened_store() as store:
        copied = backups.back_up(store, folder)
    print(f"Copied the database and {copied.files} files to {folder}")
    _refuse_incomplete(copied)


def restore(folder: Annotated[Path, typer.Argument(resolve_path=True, help="What `backup` made.")]) -> None:
    """Copy a backup into the empty database and the storage that the settings name. Stop the service first."""
    with opened_store(create=True) as store:
        copied = backups.restore(store, folder)
    print(f"Restored the database and {copied.files} files from {folder}")
    _refuse_incomplete(copied)


def _refuse_incomplete(copied: backups.Copied) -> None:
    if copied.incomplete:
        listed = "\n".join(copied.incomplete)
        raise RefusedError("not_found", f"The storage, and so the backup, lacks a file of these records:\n{listed}")
