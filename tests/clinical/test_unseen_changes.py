"""What one reader, site or correction must not undo or reveal of another's."""

import io
import json
import zipfile
from datetime import timedelta

import pytest

from clinical.reading import release_second_readings
from store.access_tables import keys
from store.tables import now
from testkit.listener import listening
from testkit.programme import address
from testkit.scripted import photograph
from testkit.transfers import drop_transfers, transfer

DETACHED = {"left": {"findings": ["detachment"]}}
SEVERE = {"left": {"retinopathy_grade": 3}}


@pytest.fixture
def readers(admin):
    admin.configure(second_reading_percent=0)
    return [admin.colleague("grader", name) for name in ("First", "Second")]


def test_a_second_reader_who_agrees_does_not_put_off_an_emergency(admin, readers):
    (first, second), visit = readers, admin.visit()
    first.decide(visit, "urgent", eyes=DETACHED)
    today = first.read(visit)["follow_up"]["due_on"]
    assert second.decide(visit, "urgent", eyes=SEVERE, due_on="2099-01-01")["final"]
    follow_up = admin.read(visit)["follow_up"]
    assert (follow_up["emergency"], follow_up["due_on"]) == (True, today)


def test_a_signed_emergency_lasts_until_the_last_reader_has_replaced_it(admin, readers):
    visit = admin.visit()
    for reader in readers:
        reader.decide(visit, "urgent", eyes=DETACHED)
    for reader, is_emergency in zip(readers, (True, False), strict=True):
        reader.decide(visit, "urgent", eyes=SEVERE)
        assert reader.read(visit)["follow_up"]["emergency"] == is_emergency


@pytest.mark.parametrize("second_day", [None, "2098-06-01"])
def test_the_earlier_of_two_readers_days_holds(admin, readers, second_day):
    (first, second), visit = readers, admin.visit()
    first.decide(visit, "refer", due_on="2098-01-01")
    second.decide(visit, "refer", due_on=second_day)
    assert admin.read(visit)["follow_up"]["due_on"] == "2098-01-01"


def test_switching_second_reading_off_softens_no_reading_unseen(admin, readers):
    (first, second), visit = readers, admin.visit()
    first.decide(visit, "urgent")
    admin.exam(photograph("left"), to=visit, analyses="")
    second.decide(visit, "routine")
    admin.configure(second_reading_percent=None)
    with admin.store.transaction() as transaction:
        assert release_second_readings(transaction, admin.clinic) == 0
    assert (second.standing(visit), second.next()) == (("first_reading", "urgent", "preliminary"), visit["id"])
    assert second.decide(visit, "routine", 422)["code"] == "note_required"


@pytest.mark.parametrize("ending", ["revoked_at", "expires_at"])
def test_a_reading_is_masked_from_every_key_of_whoever_can_sign(admin, readers, ending):
    (first, _), visit, officer = readers, admin.visit(), admin.colleague("officer", "Second")
    first.decide(visit, "urgent")
    assert (officer.read(visit)["reviews"], officer.found(level="urgent")) == ([], [])
    with admin.store.database.write() as connection:
        signing = keys.update().filter_by(clinic=admin.clinic, name="Second", role="grader")
        connection.execute(signing.values({ending: now() - timedelta(seconds=1)}))
    assert officer.found(level="urgent") == [visit["id"]]


def test_an_export_does_not_tell_a_second_reader_that_a_report_went_early(admin, readers):
    def reports_sent(key):
        archive = zipfile.ZipFile(io.BytesIO(key.request("GET", f"{address(visit['patient_id'])}/export").content))
        return [each["report"] for each in json.loads(archive.read("patient.json"))["reports_sent"]]

    visit = admin.visit(patient="P", drawable=True)
    drop_transfers(admin)
    with listening() as listener:
        admin.configure(record_url=listener.url)
        readers[0].decide(visit, "urgent")
        transfer(admin)
    assert (reports_sent(admin.colleague("officer")), reports_sent(admin)) == (["preliminary"], [])


def test_a_misfiled_photograph_leaves_no_reference_in_the_visit_that_it_opened(admin):
    misfiled = admin.single(photograph("left"), patient="A", reference="B's order")
    admin.single(photograph("right"), patient="A", reference="A's order")
    assert admin.request("PATCH", address(misfiled), json={"patient": "B"}).is_success
    assert admin.read(misfiled["exam_id"])["input"]["reference"] == "A's order"


def test_a_site_does_not_learn_when_a_patient_was_first_seen_elsewhere(admin):
    north, south = admin.site_key("north"), admin.site_key("south")
    north.visit(patient="P")
    visit = south.visit(patient="P")
    assert south.read(visit["patient_id"])["created_at"] == visit["created_at"]


def test_an_undated_archive_is_no_later_visit_that_closes_a_recall(admin):
    visit = admin.visit(patient="P", taken_at="2024-05-01")
    admin.decide(visit, "routine")
    archive = admin.visit(patient="P", priority="batch")
    assert admin.read(visit)["follow_up"]["state"] == "open"
    admin.patch(archive, taken_at="2025-05-01")
    assert admin.read(visit)["follow_up"]["state"] == "attended"


def test_a_recall_opens_again_when_the_later_visit_loses_its_photographs_to_another_patient(admin):
    visit = admin.visit(patient="P", taken_at="2024-05-01")
    admin.decide(visit, "routine")
    later, others = admin.visit(patient="P"), admin.visit(patient="Q")
    admin.decide(later, "refer")
    for job in later["jobs"]:
        admin.patch(job, exam_id=others["id"])
    assert admin.settled(visit)["follow_up"]["state"] == "open"
