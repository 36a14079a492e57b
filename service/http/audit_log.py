"""Collects the audit trail's entries and writes them in batches, so that a read does not wait for a write."""

import logging
import threading
import time

from store.audit import Entry, append_entries
from store.errors import OUTAGES
from store.store import Store

log = logging.getLogger(__name__)

_REPEAT_S = 600


class AuditLog:
    """A key that keeps polling a record is noted once in ten minutes."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._pending: list[Entry] = []
        self._seen: set[tuple[str, str, str]] = set()
        self._seen_since = time.monotonic()

    def note(self, entry: Entry) -> None:
        with self._lock:
            if (deed := (entry.actor, entry.action, entry.record_id)) not in self._seen:
                self._seen.add(deed)
                self._pending.append(entry)

    def flush(self) -> None:
        with self._lock:
            entries, self._pending = self._pending, []
            if time.monotonic() - self._seen_since > _REPEAT_S:
                self._seen, self._seen_since = set(), time.monotonic()
        if not entries:
            return
        try:
            with self._store.database.write() as connection:
                append_entries(connection, entries)
        except OUTAGES:
            log.warning("The audit trail is held in memory until the database is back")
            with self._lock:
                self._pending[:0] = entries
