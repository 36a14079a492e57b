"""Filing, amending and withdrawing reports in Medplum's FHIR server."""

import base64
import json
import uuid
from dataclasses import replace

import pytest

from core.exports.report.artifacts import FHIR, PDF, for_record
from core.exports.report.visit import Filing, Grades, House, Withdrawal
from core.screening.exams.result import Eyes
from testkit.fhir_server import FhirServer
from testkit.made_reports import SUBJECT, both_eyes, drawn, one_eyed
from testkit.made_visits import TAKEN_AT, Fhir, signature

PROLIFERATIVE = signature("urgent", note="New vessels.", grades={"left": Grades(4, True, findings=("detachment",))})
CLEAR = signature(review_id="review_2", number=2, grades={"right": Grades(0, False)})


@pytest.fixture(scope="module")
def server():
    with FhirServer() as started:
        yield started


@pytest.fixture
def signed():
    """Under a system and an exam of its own, since the tests share the server."""
    made = both_eyes(signature=PROLIFERATIVE, subject=SUBJECT, house=House(identifier_system=uuid.uuid4().urn))
    return replace(made, exam_id=f"exam_{uuid.uuid4().hex}", accession="ACC-7", referrer="Two, Doctor")


def charts(server, of):
    """By identifier: each patient, their reports, and their Observations."""
    found = {}
    for patient in server.search("Patient"):
        if patient["identifier"][0]["system"] == of.house.identifier_system:
            own = (
                server.search(kind, subject=f"Patient/{patient['id']}") for kind in ("DiagnosticReport", "Observation")
            )
            assert found.setdefault(patient["identifier"][0]["value"], (patient, *own))[0] is patient
    return found


def withdrawal(of):
    return Withdrawal(Filing.model_validate_json(of.filing.model_dump_json()), TAKEN_AT.replace(day=9))


def test_a_report_is_filed_once_however_often_it_is_sent(server, signed):
    for _ in range(2):
        server.transact(for_record(FHIR, signed))
    patient, (report,), observations = charts(server, signed)["P-1042"]
    assert patient["name"] == [{"text": "Test, One Two", "family": "Test", "given": ["One", "Two"]}]
    assert (patient["gender"], patient["birthDate"]) == ("female", "1961-05-03")
    assert {each["status"] for each in (report, *observations)} == {"final"}
    assert sorted(each["reference"] for each in report["result"]) == sorted(
        f"Observation/{o['id']}" for o in observations
    )
    assert len(observations) == 5
    assert server.read(report["resultsInterpreter"][0])["name"] == [{"text": "Grader One"}]
    assert base64.b64decode(report["presentedForm"][0]["data"]) == drawn(PDF, signed)
    assert "ACC-7" in [each["value"] for each in report["identifier"]]


def test_a_final_bundle_has_the_signed_findings_and_no_others(signed):
    fhir = Fhir(drawn(FHIR, signed))
    assert (fhir.outcome, fhir.answer("OUTCOME")) == ("urgent", "Urgent")
    assert [fhir.answer("GRADED_RETINOPATHY", eye) for eye in ("right", "left")] == [
        "not-performed",
        "Proliferative retinopathy",
    ]
    (confirmed,) = fhir.observation("OUTCOME")["component"]
    assert (confirmed["code"]["text"], confirmed["valueCodeableConcept"]["text"]) == ("Retinal detachment", "Left eye")
    assert all("performer" in each for each in fhir.all("Observation"))
    assert "Left eye - Other disease: Retinal detachment" in fhir.report["conclusion"]
    blank = Fhir(drawn(FHIR, one_eyed(signature=signature(grades={"left": Grades(gradable=False)}))))
    assert [blank.answer("GRADED_RETINOPATHY", eye) for eye in ("right", "left")] == ["not-applicable", "unknown"]


def test_the_servers_own_patient_is_used_and_left_as_it_is(server, signed):
    identifier = {"system": signed.house.identifier_system, "value": "P-1042"}
    own = server.create({"resourceType": "Patient", "identifier": [identifier], "name": [{"family": "Married"}]})
    for each in (signed, replace(signed, exam_id=f"{signed.exam_id}_next")):
        server.transact(for_record(FHIR, each))
    patient, reports, _ = charts(server, signed)["P-1042"]
    assert (patient, len(reports)) == (own, 2)


def test_an_amendment_leaves_nothing_of_the_withdrawn_grade(server, signed):
    first_reading = replace(signed, signature=None, unconfirmed=PROLIFERATIVE)
    for each in (first_reading, signed, replace(signed, signature=CLEAR, amended=True)):
        server.transact(for_record(FHIR, each))
        _, (report,), observations = charts(server, signed)["P-1042"]
        assert {resource["status"] for resource in (report, *observations)} == {each.status}
        assert len(observations) == 5
    del report["presentedForm"]
    assert not [
        word for word in ("Proliferative", "detachment", "Urgent") if word in json.dumps([report, observations])
    ]


