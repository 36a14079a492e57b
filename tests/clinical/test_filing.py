"""Which visit a photograph is in, whose it is and when it was taken, and that corrections reach everywhere."""

import unicodedata
from contextlib import closing

import pytest

from clinical.jobs import draft_job
from store import backup
from store.store import Store
from store.tables import records, reviews
from testkit.made_visits import pages_of
from testkit.programme import address, instance
from testkit.scripted import both_eyes, photograph

DETAILS = {"patient_name": "Núñez, José", "birth_date": "1960-01-02", "sex": "male", "accession": "A1", "referrer": "R"}


def details_of(record):
    return {name: record[name] for name in DETAILS}


def test_a_patients_photographs_of_one_day_make_one_visit_up_to_the_limit(admin):
    studies = [admin.stow(instance(PatientID="P", ImageLaterality=side)) for side in "LR"]
    single = admin.single(photograph("left"), patient="P", taken_at="2026-01-01T18:00:00")
    joined = admin.exam(photograph("right"), patient="P", taken_at="2026-01-01", join=True)
    assert joined["jobs"] == [each["id"] for each in (*studies, single)] + joined["jobs"][3:]
    by_study = admin.get("/v1/exams", study_instance_uid=studies[1]["input"]["study_instance_uid"])["data"]
    assert [each["id"] for each in by_study] == admin.found() == [joined["id"]]

    past_the_limit = admin.single(photograph("left"), patient="P", taken_at="2026-01-01")
    next_day = admin.single(photograph("left"), patient="P", taken_at="2026-01-02")
    asked_for = admin.visit(patient="P", taken_at="2026-01-02")
    assert len({joined["id"], past_the_limit["exam_id"], next_day["exam_id"], asked_for["id"]}) == 4
    assert admin.patch(past_the_limit, taken_at="2026-01-02T09:00:00")["exam_id"] == asked_for["id"]


def test_a_day_is_the_sites_own(admin):
    north, south = admin.site_key("north", time_zone="Pacific/Auckland"), admin.site_key("south")
    times = ("2026-01-01T09:00:00", "2026-01-01T03:00:00Z", "2026-01-01T12:00:00Z")
    morning, afternoon, next_day = (north.single(photograph("left"), patient="P", taken_at=each) for each in times)
    assert morning["taken_at"] == "2025-12-31T20:00:00Z"
    assert morning["exam_id"] == afternoon["exam_id"] != next_day["exam_id"]
    assert south.single(photograph("left"), patient="P", taken_at=times[1])["exam_id"] not in north.found()


def test_an_undated_batch_job_gets_a_visit_once_it_has_a_date(admin):
    job = admin.single(photograph("left"), patient="P", priority="batch")
    assert job["exam_id"] is None is admin.single(photograph("left"))["exam_id"]
    assert [admin.patch(job, taken_at="2020-01-01")["exam_id"]] == admin.found(patient="P")


def test_a_photograph_never_leaves_for_no_visit(admin):
    alone, pair = admin.exam(photograph("left", "urgent"), analyses=""), admin.visit("urgent")
    assert admin.patch(alone["jobs"][0], exam_id=None)["exam_id"] == alone["id"]
    own = admin.patch(pair["jobs"][0], exam_id=None)["exam_id"]
    admin.work()
    assert admin.found(reviewed=False, order="worst", level="urgent") == [alone["id"], own]


def test_a_camera_reads_the_visit_that_it_added_to_but_not_whose_it_is(admin):
    visit, camera = admin.visit(patient="P", reference="a name", **DETAILS), admin.colleague("camera")
    camera.read(visit, 403)
    assert camera.single(photograph("left"), patient="P")["exam_id"] == visit["id"]
    assert "Núñez" not in str(camera.read(visit)) and "a name" not in str(camera.read(visit))


def test_a_retake_inherits_the_visits_details_unless_they_are_hidden_from_its_camera(admin):
    visit, camera = admin.visit(patient="P", reference="a name", **DETAILS), admin.colleague("camera")
    camera.single(photograph("left"), patient="P")
    retake = camera.read(camera.exam(photograph("left"), to=visit)["jobs"][-1])
    assert "Núñez" not in str(retake) and "a name" not in str(retake)
    admin.request("DELETE", address(retake))
    retake = admin.read(admin.exam(photograph("left"), to=visit, sex="other")["jobs"][-1])
    assert (details_of(retake), retake["input"]["reference"]) == (DETAILS | {"sex": "other"}, "a name")


