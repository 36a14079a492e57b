"""A consistent copy of a running SQLite deployment."""

from pathlib import Path

import sqlalchemy as sa

from store.database import SQLITE_FILE
from store.errors import RefusedError
from store.records import get_record
from store.store import Store
from store.tables import records


def back_up(store: Store, folder: Path) -> int:
    """Make `folder`, which is itself a data folder, and return how many files it holds. It appears only when whole."""
    partial = folder.with_name(folder.name + ".partial")
    for path in (folder, partial):
        if path.exists():
            raise RefusedError("conflict", f"{path} already exists.")
    with store.read() as connection:
        if connection.dialect.name != "sqlite":
            raise RefusedError("not_configured", "Back up PostgreSQL with pg_dump, as docs/operations.md shows.")
        partial.mkdir(mode=0o700, parents=True)
        connection.execute(sa.text("VACUUM INTO :path"), {"path": str(partial / SQLITE_FILE)})
    copy = Store(store.settings.model_copy(update={"data_dir": partial, "database_url": None, "storage_url": None}))
    with copy.read() as connection:
        owned = connection.execute(sa.select(records.c.id, records.c.files)).all()
    count = sum(_copy_files(store, copy, record_id, list(files.values())) for record_id, files in owned)
    copy.database.close()
    partial.rename(folder)
    return count


def _copy_files(store: Store, copy: Store, record_id: str, keys: list[str]) -> int:
    """Stored files never change, so the only thing that can have happened since the snapshot is a deletion."""
    try:
        with store.scratch() as scratch:
            for key in keys:
                copy.storage.put(key, store.storage.local_path(key, scratch))
    except FileNotFoundError:
        with store.read() as connection:
            if get_record(connection, record_id):
                raise RefusedError("not_found", f"A file of {record_id} is missing from the storage.") from None
        with copy.transaction() as transaction:
            transaction.delete(record_id)
        return 0
    return len(keys)
