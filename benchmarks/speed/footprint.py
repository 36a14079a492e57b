"""Memory, disk, downloads and polling."""

import asyncio
import os
import secrets
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

import httpx
import psutil
from packaging.requirements import Requirement

from benchmarks.speed import calls
from benchmarks.speed.measures import Row, require
from benchmarks.speed.photographs import jpegs, sixteen_bit_tiff
from core.networks import WEIGHTS
from store.store import Store
from store.tables import records
from testkit.deployments import Deployment, role_process
from testkit.programs import Service

_MB = 1e6
_POLL_S = 2
_STORED_JOBS, _POLLED_JOBS = 100_000, 5_000
_POLLERS = 8


def _peak_mb(processes: list[psutil.Process], action: Callable[[], object]) -> float:
    """The largest resident size that any of the processes reaches during the action, by the kernel's own mark."""
    require(processes, "no process was watched")
    for process in processes:
        Path(f"/proc/{process.pid}/clear_refs").write_text("5")
    action()
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in processes)
    return max(int(status.split("VmHWM:")[1].split()[0]) * 1024 / _MB for status in statuses)


def memory(deployment: Deployment, client: httpx.Client) -> Iterator[Row]:
    pools = [pool for service in deployment.workers if (pool := role_process(service, "analysis"))]
    workers = [child for pool in pools for child in pool.children()]
    for what, image, scale in (
        ("", jpegs(1)[0], 1),
        (" at 16 bits", sixteen_bit_tiff(), 2),
        (" at 48 MP", jpegs(1, 48)[0], 4),
    ):
        peak = _peak_mb(workers, lambda image=image: calls.analysed(client, image))  # type: ignore[misc]
        yield Row(f"Worker's peak memory{what}", peak, "MB", 650 * scale, 400 * scale)

    job, api = calls.analysed(client, jpegs(1)[0]), role_process(deployment.api, "api")
    assert api
    before = api.memory_info().rss / _MB
    peak = _peak_mb([api], lambda: calls.download(client, job, "cube.npy"))
    yield Row("API's extra memory while sending a cube", peak - before, "MB", 150)


def stored_size(service: Service, client: httpx.Client) -> Row:
    (image,) = jpegs(1)
    job = calls.analysed(client, image)
    files = [path for path in service.settings.data_dir.glob(f"**/{job['id']}/**/*") if path.is_file()]
    size = sum(path.stat().st_size for path in files) - len(image)
    require(size > 0, "the job's files were not found")
    return Row("Stored besides the upload", size / _MB, "MB", 3, 1)


def polling(service: Service, client: httpx.Client) -> Row:
    job = calls.analysed(client, jpegs(1)[0])
    store = Store(service.settings)
    ids = [f"job_{secrets.token_hex(12)}" for _ in range(_STORED_JOBS)]
    copied = [column for column in records.c if column.name != "id"]
    with store.database.write() as connection:
        row = connection.execute(records.select().with_only_columns(*copied).filter_by(id=job["id"])).one()
        # Results for all would be gigabytes, which take minutes to write.
        for result, some in ((None, ids[_POLLED_JOBS:]), (row.result, ids[:_POLLED_JOBS])):
            copies = records.insert().values(**row._asdict() | {"result": result})
            for start in range(0, len(some), 1000):
                connection.execute(copies, [{"id": each} for each in some[start : start + 1000]])
    store.database.close()
    # Otherwise the polls compete with the writing back of what was just inserted.
    os.sync()
    polled = ids[:_POLLED_JOBS]
    with ThreadPoolExecutor(1) as pool:
        answered = statistics.median(pool.submit(asyncio.run, _poll(client, polled)).result() for _ in range(5))
    return Row("Status polls, 100,000 jobs stored", answered / _POLL_S, "a second", 700, 1500)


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


def installed_size() -> Iterator[Row]:
    """The files of the project's run-time dependencies, as installed, and its weights."""
    seen: set[tuple[str, str]] = set()
    files: set[Path] = set()
    pending = [("fundusight", "")]
    while pending:
        name, extra = pending.pop()
        distribution = metadata.distribution(name)
        files |= {Path(str(file.locate())) for file in distribution.files or ()}
        for needed in map(Requirement, distribution.requires or ()):
            if not needed.marker or needed.marker.evaluate({"extra": extra}):
                wanted = {(needed.name, each) for each in ("", *needed.extras)} - seen
                seen |= wanted
                pending += wanted
    weights = set(WEIGHTS.iterdir())
    for what, paths, must, aim in (("Installed size", files | weights, 950, 650), ("All weights", weights, 50, 20)):
        yield Row(what, sum(path.stat().st_size for path in paths if path.is_file()) / _MB, "MB", must, aim)
