"""Corrections, by a PATCH or by a PACS that sends a header again."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydicom import Dataset, dcmread

from store.errors import RefusedError
from store.records import get_record
from testkit.made_visits import pages_of
from testkit.programme import NOISE, UIDS, address, instance
from worker.kinds.deliveries import deliver


def pacs_deliveries(job):
    return [each["status"] for each in job["deliveries"] if each["target"] == "pacs"]


def disputed(programme):
    """The exams that warn of it, which the search finds too."""
    warned = [exam["id"] for exam in programme.get("/v1/exams")["data"] if "disputed_patient" in str(exam["warnings"])]
    assert programme.found(finding="disputed_patient") == warned
    return warned


def test_an_exams_correction_reaches_its_photographs_and_the_search(programme):
    exam = programme.exam(patient="typo", reference="old")
    rerun = programme.post(f"/v1/jobs/{exam['jobs'][0]}/reruns", 202)
    programme.patch(exam, patient="right", reference="new", protocol="one-field", taken_at="2024-01-01T00:00:00Z")
    exam = programme.settled(exam)
    assert (programme.patients("typo"), programme.patients("right")) == ({}, {exam["patient_id"]: "right"})
    assert exam["result"]["eyes"]["left"]["missing_fields"] == ["macula"]
    for each in (exam, programme.read(exam["jobs"][0]), programme.read(rerun)):
        filed = each["patient_id"], each["input"]["reference"], each["taken_at"]
        assert filed == (exam["patient_id"], "new", "2024-01-01T00:00:00Z")
    assert programme.found(patient="right", reference="new", taken_to="2024-01-02") == [exam["id"]]
    assert programme.found(patient="typo") == programme.found(reference="old") == []
    assert "correct" in {each["action"] for each in programme.audit("--patient", "right")}
    assert programme.patch(exam, patient=None)["patient_id"] is None and programme.patients("right") == {}


def test_a_photograph_moves_with_its_runs_and_takes_the_exams_patient(programme):
    wrong, right = programme.exam(patient="A", reference="a"), programme.exam(patient="B", reference="b")
    wrong = programme.exam(to=wrong)
    rerun = programme.post(f"/v1/jobs/{wrong['jobs'][1]}/reruns", 202)
    assert programme.patch(rerun, 409, exam_id=right["id"], patient="C")["code"] == "patient_mismatch"
    moved = programme.patch(rerun, exam_id=right["id"])
    assert (moved["patient_id"], moved["input"]["reference"]) == (right["patient_id"], "b")
    sorted_into = [programme.settled(exam)["result"]["photographs"] for exam in (wrong, right)]
    assert [len(each) for each in sorted_into] == [1, 3]
    programme.patch(wrong["jobs"][0], exam_id=right["id"])
    programme.read(wrong, 404)
    assert programme.patients("A") == {}


def test_a_move_never_takes_a_signed_review_with_it(programme):
    signed, other = programme.exam(patient="A"), programme.exam(patient="B")
    programme.sign(signed)
    programme.patch(signed["jobs"][0], exam_id=other["id"])
    assert programme.settled(signed)["jobs"] == [] and programme.read(signed)["review"]["outdated"]


def test_another_patients_photograph_leaves_for_an_exam_of_its_own(programme):
    exam = programme.exam(to=programme.exam(patient="A", reference="a", protocol="one-field"))
    job = programme.patch(exam["jobs"][1], patient="B")
    own = programme.settled(job["exam_id"])
    assert (own["jobs"], own["status"], programme.read(exam)["jobs"]) == ([job["id"]], "succeeded", exam["jobs"][:1])
    assert (programme.found(patient="B"), own["input"]["reference"]) == ([own["id"]], None)
    assert programme.patch(job, patient="C")["exam_id"] == own["id"] == programme.found(patient="C")[0]


def test_a_signed_exam_keeps_nothing_of_the_patient_whom_it_wrongly_named(programme):
    exam = programme.exam(patient="MISTAKEN-1", reference="MISTAKEN, Name")
    programme.sign(exam)
    programme.patch(exam, patient="right", reference="right")
    assert b"mistaken" not in programme.everything_stored(but=("audit",)).lower()


def test_crossing_moves_and_erasures_end_whole(programme):
    exams = [programme.exam(to=programme.exam(patient=each)) for each in "ABCD"]
    requests = [("PATCH", address(exam["jobs"][0]), {"exam_id": exams[n ^ 1]["id"]}) for n, exam in enumerate(exams)]
    requests.insert(2, ("DELETE", address(exams[3]["patient_id"]), None))
    with ThreadPoolExecutor(5) as threads:
        replies = list(threads.map(lambda each: programme.request(each[0], each[1], json=each[2]), requests))
    assert {reply.status_code for reply in replies} <= {200, 204, 404}
    for job in programme.get("/v1/jobs")["data"]:
        assert job["patient_id"] == programme.read(job["exam_id"])["patient_id"] != exams[3]["patient_id"]


def test_results_go_to_the_pacs_only_while_the_headers_patient_is_believed(programme, elsewhere):
    programme.connect(elsewhere)
    job = programme.settled(programme.stow(instance(PatientID="WRONG", StudyInstanceUID="1.2.3")))
    programme.patch(job["exam_id"], patient="RIGHT")
    rerun = programme.settled(programme.post(f"{address(job)}/reruns", 202))
    later = programme.settled(programme.stow(instance(PatientID="WRONG", StudyInstanceUID="1.2.3")))
    assert (later["exam_id"], later["patient_id"]) == (job["exam_id"], rerun["patient_id"])
    assert [pacs_deliveries(programme.read(each)) for each in (job, rerun, later)] == [["canceled"], [], []]
    programme.patch(job["exam_id"], patient="WRONG")
    assert pacs_deliveries(programme.read(later)) == ["queued"]


def nameless():
    return instance(PatientID="", StudyInstanceUID=UIDS["StudyInstanceUID"])


@pytest.mark.parametrize("patient", [{}, {"patient": "A"}], ids=["of nobody", "of A"])
@pytest.mark.parametrize("change", ["exam's patient", "job's patient", "to a patient's exam", "to nobody's exam"])
def test_a_header_without_a_patient_id_does_not_outlast_a_correction(programme, elsewhere, patient, change):
    programme.connect(elsewhere)
    exam = programme.exam(nameless(), **patient)
    (job,) = exam["jobs"]
    assert pacs_deliveries(programme.read(job)) == ["queued"]
    if change.startswith("to"):
        programme.patch(job, exam_id=programme.exam(**{"patient": "B"} if "patient" in change else {})["id"])
    else:
        programme.patch(exam if "exam" in change else job, patient="B")
    rerun = programme.settled(programme.post(f"{address(job)}/reruns", 202))
    programme.sign(rerun["exam_id"])
    sent = [pacs_deliveries(programme.read(each)) for each in (job, rerun, rerun["exam_id"])]
    assert sent == [["canceled"], [], []]


def test_a_header_without_a_patient_id_is_believed_while_its_patient_stays(programme, elsewhere):
    programme.connect(elsewhere)
    exam, other = programme.exam(nameless(), patient="A"), programme.exam(patient="A")
    programme.patch(exam, patient="A", reference="new")
    job = programme.patch(exam["jobs"][0], exam_id=other["id"])
    programme.sign(programme.settled(other))
    assert pacs_deliveries(job) == pacs_deliveries(programme.read(other)) == ["queued"]


@pytest.mark.parametrize("way", ["stow", "http"])
def test_a_corrected_study_without_a_patient_id_gets_nothing_until_its_header_names_one(programme, elsewhere, way):
    programme.connect(elsewhere)
    exam_id = programme.stow(nameless())["exam_id"] if way == "stow" else programme.exam(nameless(), patient="A")["id"]
    programme.patch(exam_id, patient="B")
    if way == "stow":
        programme.stow(instance(**UIDS, PatientID=""))
    else:
        programme.exam(instance(**UIDS, PatientID=""), to=exam_id)
    exam = programme.settled(exam_id)
    programme.sign(exam)
    assert pacs_deliveries(programme.read(exam["jobs"][1])) == pacs_deliveries(programme.read(exam)) == []
    assert pacs_deliveries(programme.settled(programme.stow(instance(**UIDS, PatientID="B")))) == ["queued"]


@pytest.mark.parametrize(
    "corrected",
    [{"PatientID": "RIGHT"}, {"ImageLaterality": "R"}, {"PatientName": "Right^Name"}, {"StudyInstanceUID": "1.2.9"}],
    ids=lambda corrected: next(iter(corrected)),
)
def test_a_corrected_header_is_analysed_and_supersedes_the_first(programme, elsewhere, corrected):
    programme.connect(elsewhere)
    contents = instance(**UIDS), instance(**UIDS | corrected)
    first = programme.settled(programme.stow(contents[0]))
    rerun = programme.post(f"{address(first)}/reruns", 202)
    second = programme.settled(programme.stow(contents[1]))
    assert (second["status"], pacs_deliveries(second)) == ("succeeded", ["queued"])
    assert programme.found() == [second["exam_id"]] and programme.read(second["exam_id"])["jobs"] == [second["id"]]
    first, rerun = programme.read(first), programme.read(rerun)
    assert (first["superseded_by"], rerun["superseded_by"], rerun["status"]) == (second["id"], second["id"], "canceled")
    assert [each["status"] for each in first["deliveries"]] == ["canceled"] * 3 and rerun["deliveries"] == []

    assert programme.post(f"{address(first)}/reruns", 409)["code"] == "superseded"
    with programme.store.read() as connection, pytest.raises(RefusedError, match="corrected"):
        deliver(programme.store, get_record(connection, first["deliveries"][-1]["id"]))
    assert {programme.stow(content)["id"] for content in contents} == {second["id"]}
    programme.delete(address(second["exam_id"]))
    assert (programme.get("/v1/jobs")["data"], programme.patients("TEST")) == ([], {})


@pytest.mark.parametrize("corrected", [{"PatientID": "RIGHT"}, {"StudyInstanceUID": "1.2.9"}])
def test_a_pacs_cannot_take_a_corrected_headers_results_for_those_that_it_has(programme, corrected):
    def uids(job):
        report = dcmread(
            io.BytesIO(programme.request("GET", programme.settled(job)["artifacts"]["report.dcm"]).content)
        )
        return {report.SeriesInstanceUID, report.SOPInstanceUID}

    first = uids(programme.stow(instance(**UIDS)))
    job = programme.stow(instance(**UIDS | corrected))
    assert first.isdisjoint(uids(job))
    assert uids(programme.post(f"{address(job)}/reruns", 202)) == uids(job)


def modified(moment):
    item = Dataset()
    item.AttributeModificationDateTime = moment
    return {"OriginalAttributesSequence": [item]}


@pytest.mark.parametrize("noted", [modified, lambda moment: {"InstanceCoercionDateTime": moment}])
def test_a_header_that_is_changed_back_counts_again_but_a_stale_copy_does_not(programme, noted):
    contents = [instance(**UIDS, PatientID=each, **noted(f"2026010{day}1200")) for day, each in enumerate("ABA", 1)]
    jobs = [programme.stow(content) for content in contents]
    assert [programme.read(job)["superseded_by"] for job in jobs] == [jobs[1]["id"], jobs[2]["id"], None]
    assert {programme.stow(content)["id"] for content in contents} == {jobs[2]["id"]}
    assert (programme.found(patient="A"), programme.found(patient="B")) == ([jobs[2]["exam_id"]], [])
    assert disputed(programme) == []


@pytest.mark.parametrize("record", ["exam_id", "id"])
@pytest.mark.parametrize("patient", "AB")
def test_an_undated_header_that_comes_back_is_put_to_a_person(programme, record, patient):
    contents = [instance(**UIDS, PatientID=each) for each in "AB"]
    _, job = (programme.settled(programme.stow(content)) for content in contents)
    exam_id = job["exam_id"]
    programme.sign(exam_id)
    assert programme.stow(contents[1])["id"] == job["id"] and disputed(programme) == []

    assert programme.stow(contents[0])["id"] == job["id"]
    assert disputed(programme) == programme.found(patient="B", reviewed=False) == [exam_id]
    report = programme.request("GET", f"{address(exam_id)}/artifacts/report.pdf").content
    assert "may be filed under the wrong patient" in pages_of(report)[0]

    programme.patch(job[record], patient=patient)
    programme.sign(exam_id)
    programme.stow(contents[0])
    assert disputed(programme) == [] and programme.found(patient=patient, reviewed=True) == [exam_id]


def test_a_new_photograph_whose_header_contradicts_a_correction_is_put_to_a_person(programme):
    """The study's own patient may have come after all."""
    exam_id = programme.stow(instance(PatientID="A", StudyInstanceUID="1.2.3"))["exam_id"]
    programme.patch(exam_id, patient="B")
    assert disputed(programme) == []
    later = programme.stow(instance(PatientID="A", StudyInstanceUID="1.2.3"))
    assert disputed(programme) == [exam_id]
    programme.patch(later, patient="A")
    assert disputed(programme) == []


