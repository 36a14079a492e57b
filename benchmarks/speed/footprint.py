"""Memory, disk, and the time to start."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import httpx
import psutil

from benchmarks.speed import calls
from benchmarks.speed.measures import Row, require
from benchmarks.speed.photographs import jpegs, sixteen_bit_tiff
from core.networks import WEIGHTS
from testkit.deployments import Deployment, role_process
from testkit.programs import Service

ROOT = Path(__file__).parents[2]
_MB = 1e6


def _peak_mb(processes: list[psutil.Process], action: Callable[[], object]) -> float:
    """The largest resident size that any of the processes reaches during the action, by the kernel's own mark."""
    require(processes, "no process was watched")
    for process in processes:
        Path(f"/proc/{process.pid}/clear_refs").write_text("5")
    action()
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in processes)
    return max(int(status.split("VmHWM:")[1].split()[0]) * 1024 / _MB for status in statuses)


def memory(deployment: Deployment, client: httpx.Client) -> Iterator[Row]:
    workers = deployment.analysis_processes()
    for what, image, must in (
        ("", jpegs(1)[0], 650),
        (" at 16 bits", sixteen_bit_tiff(), None),
        (" at 48 MP", jpegs(1, 48)[0], None),
    ):
        peak = _peak_mb(workers, partial(calls.analysed, client, image))
        yield Row(f"Worker's peak memory{what}", peak, "MB", must)

    job, api = calls.analysed(client, jpegs(1)[0]), role_process(deployment.api, "api")
    assert api
    before = api.memory_info().rss / _MB
    peak = _peak_mb([api], lambda: calls.download(client, job, "cube.npy"))
    yield Row("API's extra memory while sending a cube", peak - before, "MB")


def on_disk(service: Service, client: httpx.Client) -> Iterator[Row]:
    (image,) = jpegs(1)
    job = calls.analysed(client, image)
    files = [path for path in service.settings.data_dir.glob(f"**/{job['id']}/**/*") if path.is_file()]
    size = sum(path.stat().st_size for path in files) - len(image)
    require(size > 0, "the job's files were not found")
    yield Row("Stored besides the upload", size / _MB, "MB", 3)
    yield Row("All weights", sum(path.stat().st_size for path in WEIGHTS.iterdir()) / _MB, "MB", 50)
    yield Row("Installed size, by `du -sm`", _installed_mb(), "MB", 950)


def _installed_mb() -> float:
    """Of a fresh environment, after a plain `pip install`."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        # Isolated, or pip would take the checkout on PYTHONPATH for an installed copy.
        subprocess.run([f"{folder}/bin/python", "-I", "-m", "pip", "install", "--quiet", ROOT], check=True)
        subprocess.run([f"{folder}/bin/python", "-I", "-c", "import service.app"], check=True)
        return float(subprocess.check_output(["du", "-sm", folder]).split()[0])


def start_to_ready() -> Row:
    """With no data yet, so that the database is made too."""
    took = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as folder:
            service, began = Service(Path(folder), workers=None), time.perf_counter()
            with service:
                took.append(time.perf_counter() - began)
    return Row("Start to ready", statistics.median(took), "s", 5)
