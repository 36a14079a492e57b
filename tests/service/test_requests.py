"""What the API accepts and refuses, on an API with tight limits and no workers."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from benchmarks.faults.traffic import metric
from service.http.limits import RateLimit
from store.errors import RefusedError
from testkit.made_cubes import made_cube, save_npz
from testkit.programs import Service, wait_until
from testkit.support import WAIT, post_job, retina_jpeg

_BATCH_DEPTH = 'fundusight_queue_depth{queue="batch"}'
_EDGE = {"Content-Type": "multipart/form-data; boundary=edge"}
_IMAGE_PART = b'--edge\r\nContent-Disposition: form-data; name="image"; filename="a.jpg"\r\n\r\n'


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    limits = {"max_upload_bytes": 500_000, "max_pixels": 500_000, "max_queued_jobs": 2, "max_uploads": 50}
    with Service(
        tmp_path_factory.mktemp("api"), workers=0, metrics_token="operator", idle_timeout_s=4, **limits
    ) as api:
        yield api


def assert_problem(response, status, code):
    assert response.headers["Content-Type"] == "application/problem+json"
    problem = response.json()
    assert (response.status_code, problem["status"], problem["code"]) == (status, status, code)
    assert problem["request_id"] == response.headers["X-Request-Id"]


def start_upload(client, length):
    """A connection on which an upload has begun and then stalls."""
    connection = socket.create_connection((client.base_url.host, client.base_url.port), timeout=60)
    headers = {"Host": "test", "Authorization": client.headers["Authorization"], "Content-Length": length, **_EDGE}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    connection.sendall(f"POST /v1/jobs HTTP/1.1\r\n{head}\r\n".encode() + _IMAGE_PART)
    return connection


@pytest.mark.parametrize(
    ("request_parts", "status", "code"),
    [
        ({"files": {"image": b""}}, 422, "empty_file"),
        ({"files": {"image": b"%PDF-1.7 not a picture"}}, 415, "unsupported_format"),
        ({"files": {"image": retina_jpeg(800)}}, 413, "image_too_large"),
        ({"files": {"image": bytes(500_001)}}, 413, "upload_too_large"),
        ({"files": [("image", retina_jpeg())] * 2}, 413, "too_many_files"),
        ({"files": {"file": retina_jpeg()}}, 422, "invalid_request"),
        ({"files": {"eye": (None, "left")}}, 422, "invalid_request"),
        ({"files": {"image": retina_jpeg()}, "data": {"eye": "middle"}}, 422, "invalid_request"),
        ({"files": {"image": retina_jpeg()}, "data": {"analyses": "quality,iris"}}, 422, "invalid_request"),
        ({"files": {"image": retina_jpeg()}, "data": {"eye": ["left", "right"]}}, 422, "invalid_request"),
        ({"files": {"image": retina_jpeg()}, "data": {"reference": b"\xff"}}, 400, "malformed_body"),
        ({"files": {"image": retina_jpeg()}, "data": {"spectral_model": "none"}}, 404, "not_found"),
        ({"content": retina_jpeg()}, 415, "unsupported_media_type"),
        ({"content": _IMAGE_PART + retina_jpeg(), "headers": _EDGE}, 400, "malformed_body"),
        ({"content": b"x", "headers": {"Content-Type": "multipart/form-data"}}, 400, "malformed_body"),
    ],
    ids=lambda value: "" if isinstance(value, dict) else None,
)
def test_a_bad_upload_is_refused_by_name_and_leaves_nothing(client, service, request_parts, status, code):
    assert_problem(client.post("/v1/jobs", **request_parts), status, code)
    assert client.get("/v1/jobs").json()["data"] == []
    assert list((service.settings.data_dir / "scratch").iterdir()) == []


def test_fields_as_browsers_and_scripts_send_them(client):
    given = post_job(client, eye="", analyses=["vessels", " drusen, quality"]).json()["input"]
    assert (given["eye"], given["analyses"]) == (None, ["vessels", "drusen", "quality"])


def test_the_frameworks_own_errors_are_problems_too(client, service):
    assert_problem(httpx.get(f"{service.url}/v1/jobs"), 401, "unauthorized")
    assert_problem(client.get("/v1/jobs", headers={"Authorization": "Bearer wrong"}), 401, "unauthorized")
    assert_problem(client.get("/v1/nothing"), 404, "not_found")
    assert_problem(client.put("/v1/jobs"), 405, "method_not_allowed")
    assert_problem(client.get("/v1/jobs", params={"limit": 0}), 422, "invalid_request")
    assert_problem(client.post("/v1/jobs/search", json={"reference": "x" * 2_000_000}), 413, "upload_too_large")


def test_a_declared_size_past_the_limit_is_refused_before_the_body(client):
    with start_upload(client, 10**10) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_stalled_uploads_time_out_and_hold_up_nobody(client, other_client, service):
    scratch = service.settings.data_dir / "scratch"
    with ExitStack() as stack:
        stalled = [stack.enter_context(start_upload(client, 100_000)) for _ in range(51)]
        assert post_job(other_client).status_code == 202
        answers = [connection.recv(12).split()[1] for connection in stalled]
    assert sorted(answers) == [b"408"] * 50 + [b"429"]
    assert list(scratch.iterdir()) == []


def test_a_full_batch_queue_leaves_room_for_captures_and_other_clinics(service, client, other_client):
    operator = httpx.Client(base_url=service.url, headers={"Authorization": "Bearer operator"}, timeout=60)
    waiting_before = metric(operator, _BATCH_DEPTH)
    batch = [post_job(client, headers={"Idempotency-Key": key}, priority="batch") for key in "abca"]
    assert batch[3].json()["id"] == batch[0].json()["id"]
    assert_problem(batch[2], 429, "queue_full")
    assert "Retry-After" in batch[2].headers
    assert post_job(client).status_code == post_job(other_client, priority="batch").status_code == 202
    assert metric(client, _BATCH_DEPTH) == 2
    assert metric(operator, _BATCH_DEPTH) == waiting_before + 3


def test_a_repeat_is_answered_even_when_a_new_request_would_be_refused(service, clinic, tmp_path):
    client = service.client(clinic, pacs_url=f"{service.url}/nowhere")
    two_images = {"files": [("images", retina_jpeg(300))] * 2}
    cubes = [("cubes", path.read_bytes()) for n in range(2) for path in save_npz(tmp_path / str(n), made_cube(n))]
    requests = {}

    def first(path, **content):
        requests[path] = content
        return client.post(path, **content, headers={"Idempotency-Key": path}).raise_for_status().json()

    exam = first("/v1/exams", **two_images)
    first(f"/v1/exams/{exam['id']}/images", **two_images, data={"priority": "batch"})
    first("/v1/comparisons", json={"jobs": exam["jobs"]})
    first("/v1/spectral-models", files=cubes)
    first("/v1/pacs-imports", json={"study_instance_uid": "2.25.1"})
    client = service.client(clinic, pacs_url=None)
    for path, content in requests.items():
        refusal = next(reply for _ in range(9) if (reply := client.post(path, **content)).is_error)
        assert refusal.json()["code"] in ("queue_full", "not_configured")
        repeat = client.post(path, **content, headers={"Idempotency-Key": path})
        assert (repeat.status_code, repeat.headers["Idempotent-Replayed"]) == (202, "true"), path


def test_more_waiting_polls_than_threads_all_hear_of_a_cancel(client):
    url = post_job(client).headers["Location"]
    assert client.get(url, headers={"Prefer": "wait=1"}).json()["status"] == "queued"
    with ThreadPoolExecutor(60) as threads:
        waiting = [threads.submit(client.get, url, headers=WAIT) for _ in range(60)]
        assert client.post(f"{url}/cancel").json()["status"] == "canceled"
    assert {each.result().json()["status"] for each in waiting} == {"canceled"}


def test_the_rate_limit_is_each_clinics_own():
    limit = RateLimit(per_second=1)
    with pytest.raises(RefusedError, match="1 requests a second"):
        for _ in range(1000):
            limit.take("greedy")
    limit.take("modest")


def test_readiness_names_what_is_missing(client):
    response = client.get("/readyz")
    assert response.status_code == 503
    assert response.json() == {"ready": False, "database": True, "storage": True, "broker": True, "workers": False}


def test_no_patient_data_reaches_the_log_and_none_outlives_a_delete(client, service, clinic):
    data = service.settings.data_dir
    response = client.post("/v1/jobs", files={"image": ("Doe_Jane.jpg", retina_jpeg())}, data={"reference": "Doe_Jane"})
    job = response.json()
    client.get("/v1/jobs?reference=Doe_Jane")
    client.get("/v1/jobs/Doe_Jane")
    client.get(job["artifacts"]["original"])
    # A download's scratch folder goes just after its last byte.
    wait_until(lambda: not any((data / "scratch").iterdir()), 60)
    assert [path for path in (data, *data.rglob("*")) if path.stat().st_mode & 0o077] == []
    assert list(data.rglob(job["id"]))
    client.delete(f"/v1/jobs/{job['id']}")
    assert list(data.rglob(job["id"])) == []
    wait_until(lambda: not any(b"Doe_Jane" in path.read_bytes() for path in data.rglob("*") if path.is_file()), 60)

    log = service.log.read_text()
    key = client.headers["Authorization"].removeprefix("Bearer ")
    assert response.headers["X-Request-Id"] in log and job["id"] in log
    assert "Doe_Jane" not in log and key not in log
    trail = [json.loads(line) for line in service.run("audit", "--record", job["id"]).stdout.splitlines()]
    assert {entry["action"] for entry in trail} == {"create_job", "get_artifact", "delete"}
    assert all(entry["clinic"] == clinic and key.startswith(entry["actor"]) for entry in trail)


def test_the_api_docs_load_nothing_from_elsewhere(client):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert addresses
    assert all(address.startswith("/") and client.get(address).is_success for address in addresses)