@pytest.mark.parametrize("route", ["exams", "jobs"])
def test_a_retake_or_rerun_that_races_a_refiling_inherits_nothing_of_the_first_patient(admin, monkeypatch, route):
    def refile_then_draft(*arguments, **options):
        admin.patch(visit, patient="Q")
        return draft_job(*arguments, **options)

    visit = admin.visit(patient="P", reference="a name", **DETAILS)
    if route == "exams":
        monkeypatch.setattr("clinical.adding.draft_job", refile_then_draft)
        job = admin.read(admin.exam(photograph("left"), to=visit)["jobs"][-1])
    else:
        monkeypatch.setattr("service.routes.jobs.draft_job", refile_then_draft)
        job = admin.settled(admin.post(f"{address(visit['jobs'][0])}/reruns", 202))
    assert "Núñez" not in str([job, admin.read(visit)]) and "a name" not in str(job)
    assert admin.post("/v1/jobs/search", reference="a name")["data"] == []


def test_a_retake_that_is_sent_again_after_a_correction_is_still_a_repeat(admin):
    def send():
        headers = {"Idempotency-Key": "retake"}
        return admin.request("POST", f"{address(visit)}/images", headers, files={"images": photograph("left")})

    visit = admin.visit(patient="P", **DETAILS)
    send()
    admin.patch(visit, patient_name="Other, Name", reference="order 1")
    assert send().headers.get("Idempotent-Replayed") == "true"
    admin.work()


def test_details_come_from_the_request_or_else_the_header(admin):
    visit = admin.visit(patient="P-1005", **DETAILS)
    assert details_of(visit) == details_of(admin.read(visit["jobs"][0])) == DETAILS
    header = {"PatientBirthDate": "19600102", "PatientSex": "M", "AccessionNumber": "A1", "ReferringPhysicianName": "R"}
    job = admin.stow(instance(SpecificCharacterSet="ISO_IR 192", PatientName="Núñez^José", **header))
    assert details_of(job) == details_of(admin.read(job["exam_id"])) == DETAILS
    corrected = admin.patch(job["exam_id"], patient_name="Other, Name", sex=None)
    assert (
        details_of(corrected) == details_of(admin.read(job)) == DETAILS | {"patient_name": "Other, Name", "sex": None}
    )
    assert corrected["warnings"] == []


@pytest.mark.parametrize(
    "wrong", [{"birth_date": "2199-01-01"}, {"birth_date": "86400"}, {"sex": "M"}, {"patient_name": "two\nlines"}]
)
def test_what_is_no_detail_is_refused(admin, wrong):
    assert admin.single(photograph("left"), 422, **wrong)["errors"][0]["pointer"] == f"#/body/{next(iter(wrong))}"


def test_any_part_of_an_identifier_or_a_name_finds_the_patient(admin):
    visit, other = admin.visit(patient="P-1005", **DETAILS), admin.visit(patient="1005")
    for part in ("p-100", "jose", "NUNEZ", "José Núñez", unicodedata.normalize("NFD", "ñez")):
        assert (admin.found(patient=part), list(admin.patients(part).values())) == ([visit["id"]], ["P-1005"])
        assert len(admin.post("/v1/jobs/search", patient=part)["data"]) == 2
    assert admin.found(patient="1005") == [other["id"], visit["id"]] and admin.found(patient="1_05") == []
    named = [
        (each["patient"], each["patient_name"]) for each in admin.post("/v1/patients/search", patient="1005")["data"]
    ]
    assert named == [("1005", None), ("P-1005", "Núñez, José")]


def test_identifiers_that_print_alike_are_one_and_those_that_nearly_do_warn(admin):
    composed, decomposed = (admin.visit(patient=unicodedata.normalize(form, "José1")) for form in ("NFC", "NFD"))
    assert composed["patient_id"] == decomposed["patient_id"]
    lower, upper = admin.visit(patient="ab-123"), admin.visit(patient="AB-123")
    assert (admin.warnings(lower), admin.warnings(upper)) == ([], ["similar_patient"])
    admin.patch(lower, patient="ab-132")
    assert admin.warnings(upper) == []


def test_another_name_than_at_the_last_visit_warns_once(admin):
    names = ("Doe, Jane", "jane m DOE", "Roe, Jane", "Roe, Jane")
    visits = [admin.visit(patient="P", patient_name=name, taken_at=f"202{n}-01-01") for n, name in enumerate(names)]
    assert [admin.warnings(each) for each in visits] == [[], [], ["different_name"], []]


