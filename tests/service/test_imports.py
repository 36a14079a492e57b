from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from pydicom import Dataset, uid

from store.clinics import update_clinic
from store.records import Draft, get_record, list_records
from tests.listener import listening, reply
from tests.made_dicom import file_bytes, jpeg_dataset, related
from worker.kinds import imports, orthanc
from worker.runner import Runner
from worker.wiring import KINDS

PIXELS = np.full((64, 64, 3), 128, np.uint8)
STUDY = "2.25.7"
LISTED = ("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID")


def photograph(**attributes):
    return jpeg_dataset(PIXELS, StudyInstanceUID=STUDY, **attributes)


@pytest.fixture
def pacs(store, clinic):
    """Holds `instances`, lists two a page, and answers for those in `broken` as that says."""

    def answer(request):
        address = urlsplit(request.path)
        query, last = parse_qs(address.query), address.path.split("/")[-1]
        if last == "changes":
            changes = [
                {"Seq": n, "ID": str(n), "ChangeType": "NewInstance"} for n in range(1, len(server.instances) + 1)
            ]
            return reply(200, {"Changes": changes[int(query["since"][0]) :], "Last": len(changes), "Done": True})
        if last == "tags":
            instance = server.instances[int(address.path.split("/")[-2]) - 1]
            return reply(200, {name: instance.get(name) for name in (*LISTED, "StudyInstanceUID", "Modality")})
        if last == "instances":
            page = server.instances[int(query["offset"][0]) :][:2]
            listed = [Dataset({each[name].tag: each[name] for name in LISTED}).to_json_dict() for each in page]
            return reply(200, listed) if listed else reply(204)
        parts = related(*(file_bytes(each) for each in server.instances if each.SOPInstanceUID == last))
        return server.broken.get(last) or reply(200, parts["content"], **parts["headers"])

    with listening() as server:
        server.answer, server.instances, server.broken = answer, [], {}
        with store.database.write() as connection:
            update_clinic(connection, clinic, pacs_url=server.url)
        yield server


def step(store, record):
    with store.transaction() as transaction:
        transaction.schedule(record.id)
    assert Runner(store, KINDS, "transfer", "test").work_once()
    with store.read() as connection:
        return get_record(connection, record.id)


def new_import(store, clinic):
    fields = imports.ImportFields(study_instance_uid=STUDY)
    return store.create(Draft(kind=imports.PACS_IMPORT, clinic=clinic, input=fields, lane="transfer"))[0]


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
    for _ in range(5):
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


def test_a_feed_waits_for_what_may_pass_and_passes_over_what_will_not(store, clinic, pacs):
    pacs.instances += [photograph(SOPInstanceUID=f"2.25.{number}") for number in range(1, 4)]
    pacs.instances.append(photograph(SOPClassUID=uid.SecondaryCaptureImageStorage, Modality="CT"))
    with store.transaction() as transaction:
        orthanc.start_following(transaction, clinic, pacs.url, after=1)
        feed = orthanc.feed_of(transaction, clinic)
    pacs.broken = {"2.25.2": reply(503)}
    assert {step(store, feed).state["after"] for _ in range(21)} == {1}
    pacs.broken = {"2.25.2": reply(500)}
    assert [step(store, feed).state["after"] for _ in range(22)] == [1] * 20 + [2, 4]
    assert analysed_uids(store, clinic) == ["2.25.3"]
    with store.transaction() as transaction:
        transaction.end(feed.id, "failed")
        orthanc.start_following(transaction, clinic, pacs.url, after=99)
        assert (orthanc.feed_of(transaction, clinic).status, orthanc.feed_of(transaction, clinic).state["after"]) == (
            "running",
            4,
        )
