from contextlib import suppress
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from pydicom import Dataset, uid

from clinical.erasure import erase_photograph, erase_visit
from clinical.imports import ImportFields, draft_import
from store.clinics import update_clinic
from store.records import Urgency, get_record, list_records
from store.tables import tallies
from testkit.listener import listening, reply
from testkit.made_dicom import file_bytes, jpeg_dataset, related
from worker.kinds import imports, orthanc
from worker.runner import MAX_CRASHES, Runner
from worker.wiring import KINDS

PIXELS = np.full((64, 64, 3), 128, np.uint8)
STUDY = "2.25.7"
LISTED = ("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID")


def photograph(pixels=PIXELS, **attributes):
    return jpeg_dataset(pixels, StudyInstanceUID=STUDY, **attributes)


def change_of(instance):
    return {"ID": str(id(instance)), "ChangeType": "NewInstance", "Date": f"{instance.StudyDate}T120000"}


@pytest.fixture
def pacs(store, clinic):
    """Holds `instances`, lists two a page, and answers for those in `broken` as that says."""

    def answer(request):
        address = urlsplit(request.path)
        query, last = parse_qs(address.query), address.path.split("/")[-1]
        if last == "changes":
            log = [{"Seq": n, **change} for n, change in enumerate(map(change_of, server.instances), 1)]
            page = [each for each in log[int(query.get("since", [-1])[0]) :] if each["Seq"] not in server.uncommitted]
            return reply(200, {"Changes": page, "Last": len(log), "Done": True})
        if address.path.startswith("/instances/"):
            instance = next(each for each in server.instances if str(id(each)) == address.path.split("/")[2])
            if last == "file":
                return server.broken.get(instance.SOPInstanceUID) or reply(200, file_bytes(instance))
            return reply(200, {name: instance.get(name) for name in (*LISTED, "StudyInstanceUID", "Modality")})
        if last == "instances":
            page = server.instances[int(query["offset"][0]) :][:2]
            listed = [Dataset({each[name].tag: each[name] for name in LISTED}).to_json_dict() for each in page]
            return reply(200, listed) if listed else reply(204)
        held = {f"{each.SeriesInstanceUID}/instances/{each.SOPInstanceUID}": each for each in server.instances}
        parts = related(file_bytes(held[address.path.rpartition("/series/")[2]]))
        return server.broken.get(last) or reply(200, parts["content"], **parts["headers"])

    store.settings = store.settings.model_copy(update={"orthanc_poll_s": 3600})
    with listening() as server:
        server.answer, server.instances, server.broken, server.uncommitted = answer, [], {}, set()
        with store.database.write() as connection:
            update_clinic(connection, clinic, pacs_url=server.url)
        yield server


def step(store, record):
    with store.transaction() as transaction:
        transaction.schedule(record.id)
    assert Runner(store, KINDS, "transfer", "test").work_once()
    with store.read() as connection:
        return get_record(connection, record.id)


def new_import(store, clinic, **fields):
    return store.create(draft_import(clinic, ImportFields(study_instance_uid=STUDY, **fields)))[0]


def new_feed(store, clinic, pacs, after=0):
    with store.transaction() as transaction:
        orthanc.start_following(transaction, clinic, pacs.url, orthanc.Position(after=after))
        return orthanc.feed_of(transaction, clinic)


def analysed_uids(store, clinic):
    with store.read() as connection:
        return sorted(job.sop_instance_uid for job in list_records(connection, clinic, "job", limit=100))


def test_an_import_accounts_for_every_instance(store, clinic, pacs, monkeypatch):
    monkeypatch.setattr(imports, "STEP_S", -1)
    pacs.instances += [photograph(SOPInstanceUID=f"2.25.{number}") for number in range(1, 5)]
    pacs.instances += [photograph(SOPClassUID=uid.CTImageStorage), photograph(ManufacturerModelName="Fundusight")]
    junk = related(b"junk")
    pacs.broken = {"2.25.2": reply(404), "2.25.3": reply(200, junk["content"], **junk["headers"])}
    record = new_import(store, clinic)
    for _ in range(6):
        assert not record.ended
        record = step(store, record)
    result = imports.ImportResult.model_validate(record.result)
    assert (record.status, len(result.jobs), result.other_instances) == ("succeeded", 2, 2)
    assert {each.sop_instance_uid: each.code for each in result.unread} == {
        "2.25.2": "refused",
        "2.25.3": "unsupported_format",
    }
    assert analysed_uids(store, clinic) == ["2.25.1", "2.25.4"]
    assert sum(request.path.endswith("/2.25.1") for request in pacs.requests) == 1


