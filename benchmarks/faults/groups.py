"""The trials, in groups that share a deployment, and their sizes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.faults import crashes, damage, generated, limits, neighbours, outages, scripted
from benchmarks.faults.clinical_record import Changes
from benchmarks.faults.clocks import wrong_clock
from benchmarks.faults.isolation import strangers_key
from benchmarks.faults.kills import Load, under_kills
from benchmarks.faults.record_system import record_system_away
from benchmarks.faults.seclusion import no_connection
from benchmarks.faults.soak import soak
from benchmarks.faults.traffic import Finding
from benchmarks.speed.measures import one_f_s
from testkit.deployments import Deployment, default_on, production_on
from testkit.fhir_server import FhirServer
from testkit.servers import Postgres, Redis, Seaweed

DATABASES = {"default": "sqlite", "production": "postgresql"}


@dataclass(frozen=True)
class Run:
    """One group's run on one deployment. A `small` one only shows that the trials work."""

    group: str
    on: str
    folder: Path
    small: bool
    sequences: int

    def size(self, full: int, small: int) -> int:
        return small if self.small else full

    @contextmanager
    def deployed(self) -> Iterator[Deployment]:
        if self.on == "default":
            with default_on(self.folder) as deployment:
                yield deployment
            return
        with (
            Postgres(self.folder) as postgres,
            Redis(self.folder) as redis,
            Seaweed(self.folder) as s3,
            production_on(self.folder, postgres, redis, s3, groups=2) as deployment,
        ):
            yield deployment


def _kills(run: Run) -> Iterator[Finding]:
    with run.deployed() as deployment:
        loads: list[Load] = [crashes.Jobs(deployment, each_burst=run.size(10, 2)), Changes(deployment)]
        yield from under_kills(deployment, loads, kills=run.size(50, 6))


def _outages(run: Run) -> Iterator[Finding]:
    with run.deployed() as deployment:
        yield crashes.poison_job(deployment, others=run.size(10, 2))
        with FhirServer() as fhir:
            yield record_system_away(deployment, fhir, visits=run.size(12, 6), turns=run.size(8, 4))
        for part in deployment.servers:
            yield outages.server_away(deployment, part)
    if run.on == "default":
        yield outages.disk_full(run.folder / "full")


def _sequences(run: Run) -> Iterator[Finding]:
    yield scripted.random_sequences(DATABASES[run.on], count=run.size(run.sequences, 2))


def _graders(run: Run) -> Iterator[Finding]:
    yield scripted.eight_graders(DATABASES[run.on], visits=run.size(500, 24))


def _clocks(run: Run) -> Iterator[Finding]:
    with Postgres(run.folder) as postgres, Redis(run.folder) as redis:
        for days in (1, -1):
            yield wrong_clock(run.folder / str(days), postgres, redis, days=days, jobs=run.size(40, 4))


def _input(run: Run) -> Iterator[Finding]:
    with run.deployed() as deployment:
        yield strangers_key(deployment.api, "clinic")
        yield strangers_key(deployment.api, "site")
        yield damage.damaged_uploads(deployment, count=run.size(1000, 20))
        yield generated.generated_requests(deployment, run.folder, examples=run.size(30, 1))


def _waits(run: Run) -> Iterator[Finding]:
    with run.deployed() as deployment:
        yield limits.past_the_limits(deployment)
        yield neighbours.hanging_systems(deployment, jobs=run.size(10, 3), f_s=one_f_s())
        yield neighbours.abandoned_downloads(deployment, count=100, side=run.size(3500, 600), f_s=one_f_s())
        yield neighbours.greedy_requests(deployment, side=run.size(8000, 600))
    if run.on == "default":
        with default_on(run.folder / "rate", workers=0, max_requests_per_s=10) as deployment:
            yield limits.past_the_rate(deployment)


def _seclusion(run: Run) -> Iterator[Finding]:
    yield no_connection(run.folder)


def _soak(run: Run) -> Iterator[Finding]:
    with run.deployed() as deployment:
        yield soak(deployment, jobs=run.size(2000, 40))


@dataclass(frozen=True)
class Group:
    trials: Callable[[Run], Iterator[Finding]]
    on: tuple[str, ...] = tuple(DATABASES)
    is_timed: bool = False
    """It needs the machine to itself."""


# In the table's order, which also starts the longest first.
GROUPS = {
    "kills": Group(_kills),
    "sequences": Group(_sequences),
    "soak": Group(_soak),
    "input": Group(_input),
    "outages": Group(_outages),
    "graders": Group(_graders),
    "clocks": Group(_clocks, on=("production",)),
    "seclusion": Group(_seclusion, on=("default",)),
    "waits": Group(_waits, is_timed=True),
}
