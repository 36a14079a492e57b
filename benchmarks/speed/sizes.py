"""How jobs and artifacts grow with the photograph."""

from collections.abc import Iterator
from functools import partial

import httpx

from benchmarks.speed import calls
from benchmarks.speed.measures import Row, median_f
from benchmarks.speed.photographs import jpegs

_MEGAPIXELS = (0.3, 12, 48)
_ARTIFACTS = ("overlay.jpg", "vessels.png", "band-550.png", "cube-rgb.png", "cube.npy")


def by_size(client: httpx.Client) -> Iterator[Row]:
    for megapixels in _MEGAPIXELS:
        yield from (row.under(f"{megapixels} MP") for row in _at_size(client, megapixels))


def _at_size(client: httpx.Client, megapixels: float) -> Iterator[Row]:
    yield Row("Verdict", median_f(partial(calls.analysed, client, analyses="quality"), jpegs(3, megapixels)), "F")
    jobs: list[calls.Job] = []
    took = median_f(lambda image: jobs.append(calls.analysed(client, image)), jpegs(3, megapixels))
    yield Row("All analyses", took, "F")
    for name in _ARTIFACTS:
        took = median_f(partial(calls.download, client, name=name), jobs[: 1 if name == "cube.npy" else 3])
        yield Row(f"`{name}`", took, "F")
