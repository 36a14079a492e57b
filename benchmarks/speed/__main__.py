"""Prints the tables in docs/performance.md: `python -m benchmarks.speed [PART...]`, on an idle Linux machine.

Each figure also goes to standard error as it is measured. The exit status is 1 if a must is missed or a part fails.
"""

import argparse
import compileall
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import httpx

from benchmarks.speed import (
    calls,
    console,
    footprint,
    interfaces,
    large_inputs,
    latency,
    polls,
    sizes,
    spectral,
    tables,
)
from benchmarks.speed.measures import Row
from benchmarks.speed.photographs import jpegs
from benchmarks.speed.reports import reports
from benchmarks.speed.search import searching
from testkit.deployments import Deployment, production_on
from testkit.programs import Service
from testkit.servers import Postgres, Redis, Seaweed

Part = Callable[[Deployment, httpx.Client], Iterable[Row]]


def _features(deployment: Deployment, client: httpx.Client) -> Iterator[Row]:
    yield from latency.paper_methods(client)
    yield from sizes.by_size(client)
    yield from interfaces.by_interface(deployment.api, client)
    yield from large_inputs.many_lesions(client)
    yield from large_inputs.many_visits(client)


_IN_BOTH: dict[str, Part] = {
    "waits": lambda _, client: latency.alone(client),
    "throughput": lambda _, client: latency.sustained(client),
    "backlog": latency.behind_backlogs,
    "grading": lambda _, client: [console.signing_to_next_visit(client)],
    "reports": lambda _, client: reports(client),
    "memory": footprint.memory,
    "polls": lambda deployment, client: [polls.polling(deployment, client)],
    "search": lambda deployment, client: searching(deployment.api, client),
}
_IN_DEFAULT: dict[str, Part] = {
    "validate": lambda deployment, _: [interfaces.validation(deployment.api)],
    "size": lambda deployment, client: footprint.on_disk(deployment.api, client),
    "start": lambda *_: [footprint.start_to_ready()],
    "features": _features,
}
_ON_REQUEST: dict[str, Part] = {"spectral": lambda *_: [*spectral.against_scikit_fuzzy(), spectral.model_training()]}
# These leave the database large, so they go after the others.
_LAST = ("polls", "search")


@contextmanager
def _default(folder: Path) -> Iterator[Deployment]:
    with Service(folder, workers=None) as service:
        yield Deployment("default", service, [service])


@contextmanager
def _production(folder: Path) -> Iterator[Deployment]:
    with (
        Postgres(folder) as postgres,
        Redis(folder) as redis,
        Seaweed(folder) as s3,
        production_on(folder, postgres, redis, s3, groups=2, hazardous=False) as deployment,
    ):
        yield deployment


_DEPLOYMENTS = {
    "default": (_default, _IN_BOTH | _IN_DEFAULT | _ON_REQUEST),
    "production": (_production, _IN_BOTH),
}


def _measured(deployment: Deployment, parts: dict[str, Part], failed: list[str]) -> Iterator[Row]:
    """Each part has a clinic of its own. One that fails is added to `failed`, and the others go on."""
    with deployment.api.client("warming") as client:
        for job in [calls.post(client, image) for image in jpegs(4)]:
            calls.download(client, calls.ended(client, job), "overlay.jpg")
    for name in sorted(parts, key=_LAST.__contains__):
        began = time.perf_counter()
        try:
            with deployment.api.client(name) as client:
                for row in parts[name](deployment, client):
                    yield (row := replace(row, deployment=deployment.name))
                    _say(f"{row.what} {row.column}".strip() + f": {row.beside_must()}")
        except Exception:
            traceback.print_exc()
            failed.append(f"{name} in {deployment.name}")
        _say(f"-- {name} in {deployment.name} took {time.perf_counter() - began:.0f} s")


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def main() -> None:
    usual = [*_IN_BOTH, *_IN_DEFAULT]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=usual, help=f"{' '.join(usual)}; and only if named, spectral")
    parser.add_argument("--only", choices=_DEPLOYMENTS, help="one of the deployments")
    asked = parser.parse_args()
    if unknown := set(asked.parts) - {*usual, *_ON_REQUEST}:
        parser.error(f"there is no part {', '.join(unknown)}")
    # An installed copy has its bytecode, so nothing must be timed compiling it.
    for package in ("core", "store", "clinical", "worker", "service"):
        compileall.compile_dir(footprint.ROOT / package, quiet=1)
    rows, failed = list[Row](), list[str]()
    try:
        for name in [asked.only] if asked.only else _DEPLOYMENTS:
            start, offered = _DEPLOYMENTS[name]
            if parts := {each: part for each, part in offered.items() if each in asked.parts}:
                with tempfile.TemporaryDirectory() as folder, start(Path(folder)) as deployment:
                    rows += _measured(deployment, parts, failed)
    finally:
        print(tables.page(rows))
    if failed := failed + [f"{row.what} in {row.deployment}" for row in rows if row.misses]:
        sys.exit("Failed or missed: " + "; ".join(failed))


if __name__ == "__main__":
    main()
