"""Reviews, corrections and erasures that are made while processes are killed."""

import random
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import httpx

from benchmarks.faults.traffic import Finding, Json, await_end, photograph
from testkit.deployments import Deployment
from testkit.programs import wait_until

_WAIT = {"Prefer": "wait=60"}


@dataclass(frozen=True)
class _Change:
    """A request about a visit of two photographs, and the `_state` that it must lead to."""

    send: Callable[[httpx.Client, Json], httpx.Response]
    state: tuple[object, ...]


_UNTOUCHED = ("first", 2, "unreviewed", ("first", "first"), ("first",))
_CHANGES = (
    _Change(
        lambda client, exam: client.post(f"/v1/exams/{exam['id']}/reviews", json={"outcome": "refer"}),
        ("first", 2, "reviewed", ("first", "first"), ("first",)),
    ),
    _Change(
        lambda client, exam: client.patch(f"/v1/exams/{exam['id']}", json={"patient": f"{exam['tag']} second"}),
        ("second", 2, "unreviewed", ("second", "second"), ("second",)),
    ),
    _Change(
        lambda client, exam: client.patch(f"/v1/jobs/{exam['jobs'][1]}", json={"patient": f"{exam['tag']} second"}),
        ("first", 1, "unreviewed", ("first", "second"), ("first", "second")),
    ),
    _Change(
        lambda client, exam: client.delete(f"/v1/patients/{exam['patient_id']}"),
        (None, 0, None, ("erased", "erased"), ()),
    ),
)


class Changes:
    """A `Load` of one change of each kind. None is sent twice, so one that is cut off must be whole or not begun."""

    def __init__(self, deployment: Deployment, *, seed: int = 0) -> None:
        self._client = deployment.api.client(f"record-{secrets.token_hex(4)}")
        self._chance = random.Random(seed)
        self._tried: list[tuple[Json, _Change, bool]] = []

    def burst(self, number: int) -> list[Callable[[], None]]:
        visits = [(_visit(self._client), change) for change in self._chance.sample(_CHANGES, len(_CHANGES))]
        for exam, _ in visits:
            await_end(self._client, exam["id"], "exams")
        return [partial(self._try, *each) for each in visits]

    def finding(self) -> Finding:
        found = [(_state(self._client, exam), change, acknowledged) for exam, change, acknowledged in self._tried]
        held = [state == change.state for state, change, acknowledged in found if acknowledged]
        half_done = sum(state not in (change.state, _UNTOUCHED) for state, change, _ in found)
        return Finding(
            f"{len(found)} reviews, corrections and erasures under those kills",
            f"{sum(held)} of {len(held)} acknowledged hold; {len(found) - len(held)} cut off; {half_done} half done",
            all(held) and bool(held) and not half_done,
        )

    def _try(self, exam: Json, change: _Change) -> None:
        self._tried.append((exam, change, _acknowledged(self._client, exam, change)))


def _patiently(request: Callable[[], httpx.Response]) -> Json:
    def attempt() -> Json | None:
        with suppress(httpx.TransportError):
            return None if (response := request()).status_code == 503 else dict(response.raise_for_status().json())
        return None

    return wait_until(attempt, 300)


def _visit(client: httpx.Client) -> Json:
    tag = secrets.token_hex(8)
    files, fields = [("images", photograph(160))] * 2, {"analyses": "quality", "patient": f"{tag} first"}
    exam = _patiently(lambda: client.post("/v1/exams", files=files, data=fields, headers={"Idempotency-Key": tag}))
    return exam | {"tag": tag}


def _acknowledged(client: httpx.Client, exam: Json, change: _Change) -> bool:
    with suppress(httpx.TransportError):
        response = change.send(client, exam)
        return response.status_code != 503 and response.raise_for_status().is_success
    return False


def _state(client: httpx.Client, exam: Json) -> tuple[object, ...]:
    """The exam's patient, size and review, each photograph's patient, and the patients who are known."""
    known = client.post("/v1/patients/search", json={"patient": exam["tag"]}).json()["data"]
    names = {each["id"]: each["patient"].split()[1] for each in known}
    now = client.get(f"/v1/exams/{exam['id']}", headers=_WAIT).json()
    signed = client.post("/v1/exams/search", json={"patient": exam["tag"], "reviewed": True}).json()["data"]
    review = {(True, True): "reviewed", (False, False): "unreviewed"}.get((bool(now.get("review")), bool(signed)))

    def patient_of(job_id: str) -> str | None:
        job, original = client.get(f"/v1/jobs/{job_id}"), client.get(f"/v1/jobs/{job_id}/artifacts/original")
        if job.status_code == 404:
            return "erased"
        return names.get(job.json()["patient_id"]) if original.content == photograph(160) else None

    size = len(now["result"]["photographs"]) if now.get("result") else 0
    jobs = tuple(map(patient_of, exam["jobs"]))
    return names.get(now.get("patient_id")), size, review if "id" in now else None, jobs, tuple(names.values())
