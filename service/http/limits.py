"""Per-clinic limits, so that one clinic cannot crowd out the rest. Each API process counts for itself."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from anyio import CapacityLimiter, Semaphore, to_thread
from starlette.requests import ClientDisconnect, Request

from store.errors import RefusedError

T = TypeVar("T")

_BURST_S = 2


class RateLimit:
    """A token bucket for each clinic."""

    def __init__(self, per_second: int) -> None:
        self._per_second = per_second
        self._buckets: dict[str, tuple[float, float]] = {}

    def take(self, clinic: str) -> None:
        full, now = float(self._per_second * _BURST_S), time.monotonic()
        tokens, then = self._buckets.get(clinic, (full, now))
        tokens = min(full, tokens + (now - then) * self._per_second)
        if tokens < 1:
            raise RefusedError("rate_limited", f"The clinic's limit is {self._per_second} requests a second.")
        self._buckets[clinic] = tokens - 1, now


class Slots:
    """How many of something each clinic may have under way."""

    def __init__(self, limit: int, what: str) -> None:
        self._limit = limit
        self._what = what
        self._held = Counter[str]()

    @contextmanager
    def hold(self, clinic: str) -> Iterator[None]:
        if self._held[clinic] >= self._limit:
            raise RefusedError("too_many_transfers", f"The clinic already has {self._limit} {self._what} under way.")
        self._held[clinic] += 1
        try:
            yield
        finally:
            self._held[clinic] -= 1


class ClinicThreads:
    """Threads for heavy work. A clinic's requests queue among themselves, and always leave one thread to the others."""

    def __init__(self, per_clinic: int) -> None:
        self._of_clinic = defaultdict[str, Semaphore](lambda: Semaphore(per_clinic))
        self._of_all = Semaphore(per_clinic + 1)
        # Not those that ordinary routes run on.
        self._threads = CapacityLimiter(math.inf)

    async def run(self, clinic: str, work: Callable[[], T], request: Request | None = None) -> T:
        """With a `request` whose body has been read, the work is dropped if its client has hung up by then."""
        async with self._of_clinic[clinic], self._of_all:
            if request and await request.is_disconnected():
                raise ClientDisconnect
            return await to_thread.run_sync(work, limiter=self._threads)
