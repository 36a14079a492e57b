"""Reports filed by the running service, in Medplum's FHIR server and in an HL7 receiver."""

import base64
import random
from contextlib import suppress

import httpx
import psutil
import pytest

from testkit.deployments import default_on, role_process
from testkit.fhir_server import FhirServer
from testkit.listener import listening, reply
from testkit.made_retinas import jpeg
from testkit.made_visits import pages_of
from testkit.mllp_receiver import parsed, receiving, self_signed, summary_of
from testkit.programme import NOISE
from testkit.programs import wait_until
from testkit.support import finished

PROLIFERATIVE = {"left": {"retinopathy_grade": 4}}


@pytest.fixture(scope="module")
def fhir():
    with FhirServer() as server:
        yield server


def visit(client, patient, **fields):
    data = {"analyses": "quality", "patient": patient, **fields}
    return f"/v1/exams/{finished(client, client.post('/v1/exams', files={'images': jpeg(NOISE)}, data=data))['id']}"


def sign(client, exam, outcome, note="Looked again", **fields):
    review = {"outcome": outcome, "note": note, "version": client.get(exam).json()["version"], **fields}
    client.post(f"{exam}/reviews", json=review).raise_for_status()


def await_deliveries(client):
    def unfinished():
        return [client.get("/v1/deliveries", params={"status": each}).json()["data"] for each in ("queued", "running")]

    wait_until(lambda: unfinished() == [[], []], 600)
    assert client.get("/v1/deliveries", params={"status": "failed"}).json()["data"] == []


def on_file(fhir, system):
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


def test_a_fhir_server_files_amends_and_withdraws_under_the_right_patient(service, clinic, fhir):
    system = f"urn:test:{clinic}"
    known = {"identifier": [{"system": system, "value": "P-1"}], "name": [{"family": "Registered"}]}
    known = fhir.create({"resourceType": "Patient", **known})
    with service.client(clinic, name="Grader One", identifier_system=system) as client:
        assert service.run("clinics", "record", clinic, fhir.url).returncode == 0

        def filed():
            await_deliveries(client)
            return on_file(fhir, system)

        def observations():
            return fhir.search("Observation", subject=f"Patient/{known['id']}")

        exam = visit(client, "P-1", patient_name="Typed, Wrongly")
        sign(client, exam, "urgent", eyes=PROLIFERATIVE)
        assert filed() == [("P-1", "final", "URGENT")]
        assert "roliferative" in str(observations())
        sign(client, exam, "refer")
        assert filed() == [("P-1", "amended", "REFER")]
        assert "roliferative" not in str(observations())

        client.patch(exam, json={"patient": "P-2"}).raise_for_status()
        assert filed() == [("P-1", "entered-in-error", "")]
        assert {each["status"] for each in observations()} == {"entered-in-error"}
        sign(client, exam, "refer")
        sign(client, visit(client, "P-2"), "urgent")
        assert filed()[1:] == [("P-2", "final", "REFER"), ("P-2", "final", "URGENT")]
        client.delete(exam).raise_for_status()
        assert filed()[1:] == [("P-2", "entered-in-error", ""), ("P-2", "final", "URGENT")]
    assert len(fhir.search("Patient", identifier=f"{system}|P-2")) == 1
    assert fhir.read({"reference": f"Patient/{known['id']}"}) == known
    assert "Wrongly" not in service.log.read_text()


def test_an_hl7_receiver_gets_the_report_its_correction_and_its_withdrawal_over_tls(service, clinic, tmp_path):
    certificate = self_signed(tmp_path)
    with receiving(certificate) as receiver, service.client(clinic, name="Grader One") as client:
        options = "--authority", str(certificate), "--application", "EHR", "--facility", "GENERAL"
        assert service.run("clinics", "record", clinic, receiver.url, *options).returncode == 0
        exam = visit(client, "P-1", patient_name="李, 明", accession="A1")
        sign(client, exam, "urgent", "IOP ≤ 21\rOBX|9|^~&", eyes=PROLIFERATIVE)
        sign(client, exam, "refer")
        await_deliveries(client)
        assert client.get(f"{exam}/artifacts/report.hl7").content == receiver.messages[1]
        client.delete(exam).raise_for_status()
        await_deliveries(client)
    numbers, *columns = zip(*map(summary_of, receiver.messages), strict=True)
    assert (len(set(numbers)), columns) == (1, [("P-1",) * 3, ("F", "C", "X"), ("URGENT", "REFER", "")])
    first, *others = map(parsed, receiver.messages)
    assert len({each.msh.msh_10.to_er7() for each in (first, *others)}) == 3
    assert [field.to_er7() for field in (first.msh.msh_5, first.msh.msh_6, first.pid.pid_5)] == [
        "EHR",
        "GENERAL",
        "李^明",
    ]
    assert {len(each.obx) for each in others} == {len(first.obx)}
    assert "IOP ≤ 21" in pages_of(base64.b64decode(first.obx[-1].obx_5.to_er7().split("^")[4]))[0]


@pytest.mark.slow
def test_through_outages_and_kills_the_record_system_ends_with_each_visit_s_latest_report(tmp_path, clinic, fhir):
    chance, system = random.Random(0), f"urn:test:{clinic}"
    with listening() as gate, default_on(tmp_path, workers=1) as deployment:
        service = deployment.api
        client = service.client(clinic, record_url=gate.url, identifier_system=system)

        def pass_on(request):
            answer = httpx.post(fhir.url, content=request.body, timeout=60, trust_env=False)
            return reply(answer.status_code, answer.content)

        def lose_the_answer(request):
            pass_on(request)
            return reply(502)

        def kill_workers():
            for worker in wait_until(lambda: role_process(service, "transfer")).children():
                with suppress(psutil.NoSuchProcess):
                    worker.kill()

        def kill_all():
            service.kill()
            service.start()

        exams = {visit(client, f"P-{number}"): (f"P-{number}", None, 0) for number in range(12)}
        for turn, weather in enumerate([pass_on, lambda _: reply(503), lose_the_answer, pass_on] * 2):
            gate.answer, seen = weather, len(gate.requests)
            for exam in chance.sample(list(exams), 6):
                patient, _, editions = exams[exam]
                if editions and chance.random() < 0.3:
                    patient, editions = f"{patient}.{turn}", 0
                    client.patch(exam, json={"patient": patient}).raise_for_status()
                outcome = chance.choice(["urgent", "refer", "ungradable"])
                sign(client, exam, outcome)
                exams[exam] = patient, outcome, editions + 1
            wait_until(lambda seen=seen: len(gate.requests) > seen)
            kill_all() if turn in (2, 5) else kill_workers()
        assert service.run("clinics", "record", clinic, gate.url).returncode == 0
        await_deliveries(client)
    expected = [(p, "amended" if n > 1 else "final", outcome.upper()) for p, outcome, n in exams.values() if outcome]
    reports = on_file(fhir, system)
    assert [each for each in reports if each[1] != "entered-in-error"] == sorted(expected)
    assert {status for _, status, _ in reports} >= {"amended", "entered-in-error"}
