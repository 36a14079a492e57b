"""Many jobs in a row."""

from pathlib import Path

from benchmarks.faults.traffic import Finding, await_end, photograph, post
from core.pipeline.options import Options
from testkit.deployments import Deployment

_AT_ONCE = 4
_FULL_EVERY = 50


def soak(deployment: Deployment, *, jobs: int) -> Finding:
    """Compares the end with the first quarter's end, by when caches have filled."""
    client = deployment.api.client("soak")
    succeeded = 0
    usage: list[tuple[float, int]] = []
    for first in range(0, jobs, _AT_ONCE):
        asked = ["quality" if n % _FULL_EVERY else ",".join(Options().analyses) for n in range(first, first + _AT_ONCE)]
        ids = [post(client, photograph(), analyses=analyses).json()["id"] for analyses in asked]
        ended = [await_end(client, each) for each in ids]
        succeeded += sum(job["status"] == "succeeded" for job in ended)
        client.get(ended[0]["artifacts"]["fov.png"]).raise_for_status()
        if not usage and first >= jobs // 4:
            usage.append(_usage(deployment))
    (memory_before, files_before), (memory, files) = usage[0], _usage(deployment)
    return Finding(
        f"{jobs:,} jobs in a row",
        f"{succeeded:,} succeeded; from job {jobs // 4}, allocated memory went from "
        f"{memory_before:.0f} to {memory:.0f} MB and open files from {files_before} to {files}",
        succeeded == jobs and memory < 1.1 * memory_before and files < 1.1 * files_before,
    )


def _usage(deployment: Deployment) -> tuple[float, int]:
    """Megabytes and open files."""
    family = [process for service in deployment.services for process in service.family()]
    return sum(_allocated_mb(each.pid) for each in family), sum(each.num_fds() for each in family)


def _allocated_mb(pid: int) -> float:
    """Shared pages count once. Mapped files are left out, since their share depends on what else has them open."""
    rows = (line.split() for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines())
    return next(int(row[1]) for row in rows if row[0] == "Pss_Anon:") * 1024 / 1e6
