import io

import numpy as np
import pytest
from dicomweb_client import DICOMwebClient
from fastapi.testclient import TestClient
from pydicom import Dataset, dcmread, uid

from service.app import create_app
from store.keys import create_key
from testkit.databases import on_new_database
from testkit.made_dicom import file_bytes, jpeg_dataset, photograph_dataset, related
from testkit.made_files import retina
from testkit.programs import wait_until
from testkit.support import finished, post_job

# No fundus, so that their jobs end with the verdict.
PIXELS = np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8)
STUDIES = "/dicomweb/studies"

pytestmark = pytest.mark.filterwarnings("ignore:::pydicom[.].*")


@pytest.fixture(scope="module")
def small_api(tmp_path_factory):
    """The API alone, with small limits."""
    limits = {"max_upload_bytes": 40_000, "max_pixels": 10_000, "max_queued_jobs": 20}
    with TestClient(create_app(on_new_database(tmp_path_factory.mktemp("stow"), **limits))) as client:
        yield client


@pytest.fixture
def api(small_api, clinic):
    """With the key of a new clinic."""
    with small_api.app.state.shared.store.database.write() as connection:
        small_api.headers["Authorization"] = f"Bearer {create_key(connection, clinic)}"
    return small_api


def photograph(**attributes):
    return file_bytes(jpeg_dataset(PIXELS, **attributes))


def jobs(client, **filters):
    return client.get("/v1/jobs", params={"limit": 100, **filters}).json()["data"]


def outcome(response):
    """The status, the number stored, and each failure's reason."""
    assert response.headers["content-type"] == "application/dicom+json"
    reply = Dataset.from_json(response.json())
    failures = [*reply.get("FailedSOPSequence", []), *reply.get("OtherFailuresSequence", [])]
    return response.status_code, len(reply.get("ReferencedSOPSequence", [])), [each.FailureReason for each in failures]


def test_a_study_from_dicomweb_client_forms_one_exam(service, client, other_client):
    study = uid.generate_uid()
    photographs = [
        jpeg_dataset(PIXELS, StudyInstanceUID=study),
        photograph_dataset(PIXELS.astype(np.uint16) * 257, StudyInstanceUID=study),
        jpeg_dataset(PIXELS, StudyInstanceUID=study, SOPClassUID=uid.VLPhotographicImageStorage),
        jpeg_dataset(PIXELS, StudyInstanceUID=study, SOPClassUID=uid.SecondaryCaptureImageStorage),
    ]
    sender = DICOMwebClient(
        f"{service.url}/dicomweb", headers={"Authorization": client.headers["Authorization"]}, chunk_size=4096
    )
    reply = sender.store_instances(photographs, study)
    sent = [each.SOPInstanceUID for each in photographs]
    assert [each.ReferencedSOPInstanceUID for each in reply.ReferencedSOPSequence] == sent
    wait_until(lambda: all(job["ended_at"] for job in jobs(client)))
    found = jobs(client, study_instance_uid=study)
    assert {job["input"]["sop_instance_uid"]: job["status"] for job in found} == dict.fromkeys(sent, "succeeded")
    assert len({job["exam_id"] for job in found} - {None}) == 1
    original = reply.ReferencedSOPSequence[0].RetrieveURL
    assert client.get(original).headers["content-type"] == "application/dicom"
    assert other_client.get(original).status_code == 404
    other_client.post(STUDIES, **related(file_bytes(photographs[0])))
    assert jobs(other_client)[0]["exam_id"] != found[0]["exam_id"]


@pytest.mark.parametrize(
    "style",
    [
        {"boundary": "a" * 36 + "-" + "b" * 36, "quote": "", "ending": b"--"},
        {"preamble": b"\r\n"},
        {"preamble": b"Text\r\n"},
    ],
)
def test_the_bodies_that_senders_write(api, style):
    assert outcome(api.post(STUDIES, **related(photograph(), photograph(), **style))) == (200, 2, [])


def test_a_resent_instance_makes_no_second_job(api):
    dataset = photograph_dataset(PIXELS)
    first = file_bytes(dataset)
    dataset.compress(uid.RLELossless, generate_instance_uid=False)
    assert outcome(api.post(STUDIES, **related(first, first))) == (200, 2, [])
    assert outcome(api.post(STUDIES, **related(file_bytes(dataset)))) == (200, 1, [])
    assert len(jobs(api)) == 1


def test_another_picture_under_a_known_uid_is_not_lost(api):
    uids = {"StudyInstanceUID": uid.generate_uid(), "SOPInstanceUID": uid.generate_uid()}
    first, second = (file_bytes(jpeg_dataset(pixels, **uids)) for pixels in (PIXELS, 255 - PIXELS))
    assert outcome(api.post(STUDIES, **related(first, second, first, second))) == (200, 4, [])
    assert {api.get(job["artifacts"]["original"]).content for job in jobs(api)} == {first, second}
    assert len(jobs(api)) == 2


def test_each_different_frame_gets_a_job(api):
    twins, pair = file_bytes(jpeg_dataset(PIXELS, PIXELS)), file_bytes(jpeg_dataset(PIXELS, 255 - PIXELS))
    assert outcome(api.post(STUDIES, **related(twins, pair, pair))) == (200, 3, [])
    assert sorted(job["input"]["frame_index"] for job in jobs(api)) == [0, 0, 1]


