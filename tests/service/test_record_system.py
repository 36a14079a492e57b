"""Reports filed by the running service, in Medplum's FHIR server and in an HL7 receiver."""

import base64

import pytest

from benchmarks.faults.record_system import await_deliveries, on_file, record_system_away, sign, visit
from testkit.fhir_server import FhirServer
from testkit.made_visits import pages_of
from testkit.mllp_receiver import parsed, receiving, self_signed, summary_of

PROLIFERATIVE = {"left": {"retinopathy_grade": 4}}


@pytest.fixture(scope="module")
def fhir():
    with FhirServer() as server:
        yield server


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


@pytest.mark.parametrize(("name", "visits", "turns"), [("default", 12, 8), ("production", 6, 4)])
def test_through_outages_and_kills_each_visit_s_latest_report_is_filed(request, fhir, name, visits, turns):
    finding = record_system_away(request.getfixturevalue(name), fhir, visits=visits, turns=turns)
    assert finding.holds, finding.measured
