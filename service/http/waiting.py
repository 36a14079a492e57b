"""`Prefer: wait`: holding a request until its record changes."""

import asyncio
import re
from contextlib import suppress
from functools import partial
from typing import Annotated

from fastapi import Header

from service.http.reader import Reader
from store.records import Record, revisions_of

MAX_WAIT_S = 60
_POLL_S = 0.01
_WAIT = re.compile(r'(?:^|,)\s*wait\s*(?:=\s*"?([0-9]+)"?\s*)?(?:$|[,;])', re.IGNORECASE)

Prefer = Annotated[
    str | None,
    Header(description=f"`wait=N` holds the reply until the end, for up to {MAX_WAIT_S} s.", examples=["wait=30"]),
]


def seconds_to_wait(prefer: str | None) -> int:
    """RFC 7240's `wait` among a list of preferences. Without a number it asks for the longest wait."""
    found = _WAIT.search(prefer or "")
    return int(min(float(found[1] or MAX_WAIT_S), MAX_WAIT_S)) if found else 0


class Watcher:
    """One query looks out for all waiting requests, so that a thousand cost little more than one."""

    def __init__(self, reader: Reader) -> None:
        self.closed = False
        self._reader = reader
        self._waiting: dict[asyncio.Event, Record] = {}
        self._task: asyncio.Task[None] | None = None

    async def changed(self, record: Record, timeout_s: float) -> None:
        """Returns when the record has changed or gone, or the time is up."""
        event = asyncio.Event()
        self._waiting[event] = record
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._watch())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(event.wait(), timeout_s)
        finally:
            del self._waiting[event]

    async def _watch(self) -> None:
        while self._waiting:
            await asyncio.sleep(_POLL_S * (1 + len(self._waiting) / 50))
            watched = dict(self._waiting)
            record_ids, revisions = [record.id for record in watched.values()], {}
            # After a failure everyone wakes, and meets the failure in their own request.
            with suppress(Exception):
                revisions = await self._reader.query(partial(revisions_of, record_ids=record_ids))
            for event, record in watched.items():
                if self.closed or revisions.get(record.id) != record.revision:
                    event.set()
