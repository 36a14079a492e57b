"""Status polls, with many jobs stored."""

import asyncio
import os
import secrets
import statistics
import time

import httpx

from benchmarks.speed import calls
from benchmarks.speed.copies import insert_copies, settle
from benchmarks.speed.measures import Row, require
from benchmarks.speed.photographs import jpegs
from store.store import Store
from store.tables import records
from testkit.deployments import Deployment

_POLL_S = 1
_STORED_JOBS, _POLLED_JOBS = 100_000, 5_000
_POLLERS = 8
_MUSTS = {"default": 700, "production": 500}


def polling(deployment: Deployment, client: httpx.Client) -> Row:
    job = calls.analysed(client, jpegs(1)[0])
    store, model = Store(deployment.api.settings), records.c.id == job["id"]
    ids = sorted(f"job_{secrets.token_hex(12)}" for _ in range(_STORED_JOBS))
    polled = ids[:: _STORED_JOBS // _POLLED_JOBS]
    with store.database.write() as connection:
        # Results for all would be gigabytes, which take minutes to write.
        insert_copies(connection, records, model, [{"id": each, "result": None} for each in sorted({*ids} - {*polled})])
        insert_copies(connection, records, model, [{"id": each} for each in polled])
    with store.read() as connection:
        settle(connection)
    store.database.close()
    # Otherwise the polls compete with the writing back of what was just inserted.
    os.sync()
    require(client.get(f"/v1/jobs/{polled[-1]}").json()["result"] == job["result"], "a polled job lacks its result")
    answered = statistics.median(asyncio.run(_poll(client, polled)) for _ in range(5))
    return Row("Status polls, 100,000 jobs stored", answered / _POLL_S, "a second", _MUSTS[deployment.name])


async def _poll(client: httpx.Client, ids: list[str]) -> int:
    """Plain sockets, since an HTTP library would use as much of the two cores as the service does."""
    deadline = time.monotonic() + _POLL_S
    headers = f"Host: localhost\r\nAuthorization: {client.headers['Authorization']}\r\n\r\n"

    async def poller() -> int:
        reader, writer = await asyncio.open_connection(client.base_url.host, client.base_url.port)
        answered = 0
        while time.monotonic() < deadline:
            writer.write(f"GET /v1/jobs/{secrets.choice(ids)} HTTP/1.1\r\n{headers}".encode())
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(head.lower().split(b"content-length:")[1].split()[0]))
            require(head.startswith(b"HTTP/1.1 200"), "a poll was refused")
            answered += 1
        writer.close()
        return answered

    return sum(await asyncio.gather(*(poller() for _ in range(_POLLERS))))
