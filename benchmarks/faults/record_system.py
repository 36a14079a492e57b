"""Reports signed and amended while the record system comes and goes and workers are killed."""

import random
import secrets
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

import httpx
import psutil

from benchmarks.faults.kills import kill_role, restart
from benchmarks.faults.traffic import Finding, await_end, photograph
from testkit.deployments import Deployment
from testkit.fhir_server import FhirServer
from testkit.listener import listening
from testkit.programs import wait_until

_WITHDRAWN = "entered-in-error"
_Reply = tuple[int, bytes, dict[str, str]]


@dataclass
class _Visit:
    address: str
    patient: str
    outcome: str = ""
    editions: int = 0


def record_system_away(deployment: Deployment, fhir: FhirServer, *, visits: int, turns: int, seed: int = 0) -> Finding:
    """In each turn half the visits are signed, some under another patient than before, and then workers are killed."""
    chance, clinic = random.Random(seed), f"filing-{secrets.token_hex(4)}"
    system = f"urn:test:{clinic}"

    def pass_on(request: Any) -> _Reply:
        answer = httpx.post(fhir.url, content=request.body, timeout=60, trust_env=False, verify=False)
        return answer.status_code, answer.content, {}

    def refuse(_: Any) -> _Reply:
        return 503, b"", {}

    def lose_the_answer(request: Any) -> _Reply:
        pass_on(request)
        return 502, b"", {}

    with listening() as gate:
        client = deployment.api.client(clinic, record_url=gate.url, identifier_system=system)
        seen = [_Visit(visit(client, f"P-{number}"), f"P-{number}") for number in range(visits)]
        # Some reports are on file before the trouble begins, so that there are some to withdraw.
        gate.answer = pass_on
        for each in seen[::2]:
            _sign_anew(client, each, chance)
        await_deliveries(client)
        for turn, answer in enumerate(islice(cycle([pass_on, refuse, lose_the_answer, pass_on]), turns)):
            gate.answer, requests_before = answer, len(gate.requests)
            for each in chance.sample(seen, visits // 2):
                _sign_anew(client, each, chance)
            _await_request(gate, requests_before)
            for workers in deployment.workers:
                if turn % 3 == 2:
                    restart(workers)
                else:
                    kill_role(workers, "transfer", psutil.Process.children)
        gate.answer = pass_on
        # Setting the address again sends what waits at once.
        deployment.api.run("clinics", "record", clinic, gate.url).check_returncode()
        await_deliveries(client)
    expected = {(v.patient, "amended" if v.editions > 1 else "final", v.outcome.upper()) for v in seen if v.editions}
    reports = on_file(fhir, system)
    standing = [each for each in reports if each[1] != _WITHDRAWN]
    right = len(expected.intersection(standing))
    return Finding(
        f"The record system away and workers killed {turns} times, during {turns * (visits // 2)} signatures",
        f"{right} of {len(expected)} visits have their latest report under the right patient; "
        f"{len(standing) - right} other reports stand; {len(reports) - len(standing)} withdrawn",
        standing == sorted(expected) and {status for _, status, _ in reports} >= {"amended", _WITHDRAWN},
    )


def _sign_anew(client: httpx.Client, seen: _Visit, chance: random.Random) -> None:
    if seen.editions and chance.random() < 0.3:
        seen.patient, seen.editions = f"{seen.patient}.1", 0
        client.patch(seen.address, json={"patient": seen.patient}).raise_for_status()
    seen.outcome = chance.choice(["urgent", "refer", "ungradable"])
    seen.editions += 1
    sign(client, seen.address, seen.outcome)


def _await_request(gate: Any, before: int) -> None:
    wait_until(lambda: len(gate.requests) > before)


def visit(client: httpx.Client, patient: str, **fields: str) -> str:
    """The address of a new visit that is ready to be signed."""
    data = {"analyses": "quality", "patient": patient, **fields}
    exam = client.post("/v1/exams", files={"images": photograph(160)}, data=data).raise_for_status().json()
    await_end(client, exam["id"], "exams")
    return f"/v1/exams/{exam['id']}"


def sign(client: httpx.Client, exam: str, outcome: str, note: str = "Looked again", **fields: Any) -> None:
    review = {"outcome": outcome, "note": note, "version": client.get(exam).json()["version"], **fields}
    client.post(f"{exam}/reviews", json=review).raise_for_status()


def await_deliveries(client: httpx.Client) -> None:
    def listed(status: str) -> Any:
        return client.get("/v1/deliveries", params={"status": status}).json()["data"]

    wait_until(lambda: not listed("queued") and not listed("running"), 600)
    if failed := listed("failed"):
        raise RuntimeError(f"Deliveries failed: {failed}")


def on_file(fhir: FhirServer, system: str) -> list[tuple[str, str, str]]:
    """The patient, status and outcome of each report on a patient of this identifier system."""
    patients = {
        f"Patient/{each['id']}": named["value"]
        for each in fhir.search("Patient")
        for named in each["identifier"]
        if named.get("system") == system
    }
    return sorted(
        (
            patients[subject],
            each["status"],
            each.get("conclusionCode", [{"coding": [{"code": ""}]}])[0]["coding"][0]["code"],
        )
        for each in fhir.search("DiagnosticReport")
        if (subject := each["subject"]["reference"]) in patients
    )
