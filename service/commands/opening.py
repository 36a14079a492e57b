"""How commands reach the store."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from store.settings import Settings
from store.store import Store
from store.tables import unupgraded


@contextmanager
def opened_store(*, create: bool = False) -> Iterator[Store]:
    """The store that the settings name, with its schema up to date. Only with `create` may it be a new one."""
    store = Store(Settings(), create=create)
    try:
        store.database.migrate()
        _finish_upgrade(store)
        yield store
    finally:
        store.database.close()


@contextmanager
def writing(*, create: bool = False) -> Iterator[sa.Connection]:
    with opened_store(create=create) as store, store.database.write() as connection:
        yield connection


def _finish_upgrade(store: Store) -> None:
    """Looks first, since it takes the image libraries, which are slow to load."""
    with store.read() as connection:
        unfinished = connection.execute(unupgraded.select().limit(1)).first()
    if unfinished:
        from clinical.upgrading import upgrade_stored

        upgrade_stored(store)
