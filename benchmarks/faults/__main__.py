"""Prints the table in docs/reliability.md. Needs Linux, root, PostgreSQL, Redis, SeaweedFS, strace and libfaketime."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.faults import crashes, damage, generated, limits, neighbours, outages
from benchmarks.faults.clinical_record import changes_under_kills
from benchmarks.faults.clocks import wrong_clock
from benchmarks.faults.isolation import other_clinic
from benchmarks.faults.seclusion import no_connection
from benchmarks.faults.soak import soak
from benchmarks.faults.traffic import Finding
from benchmarks.speed.measures import one_f_s
from testkit.deployments import default_on, production_on
from testkit.servers import Postgres, Redis, Seaweed


def on_default(folder: Path) -> Iterator[Finding]:
    with default_on(folder / "kills") as deployment:
        yield crashes.kills_under_load(deployment, jobs=500, kills=50)
        yield changes_under_kills(deployment, kills=50)
        yield crashes.poison_job(deployment, others=10)
    yield outages.disk_full(folder / "full")


def on_production(folder: Path) -> Iterator[Finding]:
    with (
        Postgres(folder) as postgres,
        Redis(folder) as redis,
        Seaweed(folder) as s3,
        production_on(folder, postgres, redis, s3, groups=2) as deployment,
    ):
        yield crashes.kills_under_load(deployment, jobs=500, kills=50)
        yield changes_under_kills(deployment, kills=50)
        yield crashes.poison_job(deployment, others=10)
        for part in deployment.servers:
            yield outages.server_away(deployment, part)


def with_bad_input(folder: Path) -> Iterator[Finding]:
    with default_on(folder / "input") as deployment:
        yield damage.damaged_uploads(deployment, count=1000)
        yield generated.generated_requests(deployment, folder, examples=30)
        yield limits.past_the_limits(deployment)
        yield other_clinic(deployment.api)
    with default_on(folder / "rate", workers=0, max_requests_per_s=10) as deployment:
        yield limits.past_the_rate(deployment)


def with_wrong_clocks(folder: Path) -> Iterator[Finding]:
    with Postgres(folder) as postgres, Redis(folder) as redis:
        for days in (1, -1):
            yield wrong_clock(folder / str(days), postgres, redis, days=days, jobs=100)


def with_neighbours(folder: Path) -> Iterator[Finding]:
    with default_on(folder) as deployment:
        yield neighbours.hanging_systems(deployment, jobs=20, f_s=one_f_s())
        yield neighbours.abandoned_downloads(deployment, count=100, side=3500, f_s=one_f_s())
        yield neighbours.greedy_requests(deployment, side=8000)


def in_seclusion(folder: Path) -> Iterator[Finding]:
    yield no_connection(folder)


def in_a_row(folder: Path) -> Iterator[Finding]:
    with default_on(folder) as deployment:
        yield soak(deployment, jobs=2000)


def main() -> None:
    groups = {
        "default": on_default,
        "production": on_production,
        "input": with_bad_input,
        "clocks": with_wrong_clocks,
        "neighbours": with_neighbours,
        "seclusion": in_seclusion,
        "soak": in_a_row,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=groups, action="append")
    all_hold = True
    print("| trial | measured | holds |\n|---|---|---|")
    for name in parser.parse_args().only or groups:
        with tempfile.TemporaryDirectory() as folder:
            for finding in groups[name](Path(folder)):
                print(f"| {finding.trial} | {finding.measured} | {'yes' if finding.holds else 'NO'} |", flush=True)
                all_hold &= finding.holds
    sys.exit(not all_hold)


if __name__ == "__main__":
    main()
