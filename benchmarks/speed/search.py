"""Searches and the graders' queue, with a programme's worth of exams stored."""

import os
import random
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

import httpx
import sqlalchemy as sa

from benchmarks.speed import calls
from benchmarks.speed.copies import insert_copies, settle
from benchmarks.speed.measures import Row, median_f, require
from core.pipeline.triage import OUTCOMES
from store.patients import fold
from store.sites import add_site
from store.store import Store
from store.tables import patients, records, worklist
from store.worklist import findings_text, place_in_queue
from testkit.programs import Service
from testkit.support import retina_jpeg

EXAMS = 200_000
_SITES = 50
_START = datetime(2020, 1, 1, tzinfo=UTC)
_SHARES = {"urgent": 2, "refer": 12, "borderline": 5, "ungradable": 5, "none": 1, "routine": 75}
_QUEUE = {"reviewed": False, "order": "worst", "with_patients": True}
_Json = dict[str, Any]


def searches(exams: int) -> dict[str, tuple[str, _Json]]:
    """The usual ones, and those in which each filter leaves many records but all together leave few or none."""
    middle = exams // 2
    of_exams: dict[str, _Json] = {
        "the graders' queue": _QUEUE,
        "a page far into it": _QUEUE | {"starting_after": f"exam_{middle:024x}"},
        "one site's urgent visits": _QUEUE | {"site": "site-7", "level": ["urgent", "refer"]},
        "the newest": {},
        "the latest signed": {"order": "signed"},
        "one patient": {"patient": f"p{middle // 2:07}"},
        "a prefix that all patients have": {"patient": "p", "order": "worst"},
        "a prefix that only the oldest have": {"patient": "p000"},
        "a reference": {"reference": f"visit {middle}"},
        "a level, a finding and a month": {
            "triage": "refer",
            "finding": "macular_exudates",
            "taken_from": "2020-01-01",
            "taken_to": "2020-01-31",
        },
        "a level and a finding that never meet": {"triage": "routine", "finding": "macular_exudates"},
    }
    of_jobs: dict[str, _Json] = {
        "a verdict and an exam": {"verdict": "accept", "exam_id": f"exam_{1:024x}"},
        "a verdict and a reference": {"verdict": "accept", "reference": "visit 1"},
        "a verdict and a status that never meet": {"verdict": "retake", "status": "failed"},
    }
    return {
        **{f"Exams: {what}": ("/v1/exams/search", body) for what, body in of_exams.items()},
        **{f"Jobs: {what}": ("/v1/jobs/search", body) for what, body in of_jobs.items()},
        "Patients: a prefix that all have": ("/v1/patients/search", {"patient": "p"}),
    }


def searching(service: Service, client: httpx.Client, exams: int = EXAMS) -> Iterator[Row]:
    model = calls.examined(client, [retina_jpeg()] * 4)
    store = Store(service.settings)
    fill(store, model, exams)
    store.database.close()
    os.sync()
    took = {}
    for what, (path, body) in searches(exams).items():
        took[what] = median_f(partial(_search, client, path), [body] * 11)
        require(bool(_search(client, path, body)) != what.endswith("never meet"), f"{what}: not the records expected")
        print(f"{what}: {took[what]:.4f} F", file=sys.stderr)
    yield Row(f"The slowest of {len(took)} searches, with {exams:,} exams in 50 sites", max(took.values()), "F", 0.015)
    yield Row("The next visit to read", median_f(_take_next, [client] * 21), "F", 0.015)
    yield Row("A year's statistics", median_f(_count_a_year, [client] * 5), "F", 0.2)


def _search(client: httpx.Client, path: str, body: _Json) -> list[_Json]:
    return list(client.post(path, json=body).raise_for_status().json()["data"])


def _take_next(client: httpx.Client) -> None:
    require(client.post("/v1/exams/next").raise_for_status().status_code == 200, "no visit was waiting")


def _count_a_year(client: httpx.Client) -> None:
    year = {"since": f"{_START.year}-01-01", "until": f"{_START.year}-12-31"}
    counted = client.get("/v1/statistics", params=year).raise_for_status().json()
    require(len(counted["sites"]) >= _SITES and counted["total"]["signed"], "the statistics left visits out")


def fill(store: Store, model: _Json, exams: int) -> None:
    """Copies of an exam, two for each patient, of which the last tenth are unreviewed. Their jobs have no results."""
    chance, exam, job = random.Random(0), records.c.id == model["id"], records.c.id == model["jobs"][0]
    visits = [_visit(n, chance, reviewed=n < 0.9 * exams) for n in range(exams)]
    with store.database.write() as connection:
        clinic = connection.execute(sa.select(records.c.clinic).where(exam)).scalar_one()
        for number in range(_SITES):
            add_site(connection, clinic, f"site-{number}")
        connection.execute(patients.insert().values(clinic=clinic), [each.patient for each in visits[::2]])
        insert_copies(connection, records, exam, [each.exam for each in visits])
        insert_copies(connection, records, job, [each.job for each in visits])
        insert_copies(connection, worklist, worklist.c.exam_id == model["id"], [each.listing for each in visits])
    with store.read() as connection:
        settle(connection)


class _Visit(NamedTuple):
    """The columns in which its rows differ from the model's."""

    patient: _Json
    exam: _Json
    job: _Json
    listing: _Json


def _visit(n: int, chance: random.Random, *, reviewed: bool) -> _Visit:
    exam_id, job_id, identifier = f"exam_{n:024x}", f"job_{n:024x}", f"P{n // 2:07}"
    moment = _START + timedelta(minutes=10 * n)
    filed = {"patient_id": f"patient_{n // 2:024x}", "reference": f"visit {n}", "site": f"site-{n % _SITES}"}
    dated = {"taken_at": moment, "created_at": moment}
    patient = {"id": filed["patient_id"], "identifier": identifier, "issuer": "", "folded": fold(identifier)}
    (triage,) = chance.choices(list(_SHARES), list(_SHARES.values()))
    verdict, status = chance.choices(
        [("accept", "succeeded"), ("retake", "succeeded"), ("accept", "failed")], [7, 2, 1]
    )[0]
    run = {"id": job_id, "parent_id": exam_id, "photograph_id": job_id, "verdict": verdict, "status": status}
    level = triage if triage in OUTCOMES or not reviewed else "routine"
    place = place_in_queue(level, chance.random())
    listed = {"exam_id": exam_id, "triage": triage, "level": level, "place": place, "true_place": place}
    listed |= {"names": fold(identifier), "findings": findings_text(["macular_exudates"] * (triage == "refer"))}
    listed |= {"stage": "first_reading", "outcome": None, "signed_at": None}
    if reviewed:
        listed |= {"stage": "signed", "outcome": level, "signed_at": moment + timedelta(days=1)}
    return _Visit(
        patient | {"created_at": moment},
        filed | dated | {"id": exam_id},
        filed | dated | run | {"result": None},
        filed | dated | listed,
    )
