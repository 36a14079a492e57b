"""What one clinic's troubles and appetite cost another. `f_s` is the unit of time F, in seconds."""

import base64
import io
import secrets
import socket
import threading
import time
from contextlib import ExitStack
from datetime import datetime
from typing import Any

import httpx
import numpy as np
from PIL import Image

from benchmarks.faults.limits import peak_growth_mb
from benchmarks.faults.record_system import sign, visit
from benchmarks.faults.traffic import Finding, Json, await_end, dicom, photograph, post
from benchmarks.speed.measures import require
from testkit.deployments import Deployment, role_process
from testkit.listener import listening
from testkit.mllp_receiver import receiving
from testkit.programs import wait_until

_SYSTEMS = {"pacs": "PACS", "record": "record system", "webhook": "webhook"}
_MOST_F = 2
_MEMORY_CAP_MB = 800
_SECRET = "whsec_" + base64.b64encode(bytes(24)).decode()


def hanging_systems(deployment: Deployment, *, jobs: int, f_s: float) -> Finding:
    """Each of a clinic's systems in turn takes every request and never answers."""
    waits_s = {system: _wait_beside(deployment, system, jobs) for system in _SYSTEMS}
    return Finding(
        f"One clinic's system hangs on the deliveries of {jobs} jobs and reports",
        "another clinic's slowest delivery or mask: "
        + ", ".join(f"{seconds:.2f} s ({_SYSTEMS[system]})" for system, seconds in waits_s.items()),
        max(waits_s.values()) / f_s < _MOST_F,
    )


def _wait_beside(deployment: Deployment, system: str, jobs: int) -> float:
    """The seconds of another clinic's slowest delivery or mask, while this system hangs."""
    over = threading.Event()
    with listening() as hanging, listening() as healthy, receiving() as receiver, ExitStack() as stack:
        stack.callback(over.set)
        hanging.answer = lambda _: (over.wait() and 503, b"", {})

        def clinic_with(**addresses: Any) -> httpx.Client:
            name, cleared = secrets.token_hex(4), dict[str, Any](dict.fromkeys(addresses))
            # Without its addresses, the clinic's deliveries stop being tried.
            stack.callback(lambda: deployment.api.client(name, **cleared))
            return deployment.api.client(name, webhook_secret=_SECRET, **addresses)

        stuck = clinic_with(**{f"{system}_url": hanging.url})
        other = clinic_with(pacs_url=healthy.url, webhook_url=healthy.url, record_url=receiver.url)
        for _ in range(jobs):
            _job_and_report(stuck)
        wait_until(lambda: len(hanging.requests) >= 2)
        job = _job_and_report(other)
        mask_s = other.get(job["artifacts"]["fov.png"]).raise_for_status().elapsed.total_seconds()
        deliveries = [_delivered(other, each["id"]) for each in other.get("/v1/deliveries").json()["data"]]
    require({each["target"] for each in deliveries} == _SYSTEMS.keys(), "a system was sent nothing")
    waits = (
        datetime.fromisoformat(each["ended_at"]) - datetime.fromisoformat(each["created_at"]) for each in deliveries
    )
    return max(mask_s, max(waits).total_seconds())


def _job_and_report(client: httpx.Client) -> Json:
    """Gives each system something to receive, and returns the job."""
    sign(client, visit(client, secrets.token_hex(4)), "refer")
    return await_end(client, post(client, dicom(compressed=False)).json()["id"])


def abandoned_downloads(deployment: Deployment, *, count: int, side: int, f_s: float) -> Finding:
    greedy, other = (deployment.api.client(secrets.token_hex(4)) for _ in range(2))
    bands = [address for name, address in _analysed(greedy, side)["artifacts"].items() if name.startswith("band-")]
    mask = _analysed(other, side)["artifacts"]["fov.png"]
    api = wait_until(lambda: role_process(deployment.api, "api"))
    cpu_before_s = sum(api.cpu_times()[:2])
    with ExitStack() as connections:
        for number in range(count):
            connections.enter_context(_asked(greedy, bands[number % len(bands)]))
        time.sleep(0.5)
    wait_f = other.get(mask).raise_for_status().elapsed.total_seconds() / f_s
    # This one queues behind whatever is left of the clinic's own.
    greedy.get(bands[0]).raise_for_status()
    cpu_f = (sum(api.cpu_times()[:2]) - cpu_before_s) / f_s
    return Finding(
        f"One clinic abandons {count} downloads of a {side**2 / 1e6:.0f} MP job's bands",
        f"another clinic's mask took {wait_f * f_s:.2f} s; with one more band, the API spent "
        f"{cpu_f * f_s:.2f} s of CPU time",
        wait_f < _MOST_F and cpu_f < _MOST_F,
    )


def greedy_requests(deployment: Deployment, *, side: int) -> Finding:
    """Small requests that ask for much: a mask of speckles to score, and cubes that are never read."""
    client = deployment.api.client(secrets.token_hex(4))
    job = _analysed(client, side)
    speckles, mask = np.zeros((side, side), bool), io.BytesIO()
    speckles[::2, ::2] = True
    Image.fromarray(speckles).convert("P").save(mask, "PNG")
    with peak_growth_mb(deployment) as growth:
        request = {"files": {"mask": mask.getvalue()}, "data": {"subject": "vessels"}}
        client.post(f"/v1/jobs/{job['id']}/evaluations", **request).raise_for_status()  # type: ignore[arg-type]
        scoring_mb = growth()
    with peak_growth_mb(deployment) as growth, ExitStack() as connections:
        cubes = deployment.api.settings.max_large_downloads
        begun = [connections.enter_context(_asked(client, job["artifacts"]["cube.npy"])) for _ in range(cubes)]
        served = sum(connection.recv(12) == b"HTTP/1.1 200" for connection in begun)
        cubes_mb = growth()
    return Finding(
        f"A {side**2 / 1e6:.0f} MP job: scoring a mask of speckles; {cubes} cubes asked for and not read",
        f"the API's peak memory grew {scoring_mb:.0f} MB; {cubes_mb:.0f} MB",
        served == cubes and max(scoring_mb, cubes_mb) < _MEMORY_CAP_MB,
    )


def _analysed(client: httpx.Client, side: int) -> Json:
    return await_end(client, post(client, photograph(side), analyses="vessels,spectral").json()["id"])


def _delivered(client: httpx.Client, delivery_id: str) -> Json:
    def attempt() -> Json | None:
        delivery: Json = client.get(f"/v1/deliveries/{delivery_id}", headers={"Prefer": "wait=30"}).json()
        require(delivery["status"] not in ("failed", "canceled"), f"a delivery ended with {delivery['error']}")
        return delivery if delivery["status"] == "succeeded" else None

    return wait_until(attempt, 900)


def _asked(client: httpx.Client, path: str) -> socket.socket:
    """A connection on which a GET has been sent."""
    connection = socket.create_connection((client.base_url.host, client.base_url.port), timeout=180)
    request = f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: {client.headers['Authorization']}\r\n\r\n"
    connection.sendall(request.encode())
    return connection
