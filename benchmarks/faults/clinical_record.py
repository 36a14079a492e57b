"""Processes killed with SIGKILL while reviews are signed, and records corrected and erased."""

import random
import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, islice

import httpx

from benchmarks.faults.crashes import victims_in
from benchmarks.faults.traffic import Finding, Json, photograph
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


def changes_under_kills(deployment: Deployment, *, kills: int, each_burst: int = 8, seed: int = 0) -> Finding:
    """No request is sent twice, so one that a kill cuts off must be found either wholly done or not begun."""
    chance, client = random.Random(seed), deployment.api.client(f"record-{secrets.token_hex(4)}")
    victims = victims_in(deployment, chance)
    order = list(islice(cycle(victims), kills))
    chance.shuffle(order)
    tried: list[tuple[Json, _Change, bool]] = []
    with ThreadPoolExecutor(2) as senders:
        for victim in order:
            burst = [(_visit(client), change) for change in islice(cycle(_CHANGES), each_burst)]
            chance.shuffle(burst)
            for exam, _ in burst:
                _ended(client, exam["id"])
            sent = [senders.submit(_acknowledged, client, *each) for each in burst]
            chance.choice(sent[: each_burst // 2]).result()
            time.sleep(chance.uniform(0, 0.02))
            victims[victim]()
            tried += [(*each, future.result()) for each, future in zip(burst, sent, strict=True)]
            _ended(client, _visit(client)["id"])
    deployment.wait_until_ready()
    found = [(_state(client, exam), change, acknowledged) for exam, change, acknowledged in tried]
    held = [state == change.state for state, change, acknowledged in found if acknowledged]
    half_done = sum(state not in (change.state, _UNTOUCHED) for state, change, _ in found)
    return Finding(
        f"{len(tried)} reviews, corrections and erasures, {kills} kills, {deployment.name}",
        f"{sum(held)} of {len(held)} acknowledged hold; {len(tried) - len(held)} cut off; {half_done} half done",
        all(held) and bool(held) and not half_done,
    )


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


def _ended(client: httpx.Client, exam_id: str) -> None:
    wait_until(lambda: _patiently(lambda: client.get(f"/v1/exams/{exam_id}", headers=_WAIT))["ended_at"], 900)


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
