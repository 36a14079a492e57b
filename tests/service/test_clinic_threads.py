"""One clinic's drawings against another's."""

import asyncio
import threading
from types import SimpleNamespace

from starlette.requests import ClientDisconnect

from service.http.limits import ClinicThreads


def test_a_clinics_queue_neither_holds_up_another_nor_runs_once_abandoned():
    release, begun = threading.Event(), []

    async def is_disconnected():
        return release.is_set()

    def draw():
        begun.append(True)
        assert release.wait(60)

    async def both_clinics():
        threads, request = ClinicThreads(2), SimpleNamespace(is_disconnected=is_disconnected)
        queue = asyncio.gather(*(threads.run("busy", draw, request) for _ in range(30)), return_exceptions=True)
        while len(begun) < 2:
            await asyncio.sleep(0.01)
        await threads.run("other", release.set)
        return await queue

    outcomes = asyncio.run(both_clinics())
    assert outcomes[:2] == [None, None]
    assert all(isinstance(outcome, ClientDisconnect) for outcome in outcomes[2:])
