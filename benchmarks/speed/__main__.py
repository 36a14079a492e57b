"""Prints the tables in docs/performance.md: `python -m benchmarks.speed [PART...]`, on an idle Linux machine.

Each figure also goes to standard error as it is measured, in F and beside the project's target for it.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import httpx

from benchmarks.speed import calls, console, footprint, interfaces, large_inputs, latency, reports, sizes, tables
from benchmarks.speed.measures import Row, one_f_s
from benchmarks.speed.photographs import jpegs
from benchmarks.speed.search import searching
from benchmarks.speed.spectral import against_scikit_fuzzy, model_training
from testkit.deployments import Deployment, production_on
from testkit.programs import Service
from testkit.servers import Postgres, Redis, Seaweed


@contextmanager
def _warmed(service: Service) -> Iterator[httpx.Client]:
    with service.client("benchmark") as client:
        for job in [calls.post(client, image) for image in jpegs(4)]:
            calls.download(client, calls.ended(client, job), "overlay.jpg")
        yield client


def _of_either(deployment: Deployment, client: httpx.Client) -> Iterator[Row]:
    yield from latency.alone(client)
    yield from latency.under_load(client, deployment.api.client("other"))
    yield from reports.reports(client)
    yield from footprint.memory(deployment, client)


def default(folder: Path) -> Iterator[Row]:
    service, began = Service(folder, workers=None), time.perf_counter()
    with service:
        ready = Row("Start to ready", time.perf_counter() - began, "s", 5, 2)
        with _warmed(service) as client:
            yield from _of_either(Deployment("default", service, [service]), client)
            alone = [*latency.paper_methods(client), footprint.stored_size(service, client)]
            yield from (footprint.polling(service, client), *alone, *footprint.installed_size(), ready)


def production(folder: Path) -> Iterator[Row]:
    with (
        Postgres(folder) as postgres,
        Redis(folder) as redis,
        Seaweed(folder) as s3,
        production_on(folder, postgres, redis, s3, groups=2, hazardous=False) as deployment,
        _warmed(deployment.api) as client,
    ):
        yield from _of_either(deployment, client)
        yield replace(footprint.polling(deployment.api, client), must=500)


def features(folder: Path) -> Iterator[Row]:
    # An installed copy has its bytecode, so the command line must not be timed compiling it.
    with (
        Service(folder, workers=None, environment={"PYTHONDONTWRITEBYTECODE": ""}) as service,
        _warmed(service) as client,
    ):
        yield from sizes.by_size(client)
        yield from interfaces.by_interface(service, client)
        yield from large_inputs.many_lesions(client)
        yield from large_inputs.many_visits(client)


def grading(folder: Path) -> Iterator[Row]:
    with Service(folder, workers=None) as service, service.client("benchmark") as client:
        yield console.signing_to_next_visit(client)


def search(folder: Path) -> Iterator[Row]:
    with Postgres(folder) as postgres:
        databases: dict[str, Any] = {"SQLite": {}, "PostgreSQL": {"database_url": postgres.create_database("search")}}
        for name, settings in databases.items():
            with Service(folder / name, **settings) as service, service.client("benchmark") as client:
                yield from (row.under(name) for row in searching(service, client))


def spectral(folder: Path) -> Iterator[Row]:
    yield from (*against_scikit_fuzzy(), model_training())


def _measured(name: str, part: Callable[[Path], Iterable[Row]]) -> list[Row]:
    rows, began = [], time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        for row in part(Path(scratch)):
            rows.append(row)
            print(f"{name} {time.perf_counter() - began:3.0f} s: {row.beside_target()}", file=sys.stderr, flush=True)
    return rows


def main(names: list[str]) -> None:
    parts = {part.__name__: part for part in (default, production, features, grading, search, spectral)}
    print(f"F was {one_f_s():.2f} s.", end="\n\n", flush=True)
    deployments: list[Row] = []
    try:
        for name in names or parts:
            rows = _measured(name, parts[name])
            if name in ("default", "production"):
                deployments += [row.under(name) for row in rows]
            else:
                print(tables.of(rows), end="\n\n", flush=True)
    finally:
        if deployments:
            print(tables.of(deployments), tables.beside_peers(deployments), sep="\n\n")


if __name__ == "__main__":
    main(sys.argv[1:])
