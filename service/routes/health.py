"""Whether the service lives, and whether it can work."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Literal, get_args

from fastapi import APIRouter, Request, Response

from core.values import Frozen
from service.http.envelope import json_response
from store import leases
from store.records import Lane
from store.store import Store
from worker.broker import make_celery

log = logging.getLogger(__name__)

router = APIRouter(tags=["Operations"])

_CHECK_TIMEOUT_S = 5
_FRESH_S = 0.25


class Liveness(Frozen):
    status: Literal["ok"] = "ok"


class Readiness(Frozen):
    ready: bool
    database: bool
    storage: bool
    broker: bool
    workers: bool


class ReadinessProbe:
    """The route needs no key, so callers share one round of checks and cannot multiply them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._celery = make_celery(store.settings)
        self._lock = asyncio.Lock()
        self._latest: tuple[float, Readiness] | None = None

    async def __call__(self) -> Readiness:
        async with self._lock:
            if self._latest is None or time.monotonic() - self._latest[0] > _FRESH_S:
                checks = {
                    "database": self._database,
                    "storage": self._storage,
                    "broker": self._broker,
                    "workers": self._workers,
                }
                passed = await asyncio.gather(*map(_passes, checks.values()))
                self._latest = time.monotonic(), Readiness(ready=all(passed), **dict(zip(checks, passed, strict=True)))
            return self._latest[1]

    def _database(self) -> bool:
        with self._store.read() as connection:
            return bool(connection.exec_driver_sql("SELECT 1").scalar())

    def _storage(self) -> bool:
        self._store.storage.put("probe", b"ready")
        return self._store.storage.get("probe") == b"ready"

    def _broker(self) -> bool:
        with self._celery.connection_for_write() as connection:
            return connection.default_channel is not None

    def _workers(self) -> bool:
        with self._store.read() as connection:
            return set(leases.live_workers(connection)) == set(get_args(Lane))


async def _passes(check: Callable[[], bool]) -> bool:
    try:
        return await asyncio.wait_for(asyncio.to_thread(check), _CHECK_TIMEOUT_S)
    except Exception:
        log.warning("A readiness check failed", exc_info=True)
        return False


@router.get("/healthz")
async def check_liveness() -> Liveness:
    """Answers as long as the API's process does."""
    return Liveness()


@router.get("/readyz", response_model=Readiness, responses={503: {"model": Readiness, "description": "Not ready."}})
async def check_readiness(request: Request) -> Response:
    """200 when the database, the storage and the broker answer and workers are alive."""
    readiness: Readiness = await request.app.state.readiness()
    return json_response(readiness.model_dump_json(), 200 if readiness.ready else 503)
