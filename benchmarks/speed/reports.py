"""How long a grader waits for a visit's report."""

from functools import partial

import httpx

from benchmarks.speed import calls
from benchmarks.speed.measures import Row, median_f
from benchmarks.speed.photographs import jpegs, opened, saved


def report(client: httpx.Client) -> Row:
    took = median_f(partial(calls.download, client, name="report.pdf"), [_visit(client) for _ in range(3)])
    return Row("`report.pdf` of four photographs", took, "F", 0.1, 0.03)


def _visit(client: httpx.Client) -> calls.Job:
    """Two photographs and their mirror images, so that both eyes are there."""
    images = jpegs(2)
    images += [saved(opened(image)[:, ::-1]) for image in images]
    return calls.examined(client, images)