@pytest.mark.parametrize("corrected", [{"ImageLaterality": "R"}, {"StudyInstanceUID": "1.2.9"}])
def test_a_header_that_is_corrected_in_another_matter_undoes_no_persons_correction(programme, elsewhere, corrected):
    programme.connect(elsewhere)
    right = programme.exam(patient="B")
    programme.patch(programme.stow(instance(**UIDS, PatientID="A")), exam_id=right["id"])
    job = programme.settled(programme.stow(instance(**UIDS | corrected, PatientID="A")))
    assert (job["exam_id"], job["patient_id"], pacs_deliveries(job)) == (right["id"], right["patient_id"], [])
    assert programme.read(right)["jobs"] == [*right["jobs"], job["id"]] and disputed(programme) == []


def test_two_versions_that_arrive_at_once_leave_one_standing(programme):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(programme.stow, [instance(**UIDS, PatientID=each) for each in "ABAB"]))
    assert sorted(job["superseded_by"] is None for job in programme.get("/v1/jobs")["data"]) == [False, True]


def test_a_canceled_jobs_instance_is_analysed_when_it_comes_again(programme):
    content = instance(255 - NOISE)
    first = programme.stow(content)
    programme.post(f"/v1/exams/{first['exam_id']}/cancel")
    second = programme.settled(programme.stow(content))
    assert (second["status"], second["exam_id"]) == ("succeeded", first["exam_id"])
    assert programme.stow(content)["id"] == second["id"] == programme.read(first)["superseded_by"]