def test_a_refiled_visit_is_withdrawn_from_one_patient_and_filed_under_the_other(server, signed):
    refiled = replace(signed, subject=replace(SUBJECT, patient_id="patient_2", identifier="P-2", name="Other, One"))
    for each in (signed, withdrawal(signed), refiled, withdrawal(signed)):
        server.transact(for_record(FHIR, each))
    found = charts(server, signed)
    patient, (report,), observations = found["P-1042"]
    assert patient["name"][0]["family"] == "Test"
    assert {each["status"] for each in (report, *observations)} == {"entered-in-error"}
    assert not [
        word for word in ("Proliferative", "presentedForm", "Other") if word in json.dumps([report, observations])
    ]
    _, (report,), observations = found["P-2"]
    assert ({each["status"] for each in (report, *observations)}, len(observations)) == ({"final"}, 5)


def test_the_withdrawal_of_a_report_that_never_arrived_gives_nobody_the_misfiled_name(server, signed):
    server.transact(for_record(FHIR, withdrawal(signed)))
    patient, _, _ = charts(server, signed)["P-1042"]
    assert not {"name", "birthDate", "gender"} & patient.keys()


@pytest.mark.parametrize("identifier", ["A,B", "A&_id=1", "A B+%2C#?", "李明/1", "A|B", "A$B", "A\\B"])
def test_an_identifier_finds_only_its_own_patient(server, signed, identifier):
    for each in ("A", "B"):
        server.create(
            {"resourceType": "Patient", "identifier": [{"system": signed.house.identifier_system, "value": each}]}
        )
    subject = replace(SUBJECT, patient_id=uuid.uuid4().hex, identifier=identifier)
    for _ in range(2):
        server.transact(for_record(FHIR, replace(signed, subject=subject)))
    assert {value: len(chart[1]) for value, chart in charts(server, signed).items()} == {"A": 0, "B": 0, identifier: 1}


def test_each_clinic_and_issuer_has_a_system_of_its_own(signed):
    usual = replace(signed, house=House())
    others = replace(usual, clinic="south"), replace(usual, subject=replace(SUBJECT, issuer="South Hospital"))
    visits = usual, replace(usual, exam_id="exam_2"), *others
    systems = [Fhir(drawn(FHIR, each)).all("Patient")[0]["identifier"][0]["system"] for each in visits]
    assert [systems.index(each) for each in systems] == [0, 0, 2, 3]


def test_a_downloaded_preliminary_report_can_be_filed_and_made_final(server, signed):
    # The server reads every Observation for each one that it is sent, so only two findings are kept.
    eyes = {eye: summary.model_copy(update={"findings": summary.findings[:2]}) for eye, summary in signed.result.eyes}
    unsigned = replace(signed, signature=None, result=signed.result.model_copy(update={"eyes": Eyes(**eyes)}))
    for _ in range(2):
        server.transact(drawn(FHIR, unsigned), limited=False)
    _, (report,), observations = charts(server, signed)["P-1042"]
    assert len(report["result"]) == len(observations) == 11
    server.transact(drawn(FHIR, signed))
    _, (report,), _ = charts(server, signed)["P-1042"]
    assert (report["status"], len(report["result"])) == ("final", 5)


@pytest.mark.parametrize(
    ("made", "right", "left", "code"),
    [
        (both_eyes, Grades(0), Grades(0, False), "2033F"),
        (one_eyed, None, Grades(0), "2033F"),
        (both_eyes, Grades(0), Grades(1), "2026F"),
        (both_eyes, Grades(gradable=False), Grades(maculopathy=True), "2026F"),
        (both_eyes, None, Grades(0), None),
        (both_eyes, Grades(0, gradable=False), Grades(0), None),
        (both_eyes, Grades(0), Grades(0, findings=("laser_scars",)), None),
    ],
)
def test_the_hedis_code_needs_the_setting_a_signature_and_grades_that_settle_it(made, right, left, code):
    def sent(of):
        codings = [each["coding"][0] for each in Fhir(for_record(FHIR, of)).report["conclusionCode"]]
        return next((each["code"] for each in codings if each["system"] == "http://www.ama-assn.org/go/cpt"), None)

    review = signature("refer", grades={"right": right, "left": left})
    assert sent(made(signature=review, house=House(hedis=True))) == code
    assert sent(made(signature=review)) is sent(made(unconfirmed=review, house=House(hedis=True))) is None
