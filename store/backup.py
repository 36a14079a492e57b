"""A copy of a running deployment, as it was at one moment, and putting it back."""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from store.clinics import clinic_names
from store.copying import copy_rows
from store.database import SQLITE_FILE
from store.errors import RefusedError, StorageError
from store.settings import Settings
from store.store import Store
from store.tables import records

_MAX_SNAPSHOTS = 10
_SCHEMA = sa.text("SELECT version_num FROM alembic_version")


@dataclass(frozen=True)
class Copied:
    files: int
    incomplete: list[str]
    """The records that lack a file in the storage, and so in the copy."""


def back_up(store: Store, folder: Path) -> Copied:
    """Make `folder`, which is itself a data folder. It appears only once it is complete."""
    if folder.exists():
        raise RefusedError("conflict", f"{folder} already exists.")
    with _unfinished(folder) as partial:
        copy = Store(_settings_of(partial, store))
        # The files go first. Once the database is copied, only the few that have come since can still be deleted.
        present = _copy_files(store, copy, _keys_in(store))
        for _ in range(_MAX_SNAPSHOTS):
            owners = _snapshot(store, copy)
            present |= _copy_files(store, copy, owners.keys() - present)
            missing = owners.keys() - present
            # Stored files never change, so one that is missing has been deleted since the snapshot, or is lost.
            if not missing or missing <= _keys_in(store).keys():
                for key in present - owners.keys():
                    (partial / "files" / key).unlink()
                return Copied(len(owners) - len(missing), sorted({owners[key] for key in missing}))
        raise RefusedError("conflict", "New records were deleted during every attempt at a backup. Try again.")


def restore(store: Store, folder: Path) -> Copied:
    """Fill an empty store from a backup. The rows come last and all at once, so a failed attempt can be repeated."""
    copy = Store(_settings_of(folder, store), create=False)
    with closing(copy.database):
        with copy.read() as source, store.read() as target:
            _refuse_unless_empty(target)
            if source.scalar(_SCHEMA) != target.scalar(_SCHEMA):
                raise RefusedError("conflict", "Restore with the release that made the backup, and upgrade afterwards.")
        owners = _keys_in(copy)
        present = _copy_files(copy, store, owners)
        with copy.database.frozen() as source, store.database.write() as target:
            _refuse_unless_empty(target)
            copy_rows(source, target)
    return Copied(len(present), sorted({owners[key] for key in owners.keys() - present}))


def _refuse_unless_empty(connection: sa.Connection) -> None:
    if clinic_names(connection):
        raise RefusedError("conflict", "The database already holds a clinic. Restore into an empty one.")


def _settings_of(folder: Path, store: Store) -> Settings:
    return store.settings.model_copy(update={"data_dir": folder, "database_url": None, "storage_url": None})


@contextmanager
def _unfinished(folder: Path) -> Iterator[Path]:
    """An empty folder that becomes `folder` if the block succeeds. What a killed backup left there is replaced."""
    partial = folder.with_name(folder.name + ".partial")
    partial.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(partial, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RefusedError("conflict", f"Another backup is writing {partial}.") from None
        left = list(partial.iterdir())
        if not all(path.name.startswith(SQLITE_FILE) or path.name in ("files", "scratch") for path in left):
            raise RefusedError("conflict", f"{partial} exists, and is not an unfinished backup.")
        for path in left:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        try:
            yield partial
            partial.rename(folder)
        except BaseException:
            shutil.rmtree(partial)
            raise
    finally:
        os.close(descriptor)


def _snapshot(store: Store, copy: Store) -> dict[str, str]:
    """Replace the copy's database by the store's as it is now, and return its `_keys_in`."""
    for path in copy.settings.data_dir.glob(f"{SQLITE_FILE}*"):
        path.unlink()
    with closing(copy.database):
        if store.database.is_sqlite:
            with store.read() as connection:
                connection.execute(sa.text("VACUUM INTO :path"), {"path": str(copy.settings.data_dir / SQLITE_FILE)})
        else:
            copy.database.migrate()
            with store.database.frozen() as source, copy.database.write() as target:
                copy_rows(source, target)
        return _keys_in(copy)


def _keys_in(store: Store) -> dict[str, str]:
    """Each stored file's key, and the id of the record that owns it."""
    with store.read() as connection:
        owned = connection.execute(sa.select(records.c.id, records.c.files)).all()
    return {key: record_id for record_id, files in owned for key in files.values()}


def _copy_files(store: Store, copy: Store, keys: Iterable[str]) -> set[str]:
    """Returns the keys of the files that existed."""
    return {key for key in keys if _copy_file(store, copy, key)}


def _copy_file(store: Store, copy: Store, key: str) -> bool:
    with copy.scratch() as scratch:
        try:
            copy.storage.put(key, store.storage.local_path(key, scratch))
        except FileNotFoundError:
            return False
        except StorageError as error:
            # It was deleted between the two calls.
            if isinstance(error.__cause__, FileNotFoundError):
                return False
            raise
    return True
