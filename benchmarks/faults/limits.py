"""Input past the limits."""

import re
import struct
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx

from benchmarks.faults.traffic import Finding, dicom, photograph, post
from testkit.deployments import Deployment, role_process
from testkit.programs import wait_until

_MEMORY_CAP_MB = 150


def past_the_limits(deployment: Deployment) -> Finding:
    """At the default limits on bytes, pixels and frames."""
    client = deployment.api.client("limits")
    trials: dict[str, Callable[[], httpx.Response]] = {
        "101 MB, chunked": partial(_post_endless, client, 101),
        "900 megapixels": partial(post, client, _png_claiming(30_000)),
        "100,000 frames": partial(post, client, dicom(compressed=False, frames=100_000)),
    }
    parts, holds = [], True
    with peak_growth_mb(deployment) as growth:
        for name, send in trials.items():
            started = time.monotonic()
            status = send().status_code
            seconds = time.monotonic() - started
            parts.append(f"{name}: {status} in {seconds:.2f} s")
            holds &= status == 413 and seconds < 1
        growth_mb = growth()
    measured = f"{'; '.join(parts)}; the API's peak memory grew {growth_mb:.0f} MB"
    return Finding("Past the limits on bytes, pixels and frames", measured, holds and growth_mb < _MEMORY_CAP_MB)


def past_the_rate(deployment: Deployment) -> Finding:
    """On a deployment whose rate limit is low enough for one client to pass it."""
    limit = deployment.api.settings.max_requests_per_s
    greedy, modest = deployment.api.client("greedy"), deployment.api.client("modest")
    responses = [greedy.get("/v1/jobs") for _ in range(limit * 20)]
    refusals = [each for each in responses if each.status_code == 429 and "Retry-After" in each.headers]
    slowest = max((each.elapsed.total_seconds() for each in refusals), default=float("inf"))
    other = modest.get("/v1/jobs").status_code
    return Finding(
        f"Past a rate limit of {limit} a second",
        f"{len(refusals)} of {len(responses)} got 429, the slowest in {slowest:.2f} s; another clinic got {other}",
        slowest < 1 and other == 200,
    )


@contextmanager
def peak_growth_mb(deployment: Deployment) -> Iterator[Callable[[], float]]:
    """A function that tells how far the API's memory has been above what it was as the block began."""
    api = wait_until(lambda: role_process(deployment.api, "api"))
    Path(f"/proc/{api.pid}/clear_refs").write_text("5")
    before: int = api.memory_info().rss

    def growth() -> float:
        (peak_kb,) = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{api.pid}/status").read_text())
        return max(0, int(peak_kb) * 1024 - before) / 1e6

    yield growth


def _png_claiming(side: int) -> bytes:
    png = photograph(160, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


def _post_endless(client: httpx.Client, megabytes: int) -> httpx.Response:
    def body() -> Iterator[bytes]:
        yield b'--edge\r\nContent-Disposition: form-data; name="image"; filename="a.jpg"\r\n\r\n'
        yield from [bytes(1_000_000)] * megabytes

    return client.post("/v1/jobs", content=body(), headers={"Content-Type": "multipart/form-data; boundary=edge"})
