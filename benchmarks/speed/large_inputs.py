"""A retina with thousands of lesions, and a patient with fifty visits."""

from collections.abc import Iterator
from functools import partial

import httpx

from benchmarks.speed import calls
from benchmarks.speed.console import screen_f
from benchmarks.speed.measures import Row, median_f, require, timed_f
from benchmarks.speed.photographs import jpegs, with_spots

_SPOTS, _FEWEST_FOUND = 6000, 1000
_VISITS = 50


def many_lesions(client: httpx.Client) -> Iterator[Row]:
    jobs: list[calls.Job] = []
    took = median_f(lambda image: jobs.append(calls.analysed(client, image)), [with_spots(_SPOTS)] * 3)
    count = sum(section["count"] for section in jobs[0]["result"].values() if section and "lesions" in section)
    require(count >= _FEWEST_FOUND, f"only {count} of {_SPOTS} painted spots were found")
    yield Row(f"A retina in which {count:,} painted lesions are found: all analyses", took, "F")
    yield Row("Its overlay", median_f(partial(calls.download, client, name="overlay.jpg"), jobs), "F")
    yield Row("Its comparison with a copy", timed_f(partial(calls.compared, client), jobs[:2]), "F")
    yield Row("Its page in the console", screen_f(client, f"jobs/{jobs[0]['id']}"), "F")


def many_visits(client: httpx.Client) -> Iterator[Row]:
    """Each of one small photograph, which is compared with the last."""
    (image,) = jpegs(1, 0.3)
    exams: list[calls.Job] = []

    def visit(number: int) -> None:
        fields = {"patient": "P-1", "taken_at": f"{1970 + number}-01-01T00:00:00Z"}
        exams.append(calls.examined(client, [image], **fields))

    took = [timed_f(visit, number) for number in range(_VISITS)]
    require(len({(exam["id"], exam["patient_id"]) for exam in exams}) == _VISITS, "the visits were merged")
    require(len({exam["patient_id"] for exam in exams}) == 1, "the visits are of several patients")
    yield Row("A patient's third visit, one 0.3 MP photograph", took[2], "F")
    yield Row("Their fiftieth", took[-1], "F")
    patient = f"patients/{exams[-1]['patient_id']}"
    yield Row(
        "Their fifty visits", median_f(lambda path: client.get(path).raise_for_status(), [f"/v1/{patient}"] * 3), "F"
    )
    yield Row("Their page in the console", screen_f(client, patient), "F")
    yield Row("Erasing them", timed_f(lambda path: client.delete(path).raise_for_status(), f"/v1/{patient}"), "F")