def test_an_import_outlasts_a_pacs_that_fails_midway(store, clinic, pacs):
    pacs.instances += [photograph(SOPInstanceUID="2.25.1"), photograph(SOPInstanceUID="2.25.2")]
    pacs.broken = {"2.25.2": reply(503)}
    record = step(store, new_import(store, clinic))
    assert (record.status, record.state["last_error"]["code"]) == ("running", "refused")
    pacs.broken = {}
    assert step(store, record).status == "succeeded"
    assert analysed_uids(store, clinic) == ["2.25.1", "2.25.2"]
    assert sum(request.path.endswith("/2.25.1") for request in pacs.requests) == 1


@pytest.mark.parametrize("series", ["2.25.8", "2.25.9"], ids=["overwritten", "in another series"])
@pytest.mark.parametrize("by", ["import", "feed"])
def test_another_picture_under_a_known_uid_is_fetched_and_the_same_one_adds_nothing(store, clinic, pacs, by, series):
    feed = new_feed(store, clinic, pacs) if by == "feed" else None
    for pixels, series_uid, jobs in ((PIXELS, "2.25.8", 1), (PIXELS // 2, series, 2), (PIXELS // 2, series, 2)):
        pacs.instances.append(photograph(pixels, SOPInstanceUID="2.25.1", SeriesInstanceUID=series_uid))
        step(store, feed or new_import(store, clinic))
        assert analysed_uids(store, clinic) == ["2.25.1"] * jobs


def test_an_import_finds_both_pictures_that_share_a_uid(store, clinic, pacs):
    pacs.instances += [photograph(pixels, SOPInstanceUID="2.25.1") for pixels in (PIXELS, PIXELS // 2)]
    pacs.instances.append(photograph(SOPInstanceUID="2.25.2"))
    assert len(step(store, new_import(store, clinic)).result["jobs"]) == 3


@pytest.mark.parametrize(("erased", "erase"), [("exam_id", erase_visit), ("jobs", erase_photograph)])
def test_an_import_and_its_reference_go_with_the_visit(store, clinic, pacs, erased, erase):
    pacs.instances += [photograph(SOPInstanceUID=f"2.25.{number}") for number in (1, 2)]
    ended = step(store, new_import(store, clinic, reference="a name"))
    asked_anew = new_import(store, clinic)
    with store.transaction() as transaction:
        assert get_record(transaction.connection, ended.result["exam_id"]).reference == "a name"
        for record_id in np.atleast_1d(ended.result[erased]):
            assert get_record(transaction.connection, ended.id)
            erase(transaction, get_record(transaction.connection, str(record_id)))
        assert list_records(transaction.connection, clinic, ended.kind, limit=9) == [asked_anew]


def test_a_study_with_nothing_to_analyse(store, clinic, pacs):
    assert step(store, new_import(store, clinic)).error["code"] == "study_not_found"
    pacs.instances.append(photograph(SOPClassUID=uid.CTImageStorage))
    assert step(store, new_import(store, clinic)).error["code"] == "no_photographs"


def test_a_request_names_a_study_and_nothing_else(client, pacs):
    def code(**fields):
        return client.post("/v1/pacs-imports", json=fields).json()["code"]

    assert code(study_instance_uid=STUDY) == "not_configured"
    assert code(study_instance_uid=STUDY, url=pacs.url) == "invalid_request"
    assert code(study_instance_uid="1.2/../3") == code(study_instance_uid="..") == "invalid_request"
    assert pacs.requests == []


def work_off(store):
    runner = Runner(store, KINDS, "transfer", "test")
    while runner.work_once():
        pass


def set_aside(store, clinic):
    with store.read() as connection:
        return list_records(connection, clinic, orthanc.ORTHANC_FETCH, limit=100)


@pytest.mark.parametrize("status", [404, 500, 503])
def test_a_feed_goes_past_an_instance_that_fails_and_fetches_it_once_it_can(store, clinic, pacs, status):
    pacs.instances += [photograph(SOPInstanceUID=f"2.25.{number}") for number in range(1, 4)]
    pacs.instances.append(photograph(SOPClassUID=uid.SecondaryCaptureImageStorage, Modality="CT"))
    pacs.broken = {"2.25.2": reply(status)}
    assert step(store, new_feed(store, clinic, pacs, after=1)).state["after"] == 4
    assert analysed_uids(store, clinic) == ["2.25.3"]
    (fetch,) = set_aside(store, clinic)
    assert {step(store, fetch).status for _ in range(3)} == {"running"}
    pacs.broken = {}
    assert step(store, fetch).status == "succeeded"
    assert analysed_uids(store, clinic) == ["2.25.2", "2.25.3"]


@pytest.mark.filterwarnings("ignore:::pydicom[.].*")
def test_a_photograph_that_the_feed_cannot_read_is_counted_and_can_be_found(store, clinic, pacs, caplog):
    pacs.instances.append(photograph(SOPInstanceUID="2.25.1"))
    pacs.broken = {"2.25.1": reply(200, file_bytes(pacs.instances[0])[:-200])}
    step(store, new_feed(store, clinic, pacs))
    assert [each.orthanc_id for each in caplog.records if hasattr(each, "code")] == [change_of(pacs.instances[0])["ID"]]
    with store.read() as connection:
        assert connection.execute(tallies.select().filter_by(name="pacs_fetch_ended", label="failed")).first()


def test_a_change_that_commits_after_later_ones_is_not_skipped(store, clinic, pacs, monkeypatch):
    pacs.instances += [photograph(SOPInstanceUID=f"2.25.{number}") for number in range(1, 6)]
    pacs.uncommitted = {1, 3, 4}
    feed = step(store, new_feed(store, clinic, pacs))
    assert analysed_uids(store, clinic) == ["2.25.2", "2.25.5"]
    pacs.uncommitted = {1, 4}
    assert list(step(store, feed).state["holes"]) == ["1", "4"]
    assert analysed_uids(store, clinic) == ["2.25.2", "2.25.3", "2.25.5"]

    # However long the feed was away, it looks once more before it gives a number up.
    monkeypatch.setattr(orthanc, "_HOLE_PATIENCE", timedelta(0))
    pacs.uncommitted = {4}
    assert step(store, feed).state["holes"] == {}
    assert analysed_uids(store, clinic) == ["2.25.1", "2.25.2", "2.25.3", "2.25.5"]


def test_a_feed_keeps_its_place_when_it_ends_or_is_set_again(store, clinic, pacs):
    feed = new_feed(store, clinic, pacs, after=4)
    with store.transaction() as transaction:
        transaction.end(feed.id, "failed")
    again = new_feed(store, clinic, pacs, after=99)
    assert (again.status, again.state["after"]) == ("running", 4)


@pytest.mark.parametrize("arrivals", [1, 3], ids=["shorter", "longer"])
def test_a_log_restored_from_a_backup_is_followed_from_where_it_is_new(store, clinic, pacs, arrivals):
    old = photograph(SOPInstanceUID="2.25.1", StudyDate="20250101")
    pacs.instances += [old]
    feed = new_feed(store, clinic, pacs, after=1)
    pacs.instances += (forgotten := [photograph(SOPInstanceUID=f"2.25.{number}") for number in (2, 3)])
    step(store, feed)
    pacs.instances[:] = [old, *(photograph(SOPInstanceUID=f"2.25.{4 + number}") for number in range(arrivals))]
    step(store, feed)
    work_off(store)
    assert analysed_uids(store, clinic) == [each.SOPInstanceUID for each in forgotten + pacs.instances[1:]]


def test_an_instance_that_crashes_the_worker_holds_up_no_other_and_is_not_given_up(store, clinic, pacs, monkeypatch):
    pacs.instances += [photograph(SOPInstanceUID=f"2.25.{number}") for number in range(1, 5)]
    pull = orthanc.pull_or_explain

    def pull_or_die(store, clinic, instance, *more):
        if instance.sop_instance_uid == "2.25.3":
            raise SystemExit
        return pull(store, clinic, instance, *more)

    monkeypatch.setattr(orthanc, "pull_or_explain", pull_or_die)
    feed = new_feed(store, clinic, pacs)
    for _ in range(2 + MAX_CRASHES):
        with suppress(SystemExit):
            work_off(store)
    assert analysed_uids(store, clinic) == ["2.25.1", "2.25.2", "2.25.4"]
    assert sorted(each.status for each in set_aside(store, clinic)) == ["running"] + ["succeeded"] * 3
    feed = step(store, feed)
    assert (feed.status, feed.crashes, feed.state["after"]) == ("running", 0, 4)


def test_the_operator_can_make_a_pacs_s_photographs_batch(store, clinic, pacs, service):
    with store.database.write() as connection:
        update_clinic(connection, clinic, pacs_priority="batch")
    pacs.instances.append(photograph())
    step(store, new_feed(store, clinic, pacs))
    with store.read() as connection:
        assert [job.urgency for job in list_records(connection, clinic, "job", limit=9)] == [Urgency.BATCH]
    with service.client(clinic) as client:
        service.run("clinics", "set", clinic, "--pacs-priority", "batch").check_returncode()
        client.post("/dicomweb/studies", **related(file_bytes(photograph()))).raise_for_status()
        assert [job["input"]["priority"] for job in client.get("/v1/jobs").json()["data"]] == ["batch"]
