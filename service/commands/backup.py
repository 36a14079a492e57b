"""`fundusight backup`."""

from pathlib import Path
from typing import Annotated

import typer

from service.commands.opening import opened_store
from store.backup import back_up


def backup(
    folder: Annotated[Path, typer.Argument(resolve_path=True, help="A folder that does not exist yet.")],
) -> None:
    """Copy the default deployment's data while it runs. To restore, serve with the copy as the data folder."""
    with opened_store() as store:
        print(f"Copied the database and {back_up(store, folder)} files to {folder}")
