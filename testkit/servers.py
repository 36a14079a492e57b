"""PostgreSQL, Redis and an S3 server on loopback, each with a folder of its own."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import psycopg
import redis

from testkit.programs import Program, free_port


def postgres_program(name: str) -> str:
    """Debian keeps the server's programs off the PATH."""
    return str(max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=name))


class Postgres(Program):
    stop_signal = signal.SIGINT

    def __init__(self, folder: Path, *, flushes: bool = True) -> None:
        """Without `flushes` it is quicker, and still survives a kill, but not a power cut."""
        # PostgreSQL refuses to run as root, and another user cannot reach into root's folders.
        self._data, self._sockets = (Path(tempfile.mkdtemp(prefix="fundusight-postgres-")) for _ in range(2))
        self._sockets.chmod(0o755)
        user: dict[str, Any] = {"user": "nobody"} if os.geteuid() == 0 else {}
        if user:
            shutil.chown(self._data, **user)
            shutil.chown(self._sockets, **user)
        initdb = [postgres_program("initdb"), "--no-sync", "--auth=trust", "--encoding=UTF8", "--username=fundusight"]
        subprocess.run([*initdb, self._data], cwd=self._data, check=True, capture_output=True, **user)
        self._port = port = free_port()
        self._server = f"postgresql://fundusight@127.0.0.1:{port}"
        command = [postgres_program("postgres"), "-D", str(self._data), "-h", "127.0.0.1", "-p", str(port)]
        command += ["-c", f"fsync={flushes}"]
        super().__init__([*command, "-k", str(self._sockets)], folder / "postgres.log", cwd=self._data, **user)

    def __exit__(self, *_: object) -> None:
        # Killed, it would leave its shared memory behind.
        self.stop()
        shutil.rmtree(self._data)
        shutil.rmtree(self._sockets)

    def is_ready(self) -> bool:
        with suppress(psycopg.OperationalError), psycopg.connect(f"{self._server}/postgres"):
            return True
        return False

    def create_database(self, name: str, template: str = "template1") -> str:
        """Its URL."""
        with psycopg.connect(f"{self._server}/postgres", autocommit=True) as connection:
            names = map(psycopg.sql.Identifier, (name, template))
            connection.execute(psycopg.sql.SQL("CREATE DATABASE {} TEMPLATE {}").format(*names))
        return f"{self._server}/{name}"

    def socket_url(self, name: str) -> str:
        """A database's URL that holds in any network namespace."""
        return f"postgresql://fundusight@/{name}?host={self._sockets}&port={self._port}"


class Redis(Program):
    def __init__(self, folder: Path) -> None:
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        durable = ["--appendonly", "yes", "--maxmemory-policy", "noeviction"]
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--dir", str(folder), *durable]
        super().__init__(command, folder / "redis.log")

    def is_ready(self) -> bool:
        with suppress(redis.RedisError), redis.Redis.from_url(self.url) as connection:
            return bool(connection.ping())
        return False


class Seaweed(Program):
    """SeaweedFS with one bucket, `url`, which the variables in `environment` lead to."""

    url = "s3://fundusight/files"

    def __init__(self, folder: Path) -> None:
        ports = {
            f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        }
        self._endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        self._filer = f"http://127.0.0.1:{ports['filer.port']}"
        self.environment = {
            "AWS_ENDPOINT": self._endpoint,
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
        }
        data = folder / "seaweed"
        data.mkdir(parents=True)
        options = {
            **ports,
            "dir": data,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "s3.port.iceberg": 0,
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "master.raftHashicorp": "true",
            "master.electionTimeout": "1s",
            "volume.max": 32,
            "volume.preStopSeconds": 0,
        }
        command = ["weed", "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
        super().__init__(command, folder / "seaweed.log", cwd=data, env=os.environ | self.environment)

    def is_ready(self) -> bool:
        # A folder under /buckets is a bucket. It takes files only once the volume server has joined.
        with suppress(httpx.TransportError), httpx.Client(verify=False, timeout=30) as client:
            client.get(f"{self._endpoint}/healthz")
            return client.put(f"{self._filer}/buckets/fundusight/ready", content=bytes(4096)).is_success
        return False
