"""A full disk, and the database, storage or broker away."""

import errno
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from benchmarks.faults.traffic import Finding, all_jobs, await_end, photograph, post
from testkit.deployments import Deployment, default_on
from testkit.programs import wait_until


def server_away(deployment: Deployment, part: str) -> Finding:
    """`part` is killed under a running job and stays away for another upload."""
    client = deployment.api.client(f"away-{secrets.token_hex(4)}")
    before = post(client, photograph(), reference="sleep 2").json()["id"]
    wait_until(lambda: client.get(f"/v1/jobs/{before}").json()["status"] != "queued")
    deployment.servers[part].kill()
    try:
        wait_until(lambda: not client.get("/readyz").json()[part])
        during = post(client, photograph())
    finally:
        deployment.servers[part].start()
    deployment.wait_until_ready()
    acknowledged = [before, *([during.json()["id"]] if during.is_success else [])]
    return _judge(f"The {part} away", client, during, acknowledged, allowed=(202, 503))


def disk_full(folder: Path) -> Finding:
    """The default deployment's whole data folder fills up under a running job. Needs the right to mount."""
    with _small_disk(folder / "data") as disk, default_on(folder, workers=1) as deployment:
        client = deployment.api.client("full")
        before = post(client, photograph(), reference="sleep 2").json()["id"]
        _fill(disk / "filler")
        during = post(client, photograph())
        wait_until(lambda: any(line["logger"] in ("worker.runner", "worker.pool") for line in deployment.logged()))
        (disk / "filler").unlink()
        finding = _judge("The disk full", client, during, [before], allowed=(507,))
        partial = [path for path in (disk / "files").rglob(".*") if path.is_file()]
        return Finding(
            finding.trial, f"{finding.measured}; {len(partial)} partial files", finding.holds and not partial
        )


def _judge(
    trial: str, client: httpx.Client, during: httpx.Response, acknowledged: list[str], allowed: tuple[int, ...]
) -> Finding:
    jobs = [await_end(client, each) for each in acknowledged]
    whole = sum(job["status"] == "succeeded" and client.get(job["artifacts"]["fov.png"]).is_success for job in jobs)
    stored = len(all_jobs(client))
    answer = f"{during.status_code} `{during.json()['code']}`" if during.is_error else during.status_code
    return Finding(
        trial,
        f"an upload got {answer}; {whole} of {len(jobs)} acknowledged jobs finished later; {stored} stored",
        during.status_code in allowed and whole == stored == len(jobs),
    )


@contextmanager
def _small_disk(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def _fill(path: Path) -> None:
    try:
        with path.open("wb", buffering=0) as file:
            for _ in range(8192):
                file.write(bytes(4096))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