def test_a_refiled_visit_carries_nothing_of_the_first_patient(admin):
    admin.visit(patient="FIRST", taken_at="2025-01-01", drawable=True)
    visit = admin.visit(patient="FIRST", reference="First, Name", drawable=True, **DETAILS)
    review = admin.decide(visit, "refer", note="Told the first patient.")
    assert admin.get(f"{address(visit)}/reviews/{review['id']}")["seen"]["history"]["left"]

    refiled = admin.patch(visit, patient="SECOND", accession="A2")
    cleared = dict.fromkeys(DETAILS) | {"accession": "A2", "referrer": "R"}
    assert details_of(refiled) == details_of(admin.read(visit["jobs"][0])) == cleared
    assert refiled["review"] == review | {"outdated": True, "other_patient": True}
    seen = admin.get(f"{address(visit)}/reviews/{review['id']}")["seen"]
    assert (seen["patient_id"], seen["history"], refiled["standing"]["level"]) == (None, {}, "refer")

    printed = pages_of(admin.artifact(visit, "report.pdf").content)
    admin.decide(visit, "refer")
    printed += pages_of(admin.artifact(visit, "report.pdf").content)
    assert admin.standing(visit) == ("signed", "refer", "final")
    assert not [each for each in ("FIRST", "First, Name", "first patient", "Núñez", "Since") if each in str(printed)]


def test_an_erased_patients_findings_survive_in_no_review(admin):
    stray = admin.visit("urgent", patient="P", taken_at="2025-01-01")
    visit = admin.exam(photograph("left", "urgent"), to=admin.visit(patient="P", taken_at="2026-01-01"), analyses="")
    review = admin.decide(visit, "urgent")
    admin.patch(visit["jobs"][2], patient="Q")
    admin.delete(address(admin.patch(stray, patient="Q")["patient_id"]))
    seen = admin.get(f"{address(visit)}/reviews/{review['id']}")["seen"]
    assert (list(seen["jobs"]), seen["result"], seen["history"]) == (visit["jobs"][:2], None, {})
    stored = admin.everything_stored(but=("audit", "unowned_folders"))
    assert not [each for each in (*stray["jobs"], visit["jobs"][2]) if each.encode() in stored]


@pytest.mark.parametrize("clock", ["2000:01:01 00:10:00", "2010:01:01 00:10:00", "2199:01:01 00:00:00"])
def test_a_cameras_wrong_clock_does_not_reverse_the_history(admin, clock):
    earlier = admin.visit(patient="P", taken_at="2025-01-01")
    visit = admin.exam(*both_eyes(exif_time=clock), patient="P", analyses="")
    assert (visit["history"]["left"]["previous_exam_id"], admin.warnings(visit)) == (earlier["id"], ["doubtful_date"])
    assert admin.patch(visit, taken_at="2026-01-01")["warnings"] == []


def test_an_archive_may_be_old_but_nothing_is_from_the_future_or_timeless(admin):
    job = admin.single(photograph("left", exif_time="2010:06:01 12:00:00"), priority="batch")
    assert job["taken_at"][:7] == "2010-06"
    assert admin.single(photograph("left"), 422, taken_at="2199-01-01")["code"] == "future_time"
    assert admin.patch(job, 422, taken_at="2199-01-01")["code"] == "future_time"
    assert admin.patch(job, 422, taken_at=None)["code"] == "invalid_request"


def test_moving_in_an_old_photograph_redates_no_visit(admin):
    stated, gathered = admin.visit(patient="P", taken_at="2026-01-01"), admin.single(photograph("left"), patient="Q")
    for visit in map(admin.settled, (stated, gathered["exam_id"])):
        admin.patch(admin.single(photograph("left"), taken_at="2019-01-01"), exam_id=visit["id"])
        assert admin.settled(visit)["taken_at"] == visit["taken_at"]


def test_a_second_visit_minutes_later_is_still_compared_with_last_year(admin):
    times = ("2025-01-01T10:00:00Z", "2026-01-01T10:00:00Z", "2026-01-01T10:05:00Z")
    last_year, *todays = (admin.visit(patient="P", taken_at=each) for each in times)
    assert [each["history"]["left"]["previous_exam_id"] for each in todays] == [last_year["id"]] * 2


@pytest.mark.parametrize(("redated", "day"), [(0, "2026-06-01"), (1, "2024-06-01")])
def test_a_corrected_date_reverses_no_history_while_a_retake_is_analysed(admin, redated, day):
    first, second = visits = [admin.visit(patient="P", taken_at=each) for each in ("2025-01-01", "2026-01-01")]
    admin.request("POST", f"{address(second)}/images", files={"images": photograph("left")}).raise_for_status()
    assert admin.read(second)["history"]["right"]["previous_exam_id"] == first["id"]
    admin.patch(visits[redated], taken_at=day)
    assert admin.read(second)["history"] == {"left": None, "right": None}
    assert admin.settled(first)["history"]["right"]["previous_exam_id"] == second["id"]


