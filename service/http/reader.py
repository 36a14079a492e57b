"""Short database reads from the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import sqlalchemy as sa

from store.store import Store

T = TypeVar("T")

# More threads only contend for the interpreter's lock.
_THREADS = 3
_PATIENCE_S = 30


class Reader:
    """Has threads of its own: a trip to FastAPI's costs more than the read, and uploads can occupy them all."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._threads = ThreadPoolExecutor(_THREADS, "reader")

    async def query(self, read: Callable[[sa.Connection], T]) -> T:
        """For a few look-ups by index. Anything longer would hold up every request's key check."""
        # SQLite's readers never wait for a lock or a network, and a look-up takes less time than a trip to a thread.
        if self._store.database.is_sqlite:
            return self._run(read)
        try:
            async with asyncio.timeout(_PATIENCE_S):
                return await asyncio.wrap_future(self._threads.submit(self._run, read))
        except TimeoutError as error:
            raise sa.exc.TimeoutError from error

    def _run(self, read: Callable[[sa.Connection], T]) -> T:
        with self._store.read() as connection:
            return read(connection)