def test_another_frame_beside_a_known_one_is_not_lost(api):
    uids = {"StudyInstanceUID": uid.generate_uid(), "SOPInstanceUID": uid.generate_uid()}
    first, second = (file_bytes(jpeg_dataset(PIXELS, other, **uids)) for other in (255 - PIXELS, PIXELS // 2))
    assert outcome(api.post(STUDIES, **related(first, second, first, second))) == (200, 4, [])
    assert sorted(job["input"]["frame_index"] for job in jobs(api)) == [0, 1, 1]


def test_an_instance_whose_job_is_being_deleted_gets_a_new_one(api):
    dataset = jpeg_dataset(PIXELS)
    folder = api.app.state.shared.store.settings.data_dir
    earlier = set(folder.rglob("original"))
    api.post(STUDIES, **related(file_bytes(dataset)))
    (upload,) = set(folder.rglob("original")) - earlier
    upload.unlink()
    dataset.PatientID = "CORRECTED"
    assert outcome(api.post(STUDIES, **related(file_bytes(dataset)))) == (200, 1, [])
    assert len(jobs(api)) == 2


def video():
    dataset = jpeg_dataset(PIXELS)
    dataset.file_meta.TransferSyntaxUID = uid.MPEG2MPML
    return file_bytes(dataset)


@pytest.mark.parametrize(
    ("bad", "status", "reason"),
    [
        (lambda: b"junk", 400, 0xC000),
        (lambda: b"", 400, 0xC000),
        (lambda: photograph()[:-500], 409, 0xC000),
        (lambda: photograph(StudyInstanceUID=None), 409, 0xC000),
        (lambda: photograph(SOPClassUID=uid.CTImageStorage), 409, 0x0122),
        (video, 409, 0xC122),
        (lambda: photograph() + bytes(100_000), 413, 0xA700),
        (lambda: file_bytes(jpeg_dataset(np.zeros((101, 100, 3), np.uint8))), 413, 0xA700),
    ],
)
def test_a_bad_part_loses_no_good_one(api, bad, status, reason):
    assert outcome(api.post(STUDIES, **related(bad()))) == (status, 0, [reason])
    assert api.get("/v1/exams").json()["data"] == []
    assert outcome(api.post(STUDIES, **related(photograph(), bad(), photograph()))) == (202, 2, [reason])
    assert len(jobs(api)) == 2


def test_a_body_that_breaks_off_keeps_its_whole_parts(api):
    request = related(photograph(), photograph())
    assert outcome(api.post(STUDIES, **request | {"content": request["content"][:-100]})) == (202, 1, [0xC000])


def test_another_study_than_the_one_addressed(api):
    assert outcome(api.post(f"{STUDIES}/1.2.3", **related(photograph()))) == (409, 0, [0x0110])
    assert outcome(api.post(f"{STUDIES}/1.2.3", **related(photograph(StudyInstanceUID="1.2.3")))) == (200, 1, [])


def test_own_results_are_acknowledged_but_not_analysed(api):
    classes = (uid.SecondaryCaptureImageStorage, uid.SegmentationStorage)
    results = [photograph(SOPClassUID=each, ManufacturerModelName="Fundusight") for each in classes]
    assert outcome(api.post(STUDIES, **related(*results))) == (200, 2, [])
    assert jobs(api) == []


def test_a_full_queue_asks_for_a_later_attempt(api):
    parts = [photograph() for _ in range(21)]
    response = api.post(STUDIES, **related(*parts))
    assert (response.status_code, response.json()["code"]) == (429, "queue_full")
    assert outcome(api.post(STUDIES, **related(*parts[:20]))) == (200, 20, [])


def test_requests_that_are_not_stow(api):
    for media_type in ("application/dicom", 'multipart/related; type="application/dicom+json"; boundary=b'):
        assert api.post(STUDIES, content=photograph(), headers={"Content-Type": media_type}).status_code == 415
    assert api.post(STUDIES, **related()).status_code == 400
    assert api.post(STUDIES, **related(bytes(2_000_000))).status_code == 413
    assert outcome(api.post(STUDIES, **related(*[b"junk"] * 1001)))[2][-1] == 0xA700
    del api.headers["Authorization"]
    assert api.post(STUDIES, **related(photograph())).status_code == 401


def test_a_rerun_with_the_right_eye_corrects_a_wrong_laterality(client):
    dataset = jpeg_dataset(retina(600, 600))
    dataset.ImageLaterality = "R"
    first = finished(client, post_job(client, file_bytes(dataset), analyses="quality"))
    rerun = finished(client, client.post(f"/v1/jobs/{first['id']}/reruns", json={"eye": "left"}))
    assert [each["code"] for each in first["result"]["quality"]["reasons"]] == ["wrong_eye"]
    assert (rerun["result"]["quality"]["verdict"], rerun["result"]["quality"]["reasons"]) == ("accept", [])
    pictures = [dcmread(io.BytesIO(client.get(job["artifacts"]["overlay.dcm"]).content)) for job in (first, rerun)]
    assert [(each.ImageLaterality, each.SeriesDescription) for each in pictures] == [
        ("R", "Fundusight overlay - RETAKE"),
        ("L", "Fundusight overlay"),
    ]
