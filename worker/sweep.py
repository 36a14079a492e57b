"""Periodic chores. Any number of processes may sweep at once."""

import logging
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

import sqlalchemy as sa

from clinical.retention import erase_expired
from store import leases
from store.settings import Settings
from store.store import Store
from store.tables import CONDEMNED, now, unowned_folders, workers
from worker.wiring import open_store

log = logging.getLogger(__name__)

_WAKE_EVERY_S = 0.5
_TIDY_EVERY_S = 30
_BATCH = 1_000


def run_sweep(settings: Settings) -> None:
    store = open_store(settings)
    tidied = -float(_TIDY_EVERY_S)
    while True:
        _attempt(wake_idle_workers, store)
        if time.monotonic() - tidied >= _TIDY_EVERY_S:
            tidied = time.monotonic()
            for chore in (apply_retention, erase_unowned_folders, clear_scratch, tidy_database):
                _attempt(chore, store)
        time.sleep(_WAKE_EVERY_S)


def wake_idle_workers(store: Store) -> None:
    """Covers lost messages, leases that ran out, and work that was put off."""
    with store.read() as connection:
        lanes = leases.lanes_to_wake(connection)
    for lane in lanes:
        store.wake(lane)


def apply_retention(store: Store) -> None:
    for _ in erase_expired(store):
        wake_idle_workers(store)


def erase_unowned_folders(store: Store) -> None:
    """Condemns them first, so that an upload which was only slow fails instead of being acknowledged without files."""
    with store.database.write() as connection:
        stale = sa.select(unowned_folders.c.folder).where(unowned_folders.c.since < now() - _longest_use(store))
        taken = unowned_folders.c.folder.in_(stale.limit(_BATCH).with_for_update(skip_locked=True))
        condemn = unowned_folders.update().where(taken).values(since=CONDEMNED)
        folders = connection.scalars(condemn.returning(unowned_folders.c.folder)).all()
    for folder in folders:
        store.storage.erase(folder)
    with store.database.write() as connection:
        connection.execute(unowned_folders.delete().where(unowned_folders.c.folder.in_(folders)))


def clear_scratch(store: Store) -> None:
    """Remove what killed processes left. The files' times are by their disk's clock, so that is the one to ask."""
    store.scratch_root.touch()
    cutoff = store.scratch_root.stat().st_mtime - _longest_use(store).total_seconds()
    for folder in store.scratch_root.iterdir():
        with suppress(FileNotFoundError):
            if max(path.stat().st_mtime for path in (folder, *folder.iterdir())) < cutoff:
                shutil.rmtree(folder)


def tidy_database(store: Store) -> None:
    with store.database.write() as connection:
        connection.execute(workers.delete().where(workers.c.alive_until < now()))
    store.database.drop_old_pages()


def _longest_use(store: Store) -> timedelta:
    """After this long, nothing can still be writing to a folder."""
    return timedelta(minutes=10, seconds=max(store.settings.time_limit_s, store.settings.long_time_limit_s))


def _attempt(chore: Callable[[Store], None], store: Store) -> None:
    try:
        chore(store)
    except Exception:
        log.warning("A chore failed and will be tried again", extra={"chore": chore.__name__}, exc_info=True)
