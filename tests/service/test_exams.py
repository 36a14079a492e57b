import io
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image, ImageOps

from clinical.fields import JobFields
from clinical.instances import accept_instance
from clinical.progress import cancel_visit
from store.kinds import EXAM, JOB
from store.records import children_of, get_record
from testkit.made_retinas import retina
from testkit.programme import instance
from testkit.support import WAIT, finished, retina_jpeg
from worker.runner import Runner
from worker.wiring import KINDS


def mirrored(jpeg):
    buffer = io.BytesIO()
    ImageOps.mirror(Image.open(io.BytesIO(jpeg))).save(buffer, "JPEG", quality=95)
    return buffer.getvalue()


def post(client, *images, path="/v1/exams", headers=None, **fields):
    files = [("images", ("photograph.jpg", image)) for image in images]
    return client.post(path, files=files, data=fields, headers=headers)


def examined(client, *images, **fields):
    return finished(client, post(client, *images, analyses="quality", **fields))


def jobs_of(client, exam):
    return client.get("/v1/jobs", params={"exam_id": exam["id"]}).json()["data"][::-1]


def test_an_exam_sorts_the_eyes_and_takes_more_photographs(client):
    exam = examined(client, retina_jpeg(), protocol="one-field", reference="visit-17", eye="left")
    left, right = exam["result"]["eyes"]["left"], exam["result"]["eyes"]["right"]
    (job,) = jobs_of(client, exam)
    assert (exam["status"], exam["jobs"], exam["result"]["verdict"]) == ("succeeded", [job["id"]], "retake")
    assert (left["score"], left["verdict"]) == (job["result"]["quality"]["score"], "accept")
    assert (right["score"], right["verdict"], right["missing_fields"]) == (None, "retake", ["macula"])

    exam = finished(client, post(client, mirrored(retina_jpeg()), path=f"/v1/exams/{exam['id']}/images"))
    added = jobs_of(client, exam)[1]
    assert exam["result"]["verdict"] == "accept"
    assert exam["result"]["eyes"]["right"]["best_shots"] == {"macula": added["id"]}
    assert [added["input"][name] for name in ("analyses", "reference", "eye")] == [["quality"], "visit-17", None]

    client.delete(f"/v1/jobs/{added['id']}").raise_for_status()
    exam = client.get(f"/v1/exams/{exam['id']}", headers=WAIT).json()
    assert exam["result"]["eyes"] == {"left": left, "right": right}


def test_the_clinics_protocol_applies_unless_the_exam_names_one(service, clinic):
    with service.client(clinic, exam_protocol="three-field") as client:
        exams = [examined(client, retina_jpeg(), **fields) for fields in ({}, {"protocol": "two-field"})]
    assert [exam["input"]["protocol"] for exam in exams] == ["three-field", "two-field"]
    assert [exam["result"]["eyes"]["left"]["missing_fields"] for exam in exams] == [["disc", "temporal"], ["disc"]]


def test_the_wait_can_end_at_the_result(client):
    response = post(client, retina_jpeg(), path="/v1/exams?until=quality", headers=WAIT, analyses="vessels")
    early, final = response.json()["result"], finished(client, response)["result"]
    assert (early["verdict"], early["photographs"]) == (final["verdict"], final["photographs"])


def test_a_refused_photograph_is_named_and_nothing_is_stored(client):
    response = post(client, retina_jpeg(), b"not a picture")
    assert (response.status_code, response.json()["detail"][:18]) == (415, "Photograph 2 of 2:")
    assert post(client, retina_jpeg(), protocol="seven-field").status_code == 422
    assert client.get("/v1/exams").json()["data"] == client.get("/v1/jobs").json()["data"] == []


def test_the_limit_on_photographs_counts_those_added_later(client):
    assert post(client, *[retina_jpeg()] * 17).status_code == 413
    exam = examined(client, retina_jpeg())
    response = post(client, *[retina_jpeg()] * 16, path=f"/v1/exams/{exam['id']}/images")
    assert (response.status_code, response.json()["code"]) == (413, "too_many_files")
    assert client.get(f"/v1/exams/{exam['id']}").json() == exam


def test_repeated_requests_add_nothing(client):
    def twice(path, key):
        images, headers = (retina_jpeg(), retina_jpeg()), {"Idempotency-Key": key}
        first, second = (post(client, *images, path=path, headers=headers, analyses="quality") for _ in range(2))
        assert (second.headers["Location"], second.headers["Idempotent-Replayed"]) == (
            first.headers["Location"],
            "true",
        )
        assert post(client, retina_jpeg(), path=path, headers=headers).json()["code"] == "idempotency_key_reused"
        return finished(client, second)

    exam = twice("/v1/exams", "visit")
    assert len(exam["jobs"]) == 2
    assert len(twice(f"/v1/exams/{exam['id']}/images", "retakes")["jobs"]) == 4


def test_an_exam_is_its_clinics_alone_and_is_deleted_with_its_jobs(client, other_client):
    exam = examined(client, retina_jpeg())
    path = f"/v1/exams/{exam['id']}"
    attempts = (
        other_client.get(path),
        other_client.delete(path),
        post(other_client, retina_jpeg(), path=f"{path}/images"),
    )
    assert [response.status_code for response in attempts] == [404] * 3
    assert (client.get("/v1/exams").json()["data"], other_client.get("/v1/exams").json()["data"]) == ([exam], [])
    assert client.delete(path).status_code == 204
    assert client.get(path).status_code == client.get(f"/v1/jobs/{exam['jobs'][0]}").status_code == 404


@pytest.fixture
def arrive(store, clinic, tmp_path):
    """Adds a photograph to one study's exam, and returns the exam's id."""

    def add(_=None):
        upload = tmp_path / f"{uuid.uuid4()}.dcm"
        upload.write_bytes(instance(retina()[::3, ::3], StudyInstanceUID="1.2.3"))
        return accept_instance(store, clinic, upload, JobFields(analyses="quality"))[0].parent_id

    return add


def worked(store, exam_id):
    runner = Runner(store, KINDS, "analysis", "test")
    while runner.work_once():
        pass
    with store.read() as connection:
        return get_record(connection, exam_id)


def test_a_study_has_one_exam_which_ends_when_quiet_and_opens_again(store, arrive):
    with ThreadPoolExecutor(3) as threads:
        (exam_id,) = set(threads.map(arrive, range(3)))
    store.settings = store.settings.model_copy(update={"exam_quiet_s": 3600})
    exam = worked(store, exam_id)
    assert (exam.kind, exam.status, len(exam.result["photographs"])) == (EXAM, "running", 3)

    store.settings = store.settings.model_copy(update={"exam_quiet_s": 1})
    for count in (4, 5):
        arrive()
        with store.read() as connection:
            reopened = get_record(connection, exam_id)
        assert (reopened.status, reopened.result) == ("running", None)
        worked(store, exam_id)
        time.sleep(1.1)
        exam = worked(store, exam_id)
        assert (exam.status, len(exam.result["photographs"])) == ("succeeded", count)


def test_canceling_an_exam_cancels_its_jobs_until_another_photograph_comes(store, arrive):
    exam_id = arrive()
    with store.transaction() as transaction:
        cancel_visit(transaction, get_record(transaction.connection, exam_id))
        assert [job.status for job in children_of(transaction.connection, exam_id, JOB)] == ["canceled"]
    assert worked(store, exam_id).status == "canceled"
    arrive()
    first, second = worked(store, exam_id).result["photographs"]
    assert first["use"] == "not_analysed" and second["score"]
