"""The two deployments, as sets of programs that can be killed."""

import json
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from store.database import Database
from testkit.programs import Program, Service, is_running, wait_until
from testkit.servers import Postgres, Redis, Seaweed

# A short lease only shortens the waits after a kill. One thread a process is set here because the libraries load early.
_COMMON: dict[str, Any] = {
    "module": "testkit.hazardous",
    "lease_s": 5,
    "log_level": "DEBUG",
    "environment": dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"),
}


@dataclass(frozen=True)
class Deployment:
    name: str
    api: Service
    workers: list[Service]
    servers: dict[str, Program] = field(default_factory=dict)

    @property
    def services(self) -> list[Service]:
        return list(dict.fromkeys([self.api, *self.workers]))

    def analysis_processes(self) -> list[psutil.Process]:
        pools = [pool for service in self.workers if (pool := role_process(service, "analysis"))]
        return [child for pool in pools for child in pool.children()]

    @contextmanager
    def analysis_paused(self) -> Iterator[None]:
        """Jobs are taken in, but not begun, until the block ends."""
        processes, database = self.analysis_processes(), Database(self.api.settings)
        try:
            # One that stopped with SQLite's write lock would hold the API up too.
            with closing(database), database.write():
                for process in processes:
                    process.suspend()
                wait_until(lambda: all(each.status() == psutil.STATUS_STOPPED for each in processes))
            yield
        finally:
            for process in processes:
                process.resume()

    def wait_until_ready(self) -> None:
        with self.api.client("probe") as client:
            wait_until(lambda: client.get("/readyz").is_success)

    def logged(self) -> list[dict[str, Any]]:
        return [line for service in self.services for line in logged_by(service)]


def logged_by(service: Service, containing: str = "") -> list[dict[str, Any]]:
    lines = (line for line in service.log.read_text().split("\n") if containing in line)
    return [json.loads(line) for line in lines if line.startswith('{"time"') and line.endswith("}")]


def role_process(service: Service, role: str) -> psutil.Process | None:
    """The process that now plays a role such as "api" or "analysis", if it lives."""
    pids = [line["role_pid"] for line in logged_by(service, '"role_pid"') if line["role"] == role]
    return next((each for each in service.family() if each.pid in pids[-1:] and is_running(each)), None)


@contextmanager
def default_on(folder: Path, *, workers: int = 2, **settings: Any) -> Iterator[Deployment]:
    with Service(folder, workers=workers, **_COMMON | settings) as service:
        yield Deployment("default", service, [service])


def machine(folder: Path, environment: Mapping[str, str], **settings: Any) -> Service:
    """One more `serve` or `worker`, with further variables."""
    return Service(folder, **_COMMON | settings | {"environment": _COMMON["environment"] | dict(environment)})


@contextmanager
def production_on(
    folder: Path, postgres: Postgres, redis: Redis, s3: Seaweed, *, groups: int, hazardous: bool = True
) -> Iterator[Deployment]:
    """Without `hazardous`, it has the shipped entry point, leases and log level."""
    settings: dict[str, Any] = (_COMMON if hazardous else {}) | {
        "database_url": postgres.create_database(f"fundusight_{secrets.token_hex(4)}"),
        "broker_url": redis.url,
        "storage_url": s3.url,
        "environment": _COMMON["environment"] | s3.environment,
    }
    with ExitStack() as stack:
        workers = [stack.enter_context(Service(folder / f"workers-{n}", api=False, **settings)) for n in range(groups)]
        api = stack.enter_context(Service(folder / "api", workers=0, **settings))
        deployment = Deployment("production", api, workers, {"database": postgres, "broker": redis, "storage": s3})
        deployment.wait_until_ready()
        yield deployment
