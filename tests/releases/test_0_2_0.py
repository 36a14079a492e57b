"""What release 0.2.0 stored, reviews included, opens whole under today's rules."""

import io
import json
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from clinical.upgrading import upgrade_stored
from service.app import create_app
from store.database import SQLITE_FILE
from store.settings import Settings
from store.store import Store
from testkit.made_visits import pages_of
from testkit.programme import UIDS, Programme, address, instance
from tests.releases.upgrading import as_far_as, unpack

TOLD = json.loads((Path(__file__).parent / "0.2.0" / "replies.json").read_text())
OLD = TOLD["replies"]


@contextmanager
def upgraded(settings):
    store = Store(settings)
    store.database.migrate()
    # A second time changes nothing.
    for _ in range(2):
        upgrade_stored(store)
    store.database.close()
    with TestClient(create_app(store.settings)) as api:
        programme = Programme(api, "clinic")
        programme.headers = TOLD["headers"]["admin"]
        yield programme


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def admin(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with upgraded(Settings(data_dir=folder / "data", **unpack("0.2.0", request, folder))) as programme:
        programme.work()
        yield programme


def test_a_visit_that_was_never_compared_gets_its_history(tmp_path):
    """As were those that 0.2.0 took over from 0.1.0."""
    unpack("0.2.0", SimpleNamespace(param="sqlite"), tmp_path)
    with closing(sqlite3.connect(tmp_path / "data" / SQLITE_FILE)) as database, database:
        database.execute("DELETE FROM records WHERE kind = 'comparison'")
    with upgraded(Settings(data_dir=tmp_path / "data")) as admin:
        assert admin.read(OLD["signed"])["history"]["left"]["previous_exam_id"] == OLD["earlier"]["id"]


def test_every_record_and_review_says_what_it_said(admin):
    changed = {"new_protocol": {"review"}, "NFD": {"patient_id"}, "loose": {"exam_id"}}
    for name, old in OLD.items():
        kept = {field: value for field, value in old.items() if field not in {"version", *changed.get(name, ())}}
        assert as_far_as(kept, admin.read(old)) == kept, name
    for name, old in TOLD["reviews"].items():
        expected = [each | {"outdated": each["outdated"] or name == "new_protocol"} for each in old]
        assert as_far_as(expected, admin.get(f"{address(OLD[name])}/reviews")["data"]) == expected, name


def test_each_visit_has_its_standing_and_none_a_follow_up(admin):
    exams = {name: admin.read(OLD[name]) for name in ("signed", "retaken", "refiled", "new_protocol", "NFD")}
    assert {name: tuple(each["standing"].values()) for name, each in exams.items()} == {
        "signed": ("signed", "refer", "amended"),
        "retaken": ("first_reading", "urgent", "preliminary"),
        "refiled": ("first_reading", "routine", "preliminary"),
        "new_protocol": ("first_reading", "routine", "preliminary"),
        "NFD": ("signed", "refer", "final"),
    }
    assert admin.found(reviewed=False, order="worst")[0] == OLD["retaken"]["id"]
    assert admin.found(reviewer="grader one", order="signed") == [OLD["NFD"]["id"], OLD["signed"]["id"]]
    assert admin.found(order="due") == []
    assert [name for name, each in exams.items() if each["review"]["other_patient"]] == ["refiled"]


def test_a_signed_visit_keeps_its_report_and_gains_its_findings(admin):
    exam = admin.read(OLD["signed"])
    assert {"code": "exudates.present", "state": "suspected"}.items() <= next(
        each for each in exam["result"]["eyes"]["left"]["findings"] if each["code"] == "exudates.present"
    ).items()
    assert "left" in {each["eye"] for each in exam["result"]["triage"]["reasons"]}
    seen = admin.get(f"{address(exam)}/reviews/{exam['review']['id']}")["seen"]
    assert (seen["result"], seen["history"]["left"]) == (OLD["signed"]["result"], exam["history"]["left"])
    for artifact in exam["artifacts"].values():
        admin.request("GET", artifact).raise_for_status()
    report = str(pages_of(admin.request("GET", exam["artifacts"]["report.pdf"]).content))
    assert "Grader One" in report and "Exudates." in report and "First thoughts" not in report


def test_what_was_erased_or_refiled_is_gone_from_what_reviews_saw(admin):
    bereft, refiled = (
        admin.get(f"{address(OLD[name])}/reviews/{OLD[name]['review']['id']}")["seen"] for name in ("bereft", "refiled")
    )
    assert (list(bereft["jobs"]), bereft["result"], refiled["patient_id"]) == (OLD["bereft"]["jobs"], None, None)


def test_patients_and_photographs_come_under_todays_filing(admin):
    assert admin.found(patient="jose") == [OLD["NFD"]["id"], OLD["NFC"]["id"]] and len(admin.patients("José1")) == 1
    assert admin.found(patient="P-2") == [admin.read(OLD["loose"])["exam_id"]]
    study = admin.read(OLD["study"])
    assert [study[name] for name in ("patient_name", "birth_date", "sex", "accession")] == [
        "Test, Fundus",
        "1960-01-02",
        "female",
        "A1",
    ]
    assert admin.post(f"{address(OLD['withdrawn'])}/reruns", 409)["code"] == "superseded"
    assert admin.stow(instance(StudyInstanceUID=UIDS["StudyInstanceUID"], PatientID="P-3"))["exam_id"] == study["id"]


def test_an_old_photograph_is_analysed_again_to_be_compared_with_a_new_one(admin):
    (earlier,) = OLD["earlier"]["jobs"]
    original = admin.request("GET", f"{address(earlier)}/artifacts/original").content
    later = admin.job(original, analyses="exudates", exudate_method="rbf")
    admin.work()
    comparison = admin.settled(admin.post("/v1/comparisons", 202, jobs=[earlier, later["id"]]))
    assert comparison["result"]["omitted"].get("exudates") != "different_methods"
    assert comparison["result"]["exudates"]["gained_mm2"] == comparison["result"]["exudates"]["lost_mm2"] == 0
    assert Image.open(io.BytesIO(admin.request("GET", comparison["artifacts"]["change.png"]).content)).size
    assert admin.read(earlier)["result"]["exudates"]["method"] != "rbf"
