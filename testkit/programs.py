"""The real service on loopback, for benchmarks and tests."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx
import psutil

from store.keys import Role, create_key
from store.settings import Settings
from store.sites import add_site, site_names, update_settings
from store.store import Store

T = TypeVar("T")

_ROOT = Path(__file__).parents[1]


def free_port() -> int:
    """Below the range that outgoing connections draw from, so that it is still free when a server restarts."""
    while True:
        port = 10_000 + secrets.randbelow(22_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def wait_until(condition: Callable[[], T | None], timeout_s: float = 180) -> T:
    """The condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still not so after {timeout_s} s: {condition}")
        time.sleep(0.1)
    return value


def without_network(command: list[str]) -> list[str]:
    """The command, run in a network namespace that has only loopback."""
    return ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]


def is_running(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


class Program:
    """A child process that can be stopped and started again. As a context, it runs for the length of the block."""

    stop_signal = signal.SIGTERM

    def __init__(self, command: list[str], log: Path, **popen: Any) -> None:
        self.command = command
        self.log = log
        self.process: subprocess.Popen[bytes] | None = None
        self._popen = popen

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_: object) -> None:
        self.kill()

    def is_ready(self) -> bool:
        return True

    def start(self) -> Self:
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._popen)
        self.process = process
        wait_until(lambda: process.poll() is not None or self.is_ready())
        if process.poll() is not None:
            raise RuntimeError(f"{self.command[0]} did not start:\n{self.log.read_text()[-4000:]}")
        return self

    def family(self) -> list[psutil.Process]:
        """The process and all its descendants."""
        if self.process is None or self.process.poll() is not None:
            return []
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def stop(self) -> None:
        """As an operator would."""
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait(120)

    def kill(self) -> None:
        """`kill -9` of the whole family."""
        family = self.family()
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        if self.process:
            self.process.wait()
        wait_until(lambda: not any(map(is_running, family)))


class Service(Program):
    """`fundusight serve`, or with `api=False` `fundusight worker`. Keywords are settings, such as `lease_s=2`."""

    def __init__(
        self,
        folder: Path,
        *,
        workers: int | None = 1,
        api: bool = True,
        module: str = "service",
        environment: Mapping[str, str] | None = None,
        **settings: Any,
    ) -> None:
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        settings = {"data_dir": folder / "data", **settings}
        self.settings = Settings(**settings)
        self._health = ("/healthz" if workers == 0 else "/readyz") if api else None
        self._probe = httpx.Client(
            base_url=self.url, timeout=30, verify=False, limits=httpx.Limits(max_keepalive_connections=0)
        )
        self._program = [sys.executable, "-m", module]
        named = {f"FUNDUSIGHT_{name.upper()}": str(value) for name, value in settings.items()}
        self._environment = {**os.environ, **(environment or {}), **named}
        arguments = ["serve", "--port", str(port)] if api else ["worker"]
        arguments += [] if workers is None else ["--workers", str(workers)]
        super().__init__([*self._program, *arguments], folder / "service.log", cwd=_ROOT, env=self._environment)

    def is_ready(self) -> bool:
        if self._health is None:
            # It forks only once it has reached the database; before that, an outage would end it.
            return len(self.family()) > 1
        with suppress(httpx.TransportError):
            return self._probe.get(self._health).is_success
        return False

    def client(
        self, clinic: str, *, name: str | None = None, role: Role = "admin", site: str | None = None, **settings: Any
    ) -> httpx.Client:
        """A client with a new key of that clinic's, or of its site's. Keywords change the settings of either."""
        store = Store(self.settings)
        with store.database.write() as connection:
            if site and site not in site_names(connection, clinic):
                add_site(connection, clinic, site)
            key = create_key(connection, clinic, name=name, role=role, site=site)
            update_settings(connection, clinic, site, **settings)
        store.database.close()
        # Plain HTTP needs no certificates, which are slow to load.
        return httpx.Client(base_url=self.url, headers={"Authorization": f"Bearer {key}"}, timeout=180, verify=False)

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Another `fundusight` command, with the same settings."""
        command = [*self._program, *arguments]
        return subprocess.run(command, cwd=_ROOT, env=self._environment, capture_output=True, text=True, timeout=300)
