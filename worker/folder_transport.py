"""kombu's filesystem transport, made safe against killed processes.

The original lets a consumer read a half-written message, and runs Celery's blocking pool, whose children share a
lock that a killed child never gives back. This one renames messages into place and joins the event loop.
"""

import json
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem, virtual

_QUICK_POLL_S = 0.01
_SLOW_POLL_S = 0.2


class Channel(virtual.Channel):
    do_restore = False

    def _folder(self, queue: str) -> Path:
        folder: Path = self.connection.client.transport_options["folder"] / queue
        return folder

    def _new_queue(self, queue: str, **_: Any) -> None:
        self._folder(queue).mkdir(parents=True, exist_ok=True)

    def _put(self, queue: str, message: dict[str, Any], **_: Any) -> None:
        partial = self._folder(queue).with_name(uuid.uuid4().hex)
        try:
            partial.write_text(json.dumps(message))
            partial.replace(self._folder(queue) / partial.name)
        finally:
            partial.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in self._folder(queue).iterdir():
            # Another consumer may take it first, and a power cut may have left it empty.
            with suppress(FileNotFoundError, ValueError):
                content = path.read_bytes()
                path.unlink()
                return json.loads(content)
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel  # type: ignore[assignment]
    implements = filesystem.Transport.implements.extend(asynchronous=True, exchange_type=frozenset(["direct"]))

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        loop.call_later(self._poll_s(), self._deliver_waiting, connection, loop)

    def _deliver_waiting(self, connection: Any, loop: Any) -> None:
        self.register_with_event_loop(connection, loop)
        with suppress(Empty):
            while True:
                self.cycle.get(self._deliver)  # type: ignore[union-attr]

    def _poll_s(self) -> float:
        """Asked anew each time, because the loop starts before the worker consumes any queue."""
        urgent = any("analysis" in channel._active_queues for channel in self.channels)
        return _QUICK_POLL_S if urgent else _SLOW_POLL_S
