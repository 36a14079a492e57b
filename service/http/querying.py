"""Short database reads from the event loop."""

from collections.abc import Callable
from typing import TypeVar

import sqlalchemy as sa
from fastapi.concurrency import run_in_threadpool

from store.store import Store

T = TypeVar("T")


async def query(store: Store, read: Callable[[sa.Connection], T]) -> T:
    """SQLite's readers never wait for a lock or a network, and a look-up takes less time than a trip to a thread."""

    def run() -> T:
        with store.read() as connection:
            return read(connection)

    return run() if store.database.is_sqlite else await run_in_threadpool(run)
