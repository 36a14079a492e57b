"""A machine whose clock is a day wrong, beside one whose clock is right."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from benchmarks.faults.traffic import Finding, all_jobs, await_end, photograph, post
from testkit.deployments import machine
from testkit.servers import Postgres, Redis

FAKETIME = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)


def wrong_clock(folder: Path, postgres: Postgres, redis: Redis, *, days: int, jobs: int) -> Finding:
    """Each takes uploads, works and sweeps. Retention is half a day, so a sweep by the wrong clock erases all."""
    shared = {
        "database_url": postgres.create_database(f"clocks_{secrets.token_hex(4)}"),
        # A number of its own, apart from any other deployment on this Redis.
        "broker_url": redis.url.removesuffix("0") + "1",
        "storage_url": str(folder / "files"),
        "retention_days": 0.5,
    }
    faked = {"LD_PRELOAD": str(FAKETIME), "FAKETIME": f"{days:+}d", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    right, wrong = machine(folder / "right", {}, **shared), machine(folder / "wrong", faked, **shared)
    with right, right.client("clocks") as client:
        ids = [await_end(client, post(client, photograph()).json()["id"])["id"]]
        # A sweep does its chores as it starts, and then twice a minute.
        with wrong, httpx.Client(base_url=wrong.url, headers=client.headers, timeout=180) as there:
            told = datetime.strptime(there.get("/healthz").headers["Date"], "%a, %d %b %Y %H:%M:%S %Z")
            error_days = round((told.replace(tzinfo=UTC) - datetime.now(UTC)) / timedelta(days=1))
            with ThreadPoolExecutor(4) as threads:
                posted = threads.map(lambda n: post(there if n % 2 else client, photograph()), range(jobs - 1))
                ids += [response.raise_for_status().json()["id"] for response in posted]
            for each in ids[1:]:
                await_end(there, each)
        kept = all_jobs(client)
        whole = sum(
            job["status"] == "succeeded" and client.get(job["artifacts"]["original"]).content == photograph()
            for job in kept
        )
        times = [datetime.fromisoformat(job[name]) for job in kept for name in ("created_at", "ended_at")]
    misdated = sum(abs(time - datetime.now(UTC)) > timedelta(hours=1) for time in times)
    return Finding(
        f"One machine's clock a day {'ahead' if days > 0 else 'behind'}, with half a day's retention",
        f"{whole} of {len(ids)} acknowledged jobs succeeded and kept their uploads; {misdated} wrong times",
        error_days == days and whole == len(ids) and not misdated,
    )
