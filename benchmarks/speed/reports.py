"""How long a grader waits for a visit's report."""

import secrets
from collections.abc import Iterator
from functools import partial

import httpx

from benchmarks.speed import calls
from benchmarks.speed.measures import Row, median_f
from benchmarks.speed.photographs import jpegs, opened, saved


def reports(client: httpx.Client) -> Iterator[Row]:
    visits = [_signed(client, _visit(client)) for _ in range(3)]
    for name in ("report.pdf", "letter.pdf", "report.fhir.json", "report.hl7"):
        took = median_f(partial(calls.download, client, name=name), visits)
        yield Row(f"`{name}` of four photographs", took, "F", 0.1)


def _signed(client: httpx.Client, exam: calls.Job) -> calls.Job:
    client.post(f"/v1/exams/{exam['id']}/reviews", json={"outcome": "urgent"}).raise_for_status()
    return dict(client.get(f"/v1/exams/{exam['id']}").raise_for_status().json())


def _visit(client: httpx.Client) -> calls.Job:
    """Two photographs and their mirror images, so that both eyes are there."""
    images = jpegs(2)
    images += [saved(opened(image)[:, ::-1]) for image in images]
    return calls.examined(client, images, patient=secrets.token_hex(4))
