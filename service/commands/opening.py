"""How commands reach the store."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from store.settings import Settings
from store.store import Store


@contextmanager
def opened_store() -> Iterator[Store]:
    """The store that the settings name, with its schema up to date."""
    store = Store(Settings())
    try:
        store.database.migrate()
        yield store
    finally:
        store.database.close()


@contextmanager
def writing() -> Iterator[sa.Connection]:
    with opened_store() as store, store.database.write() as connection:
        yield connection
