"""How long a clinic waits: alone, in a burst, and behind a backlog."""

import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice

import httpx
import numpy as np

from benchmarks.speed import calls
from benchmarks.speed.measures import Row, median_f, require, timed_f
from benchmarks.speed.photographs import jpegs
from testkit.deployments import Deployment

VERDICT, ALL_RESULTS = "Verdict", "All results, two masks and the overlay"
_BACKLOG = 200
PAPER_METHODS = (
    ("vessel_method", "iuwt"),
    ("vessel_method", "fcm"),
    ("quality_method", "symmetry"),
    ("exudate_method", "flann"),
    ("exudate_method", "mlp"),
    ("exudate_method", "rbf"),
    ("spectral_method", "fcm"),
)


def alone(client: httpx.Client) -> Iterator[Row]:
    quality = partial(calls.analysed, client, analyses="quality")
    yield Row(VERDICT, median_f(quality, jpegs(11)), "F", 0.045)
    yield Row("Triage", _triage_f(client, photographs=1, runs=9), "F", 0.16)
    yield Row("Triage of a visit of four photographs", _triage_f(client, photographs=4, runs=5), "F", 0.42)
    everything = median_f(partial(calls.with_masks, client), jpegs(9))
    yield Row(ALL_RESULTS, everything, "F", 0.24)


def _triage_f(client: httpx.Client, *, photographs: int, runs: int) -> float:
    records: list[calls.Job] = []
    took = []
    for _ in range(runs):
        took.append(timed_f(lambda images: records.append(calls.triaged(client, images)), jpegs(photographs)))
        # The analyses that follow the triage must not slow the next run.
        for job_id in records[-1].get("jobs", [records[-1]["id"]]):
            calls.ended(client, {"id": job_id})
    return statistics.median(took)


def paper_methods(client: httpx.Client) -> Iterator[Row]:
    took = {
        f"{field}={method}": median_f(partial(calls.with_masks, client, fields={field: method}), jpegs(3))
        for field, method in PAPER_METHODS
    }
    slowest = max(took, key=took.__getitem__)
    yield Row(f"All results by the slowest paper's method, `{slowest}`", took[slowest], "F")


def sustained(client: httpx.Client) -> Iterator[Row]:
    def work_off(images: list[bytes]) -> None:
        for job in [calls.post(client, image) for image in images]:
            calls.ended(client, job)

    yield Row("Full jobs, sustained", 30 / timed_f(work_off, jpegs(30)), "per F", 6.3)
    burst = statistics.median(_last_verdict_f(client, jpegs(8)) for _ in range(3))
    yield Row("Last verdict of eight posted together", burst, "F")


def behind_backlogs(deployment: Deployment, client: httpx.Client) -> Iterator[Row]:
    behind_own = _behind_backlog_f(deployment, client, client, "batch")
    yield Row("Verdict behind 200 `batch` jobs, 95th percentile", behind_own, "F", 0.2)
    with deployment.api.client("other") as other_clinic:
        behind_other = _behind_backlog_f(deployment, client, other_clinic, "capture")
    yield Row("The same behind another clinic's 200 captures", behind_other, "F", 0.2)


def _last_verdict_f(client: httpx.Client, images: list[bytes]) -> float:
    jobs: list[calls.Job] = []
    with ThreadPoolExecutor(len(images)) as pool:
        took = timed_f(lambda burst: jobs.extend(pool.map(partial(calls.verdict, client), burst)), images)
    for job in jobs:
        calls.ended(client, job)
    return took


def _behind_backlog_f(deployment: Deployment, client: httpx.Client, sender: httpx.Client, priority: str) -> float:
    """A verdict takes about as long as an upload, so a backlog builds up only while the workers are paused.

    Twice as many are sent as must wait, since the workers eat into them during the timing.
    """
    fillers, images, sent = jpegs(10), jpegs(20), list[calls.Job]()
    try:
        with deployment.analysis_paused():
            for image in islice(cycle(fillers), 2 * _BACKLOG):
                sent.append(calls.post(sender, image, priority=priority))
        waits = [timed_f(partial(calls.analysed, client, analyses="quality"), image) for image in images]
        # They are begun in order, so all from the first that is still queued are waiting.
        status = sender.get(f"/v1/jobs/{sent[-_BACKLOG]['id']}").raise_for_status().json()["status"]
        require(status == "queued", f"fewer than {_BACKLOG} were still waiting at the last verdict")
    finally:
        for job in reversed(sent):
            sender.delete(f"/v1/jobs/{job['id']}").raise_for_status()
    return float(np.percentile(waits, 95))
