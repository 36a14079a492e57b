"""Searches and the graders' queue, with a programme's worth of exams stored."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import httpx
import sqlalchemy as sa

from benchmarks.speed import calls
from benchmarks.speed.measures import Row, median_f, require
from store.patients import fold
from store.store import Store
from store.tables import patients, records, worklist
from tests.kit.programs import Service
from tests.kit.support import retina_jpeg

EXAMS = 200_000
_BATCH = 5_000
_START = datetime(2020, 1, 1, tzinfo=UTC)
_SHARES = {"urgent": 2, "refer": 12, "ungradable": 10, "none": 1, "routine": 75}
_QUEUE = {"reviewed": False, "order": "worst", "with_patients": True}
_Json = dict[str, Any]


def searches(exams: int) -> dict[str, tuple[str, _Json]]:
    """The usual ones, and those in which each filter leaves many records but all together leave few or none."""
    middle = exams // 2
    of_exams: dict[str, _Json] = {
        "the graders' queue": _QUEUE,
        "a page far into it": _QUEUE | {"starting_after": f"exam_{middle:024x}"},
        "the newest": {},
        "one patient": {"patient": f"p{middle // 2:07}"},
        "a prefix that all patients have": {"patient": "p", "order": "worst"},
        "a prefix that only the oldest have": {"patient": "p000"},
        "a reference": {"reference": f"visit {middle}"},
        "a level, a finding and a month": {
            "triage": "refer",
            "finding": "exudates",
            "taken_from": "2020-02-01",
            "taken_to": "2020-02-29",
        },
        "a level and a finding that never meet": {"triage": "routine", "finding": "exudates"},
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
    for what, (path, body) in searches(exams).items():
        taken = median_f(partial(_search, client, path), [body] * 21)
        require(bool(_search(client, path, body)) != what.endswith("never meet"), f"{what}: not the records expected")
        yield Row(what, taken, "F", 0.015, 0.005)


def _search(client: httpx.Client, path: str, body: _Json) -> list[_Json]:
    return list(client.post(path, json=body).raise_for_status().json()["data"])


def fill(store: Store, model: _Json, exams: int) -> None:
    """Copies of an exam, two for each patient, of which the last tenth are unreviewed. Their jobs have no results."""
    chance = random.Random(0)
    with store.read() as connection:
        exam, job = (
            connection.execute(records.select().filter_by(id=each)).one()._asdict()
            for each in (model["id"], model["jobs"][0])
        )
    for start in range(0, exams, _BATCH):
        with store.database.write() as connection:
            made = [_visit(n, exam, job, chance, reviewed=n < 0.9 * exams) for n in range(start, start + _BATCH)]
            for table in (patients, records, worklist):
                connection.execute(table.insert(), [row for rows in made for row in rows[table]])
    with store.read() as connection:
        if connection.dialect.name == "postgresql":
            # As autovacuum would have by now.
            connection.exec_driver_sql("VACUUM ANALYZE")


def _visit(n: int, exam: _Json, job: _Json, chance: random.Random, *, reviewed: bool) -> dict[sa.Table, list[_Json]]:
    exam_id, job_id, identifier = f"exam_{n:024x}", f"job_{n:024x}", f"P{n // 2:07}"
    moment, clinic = _START + timedelta(minutes=10 * n), exam["clinic"]
    filed = {"patient_id": f"patient_{n // 2:024x}", "taken_at": moment, "reference": f"visit {n}"}
    patient = {"id": filed["patient_id"], "identifier": identifier, "issuer": "", "folded": fold(identifier)}
    (triage,) = chance.choices(list(_SHARES), list(_SHARES.values()))
    verdict, status = chance.choices(
        [("accept", "succeeded"), ("retake", "succeeded"), ("accept", "failed")], [7, 2, 1]
    )[0]
    outcome = {"verdict": verdict, "status": status, "result": None}
    listed = {"exam_id": exam_id, "clinic": clinic, "triage": triage, "reviewed": reviewed, "patient": fold(identifier)}
    return {
        patients: [] if n % 2 else [patient | {"clinic": clinic, "created_at": moment}],
        records: [
            exam | filed | {"id": exam_id, "created_at": moment},
            job | filed | outcome | {"id": job_id, "created_at": moment, "parent_id": exam_id, "photograph_id": job_id},
        ],
        worklist: [filed | listed | {"finding": each} for each in ("", "exudates")[: 1 + (triage == "refer")]],
    }