def test_a_rerun_that_races_an_erasure_finds_nothing(admin, monkeypatch):
    visit, put = admin.visit(patient="P"), admin.store.storage.put

    def erase_and_put(key, content):
        admin.delete(address(visit["patient_id"]))
        put(key, content)

    monkeypatch.setattr(admin.store.storage, "put", erase_and_put)
    assert admin.post(f"{address(visit['jobs'][0])}/reruns", 404)["values"] == {"kind": "job"}


@pytest.mark.parametrize("moment", ["before the files", "before the snapshot", "after the snapshot"])
def test_a_backup_is_the_state_at_one_moment_whenever_a_photograph_is_deleted(admin, monkeypatch, tmp_path, moment):
    visit, copy_files, snapshot, pending = admin.visit(), backup._copy_files, backup._snapshot, [moment]

    def interfere(now):
        if now in pending:
            pending.clear()
            admin.delete(address(admin.read(visit)["jobs"][-1]))

    def snapshot_amid_changes(*stores):
        if pending == ["after the snapshot"]:
            admin.decide(admin.exam(photograph("left"), to=visit, analyses=""), "routine")
        interfere("before the snapshot")
        owners = snapshot(*stores)
        interfere("after the snapshot")
        return owners

    admin.decide(visit, "routine")
    monkeypatch.setattr(backup, "_copy_files", lambda *given: interfere("before the files") or copy_files(*given))
    monkeypatch.setattr(backup, "_snapshot", snapshot_amid_changes)
    assert backup.back_up(admin.store, tmp_path / "copy").incomplete == [] == pending

    copy = Store(admin.store.settings.model_copy(update={"data_dir": tmp_path / "copy", "database_url": None}))
    with closing(copy.database), copy.read() as copied, admin.store.read() as live:
        for table in (records, reviews):
            assert (
                copied.execute(table.select().order_by("id")).all() == live.execute(table.select().order_by("id")).all()
            )
        owned = {key for row in copied.execute(records.select()) for key in row.files.values()}
    files = tmp_path / "copy" / "files"
    assert {str(path.relative_to(files)) for path in files.rglob("*") if path.is_file()} == owned


@pytest.mark.parametrize("wrong", [{"patient": "Q"}, {"taken_at": "2025-06-01T12:00:00"}])
def test_a_corrected_visit_merges_with_its_patients_visit_of_that_day(admin, wrong):
    right = {"patient": "P", "taken_at": "2026-01-01T12:00:00"}
    theirs = admin.visit(**right)
    admin.decide(theirs, "routine")
    strays = [admin.single(photograph(eye, "urgent"), **right | wrong) for eye in ("left", "right")]
    merged = admin.patch(strays[0]["exam_id"], **{name: right[name] for name in wrong})
    assert (merged["id"], merged["jobs"]) == (theirs["id"], [*theirs["jobs"], *(each["id"] for each in strays)])
    assert admin.settled(theirs)["review"]["outdated"] and admin.standing(theirs)[:2] == ("first_reading", "urgent")
    assert admin.found() == [theirs["id"]] and admin.patients("Q") == {}


def test_the_rest_of_a_study_follows_a_visit_that_has_merged(admin):
    def send(number):
        uids = {"StudyInstanceUID": "1.2.3", "SeriesInstanceUID": "1.2.3.4", "SOPInstanceUID": f"1.2.3.4.{number}"}
        return admin.stow(instance(**uids, PatientID="Q", StudyTime="120000"))

    first = send(1)
    theirs = admin.visit(patient="P", taken_at=first["taken_at"])
    assert admin.patch(first["exam_id"], patient="P")["id"] == theirs["id"] == send(2)["exam_id"]


def test_a_refiled_visit_stays_apart_if_it_was_asked_for_or_has_been_read(admin):
    day = {"taken_at": "2026-01-01T12:00:00"}
    admin.visit(patient="P", **day)
    read = admin.settled(admin.single(photograph("left"), patient="R", **day)["exam_id"])
    admin.decide(read, "refer")
    for visit in (read, admin.visit(patient="Q", **day)):
        refiled = admin.patch(visit, patient="P")
        assert (refiled["id"], refiled["jobs"]) == (visit["id"], visit["jobs"])
