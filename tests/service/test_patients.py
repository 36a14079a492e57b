"""Patients: who is one, how they are found, and that erasing one leaves nothing."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from store.errors import RefusedError
from testkit.programme import Programme, address, instance, left_eye


def test_two_are_one_patient_only_on_the_same_identifier_and_issuer(programme):
    by_http = programme.exam(patient=" Ab-1\t")
    assert programme.stow(instance(PatientID=" Ab-1 "))["patient_id"] == by_http["patient_id"]
    assert programme.read(by_http["jobs"][0])["patient_id"] == by_http["patient_id"]
    issued = programme.stow(instance(PatientID="Ab-1", IssuerOfPatientID="NORTH"))["patient_id"]
    assert programme.job(patient="Ab-1", issuer="NORTH")["patient_id"] == issued
    others = [programme.job(patient=each)["patient_id"] for each in ("ab-1", "Ab-10")]
    assert programme.patients("aB-1").keys() == {by_http["patient_id"], issued, *others}
    assert len(programme.patients("aB-1")) == 4
    assert programme.patients("%") == programme.patients("A_") == {}
    assert "Ab-1" not in str([by_http, programme.get("/v1/jobs"), programme.post("/v1/exams/search", patient="Ab")])
    page = programme.post("/v1/exams/search", patient_id=issued, with_patients=True)
    assert [page["patients"][issued][name] for name in ("patient", "issuer")] == ["Ab-1", "NORTH"]
    assert Programme(programme.api, f"other-{programme.clinic}").patients("Ab") == {}


def test_patients_are_paged_in_order(programme):
    for identifier in ("Éb", "éa", "ÉC"):
        programme.job(patient=identifier)
    first = programme.post("/v1/patients/search", patient="é", limit=2)
    rest = programme.post("/v1/patients/search", patient="é", starting_after=first["data"][-1]["id"])
    assert [each["patient"] for each in first["data"] + rest["data"]] == ["éa", "Éb", "ÉC"]
    assert (first["has_more"], rest["has_more"]) == (True, False)


def test_uploads_that_race_enrol_a_patient_once(programme):
    with ThreadPoolExecutor(4) as threads:
        assert len({job["patient_id"] for job in threads.map(lambda _: programme.job(patient="P"), range(8))}) == 1


@pytest.mark.filterwarnings("ignore:::pydicom[.].*")
def test_a_mislabelled_character_set_never_joins_two_patients(programme):
    def patient_of(stored, character_set):
        content = instance(PatientID="M" * len(stored), SpecificCharacterSet=character_set)
        return programme.stow(content.replace(b"M" * len(stored), stored, 1))["patient_id"]

    assert patient_of(b"M\xfcller", "ISO_IR 192") != patient_of(b"M\xf6ller", "ISO_IR 192")
    assert patient_of(b"M\xfcller", "ISO_IR 100") == programme.job(patient="Müller")["patient_id"]
    assert sorted(programme.patients("m").values()) == ["M\\xf6ller", "M\\xfcller", "Müller"]


@pytest.mark.parametrize(
    "fields",
    [{"patient": " "}, {"patient": "a\nb"}, {"issuer": "NORTH"}, {"taken_at": "soon"}, {"taken_at": "0001-01-01"}],
)
def test_what_is_no_patient_or_time_is_refused(programme, fields):
    assert programme.job(expect=422, **fields)["code"] == "invalid_request"


def test_a_field_that_is_sent_twice_never_makes_a_third_patient(programme):
    assert programme.job(expect=422, patient=["A", "B"])["errors"][0]["pointer"] == "#/body/patient"
    job = programme.job(patient=["A", "A"], analyses=["quality", "vessels"])
    assert (programme.patients("A"), job["input"]["analyses"]) == ({job["patient_id"]: "A"}, ["quality", "vessels"])


def test_an_exam_is_one_patients(programme):
    assert programme.job(instance(PatientID="A"), 409, patient="B")["code"] == "patient_mismatch"
    programme.exam(instance(PatientID="A"), instance(PatientID="B"), expect=409)
    assert programme.patients("A") == programme.patients("B") == {}
    exam = programme.exam(instance(PatientID="A", IssuerOfPatientID="NORTH"), to=programme.exam(), patient="A")
    assert {programme.read(job)["patient_id"] for job in exam["jobs"]} == programme.patients("A").keys()
    programme.exam(to=exam, expect=409, patient="B")
    assert programme.read(programme.exam(to=exam)["jobs"][2])["patient_id"] == exam["patient_id"]


def test_two_patients_under_one_study_have_an_exam_each(programme):
    first, second, third = (programme.stow(instance(StudyInstanceUID="1.2.3", PatientID=each)) for each in "ABA")
    assert first["exam_id"] == third["exam_id"] != second["exam_id"]


def test_visits_are_in_the_order_taken_and_a_rerun_keeps_its_time(programme):
    received = programme.exam(patient="P")
    stated = programme.exam(patient="P", taken_at="2024-05-01T10:00:00+02:00")
    header = programme.stow(instance(PatientID="P", StudyDate="20250102", TimezoneOffsetFromUTC="-0500"))
    assert (stated["taken_at"], header["taken_at"]) == ("2024-05-01T08:00:00Z", "2025-01-02T14:30:00Z")
    rerun = programme.post(f"/v1/jobs/{stated['jobs'][0]}/reruns", 202)
    assert (rerun["taken_at"], rerun["patient_id"]) == (stated["taken_at"], stated["patient_id"])
    loose = programme.job(patient="P", priority="batch")
    patient = programme.settled(stated["patient_id"])
    in_order = [stated["id"], header["exam_id"], received["id"]]
    assert ([visit["id"] for visit in patient["visits"]], patient["jobs"]) == (in_order, [loose["id"]])
    assert programme.found(patient="p") == in_order[::-1]
    assert programme.found(taken_from="2024-06-01", taken_to="2025-01-02") == [header["exam_id"]]

    comparison = programme.post("/v1/comparisons", 202, jobs=[header["id"], rerun["id"]])
    assert comparison["input"]["jobs"] == [rerun["id"], header["id"]]


def test_erasing_a_patient_leaves_nothing(programme, elsewhere):
    programme.connect(elsewhere)
    secret = secrets.token_hex(8)
    visits = [
        programme.exam(left_eye(), patient=secret, reference=secret, taken_at=day)
        for day in ("2020-01-01", "2021-01-01")
    ]
    assert visits[1]["history"]["left"]
    programme.sign(visits[1], note=secret)
    programme.post(f"/v1/jobs/{visits[0]['jobs'][0]}/reruns", 202, research=True)
    programme.stow(instance(PatientID=secret, StudyInstanceUID="1.2.99"))
    programme.post("/v1/pacs-imports", 202, study_instance_uid="1.2.99", reference=secret)
    programme.job(patient=secret)
    kept = programme.exam(patient="another")
    programme.post("/v1/comparisons", 202, jobs=[visits[0]["jobs"][0], kept["jobs"][0]])
    patient_id = visits[0]["patient_id"]
    assert secret.encode() in programme.everything_stored()

    programme.delete(address(patient_id))
    programme.work()
    assert secret.encode() not in programme.everything_stored()
    assert patient_id.encode() not in programme.everything_stored(but=["audit"])
    programme.read(patient_id, 404)
    assert (programme.found(), programme.get("/v1/comparisons")["data"]) == ([kept["id"]], [])
    assert {each["exam_id"] for each in programme.get("/v1/deliveries")["data"]} == {kept["id"]}
    assert programme.audit("--patient", patient_id)[0]["name"] == "Admin"


def test_an_exam_and_a_patient_go_with_their_last_photograph(programme):
    exam = programme.exam(left_eye(), left_eye(1), patient="P", reference="a name")
    rerun = programme.settled(programme.post(f"/v1/jobs/{exam['jobs'][0]}/reruns", 202))
    assert programme.read(exam["jobs"][0])["superseded_by"] == rerun["id"]
    programme.delete(f"{address(rerun)}/photograph")
    assert programme.settled(exam)["jobs"] == exam["jobs"][1:]
    programme.delete(address(exam["jobs"][1]))
    programme.read(exam, 404)
    assert (programme.patients("P"), programme.found()) == ({}, [])
    assert "delete" in [
        each["action"] for each in programme.audit("--record", exam["id"]) if each["record_id"] == exam["id"]
    ]


def test_the_audit_says_by_name_who_saw_a_patient_or_an_exams_photographs(programme):
    exam, other = programme.exam(patient="P"), programme.exam(patient="Q")
    reader = programme.colleague("grader", "Night reader")
    reader.request("GET", f"/v1/jobs/{exam['jobs'][0]}/artifacts/original").raise_for_status()
    programme.colleague("grader", "Day reader").read(other)
    for filters in (("--patient", "P"), ("--record", exam["id"])):
        assert {each["name"] for each in programme.audit(*filters)} == {"Admin", "Night reader"}
    assert [each["action"] for each in programme.audit("--key", "Night reader")] == ["get_artifact"]
    with pytest.raises(RefusedError, match="No patient"):
        programme.audit("--patient", "p")
