"""The job routes, on both deployments."""

import io

import numpy as np
import pytest
from PIL import Image

from service.views.jobs import Job
from testkit.support import WAIT, finished, post_job, retina_jpeg


@pytest.fixture(params=["default", "production"])
def api(request):
    return (
        request.getfixturevalue("service") if request.param == "default" else request.getfixturevalue("production").api
    )


@pytest.fixture
def client(api, clinic):
    return api.client(clinic)


@pytest.fixture
def other_client(api, clinic):
    return api.client(f"other-{clinic}")


def quick_job(client, **fields):
    return finished(client, post_job(client, retina_jpeg(300), analyses="quality", **fields))


def ids(response):
    return [job["id"] for job in response.raise_for_status().json()["data"]]


def test_a_photograph_becomes_a_verdict_masks_and_a_cube(client):
    response = post_job(client, reference="visit-17")
    assert response.status_code == 202
    assert response.headers["Location"] == f"/v1/jobs/{response.json()['id']}"
    assert client.get(response.headers["Location"], params={"until": "quality"}, headers=WAIT).json()["result"][
        "quality"
    ]

    job = finished(client, response)
    assert (job["status"], job["error"], job["input"]["reference"]) == ("succeeded", None, "visit-17")
    assert job["result"]["quality"]["verdict"] == "accept"
    assert Job.model_validate(job).model_dump(mode="json") == job
    assert client.get("/v1/jobs").json() == {"data": [job], "has_more": False}
    assert client.get(job["artifacts"]["original"]).content == retina_jpeg()
    vessels = np.asarray(Image.open(io.BytesIO(client.get(job["artifacts"]["vessels.png"]).content)))
    assert vessels.shape == (600, 600)
    assert 0.02 < (vessels > 0).mean() < 0.2
    cube = np.load(io.BytesIO(client.get(job["artifacts"]["cube.npy"]).content))
    assert cube.shape == (600, 600, 31)
    spectrum = client.get(f"/v1/jobs/{job['id']}/spectrum", params={"x": 200, "y": 350}).json()
    assert spectrum["reflectance"] == pytest.approx(cube[350, 200], abs=1e-4)
    assert client.get(f"/v1/jobs/{job['id']}/spectrum", params={"x": 600, "y": 0}).status_code == 422


def test_a_job_that_ends_within_the_wait_is_a_201(client):
    response = post_job(client, retina_jpeg(300), {"Prefer": "respond-async, wait=600"}, analyses="quality")
    assert (response.status_code, response.headers["Preference-Applied"]) == (201, "wait=60")
    job = response.json()
    assert job["result"]["vessels"] is None
    assert client.get(f"/v1/jobs/{job['id']}/artifacts/vessels.png").json()["code"] == "not_found"
    assert client.post(f"/v1/jobs/{job['id']}/cancel").json() == job


def test_an_idempotency_key_replays_within_a_clinic_only(client, other_client):
    def send(sender, key, side=300, **fields):
        return post_job(sender, retina_jpeg(side), {"Idempotency-Key": key}, analyses="quality", **fields)

    first, again = send(client, "k"), send(client, '"k"')
    assert again.json()["id"] == first.json()["id"]
    assert (first.headers.get("Idempotent-Replayed"), again.headers["Idempotent-Replayed"]) == (None, "true")
    assert send(client, "k", side=301).json()["code"] == "idempotency_key_reused"
    assert send(client, "k", eye="left").json()["code"] == "idempotency_key_reused"
    assert send(other_client, "k").json()["id"] != first.json()["id"]
    assert ids(client.get("/v1/jobs")) == [first.json()["id"]]


def test_lists_page_filter_and_search(client, other_client):
    references = ["Ünal, 'A' 100%", "nul\0", "Ünal, 'A' 100%"]
    jobs = [quick_job(client, reference=reference) for reference in references]
    a, b, c = (job["id"] for job in jobs)
    assert [job["input"]["reference"] for job in jobs] == references
    first = client.get("/v1/jobs", params={"limit": 2})
    second = client.get("/v1/jobs", params={"limit": 2, "starting_after": b})
    assert (ids(first), first.json()["has_more"], ids(second), second.json()["has_more"]) == ([c, b], True, [a], False)
    assert ids(
        client.get("/v1/jobs", params={"status": "succeeded", "verdict": jobs[0]["result"]["quality"]["verdict"]})
    ) == [c, b, a]
    for nothing in (
        {"status": "failed"},
        {"exam_id": "exam_0"},
        {"sop_instance_uid": "1.2"},
        {"study_instance_uid": ""},
    ):
        assert ids(client.get("/v1/jobs", params=nothing)) == []
    assert ids(client.post("/v1/jobs/search", json={"reference": references[0]})) == [c, a]
    assert ids(client.post("/v1/jobs/search", json={"reference": references[1]})) == [b]
    assert ids(client.post("/v1/jobs/search", json={"reference": "%"})) == []
    assert client.get("/v1/jobs", params={"reference": references[0]}).status_code == 422
    half_a_pair = {"content": rb'{"starting_after": "\ud800"}', "headers": {"Content-Type": "application/json"}}
    assert client.post("/v1/jobs/search", **half_a_pair).is_client_error
    assert ids(other_client.get("/v1/jobs")) == []
    assert other_client.get("/v1/jobs", params={"starting_after": b}).status_code == 404


@pytest.mark.parametrize(
    "body", [{"json": {"eye": "left"}}, {"data": {"eye": "left"}}, {"files": {"eye": (None, "left")}}]
)
def test_a_rerun_keeps_the_other_fields_and_outlives_the_first_job(client, body):
    first = quick_job(client, reference="visit-17")
    response = client.post(f"/v1/jobs/{first['id']}/reruns", **body)
    assert client.delete(f"/v1/jobs/{first['id']}").status_code == 204
    rerun = finished(client, response)
    assert rerun["input"] == first["input"] | {"eye": "left", "rerun_of": first["id"]}
    assert rerun["status"] == "succeeded"
    assert client.get(rerun["artifacts"]["original"]).content == retina_jpeg(300)
    for gone in (f"/v1/jobs/{first['id']}", first["artifacts"]["original"]):
        assert client.get(gone).status_code == 404


def test_damage_found_in_decoding_fails_the_job_and_keeps_the_upload(client):
    buffer = io.BytesIO()
    Image.open(io.BytesIO(retina_jpeg(300))).save(buffer, "PNG")
    damaged = bytearray(buffer.getvalue())
    damaged[5000:5100] = bytes(100)
    job = finished(client, post_job(client, bytes(damaged)))
    assert (job["status"], job["error"]["code"], job["result"]) == ("failed", "damaged_image", None)
    assert client.get(job["artifacts"]["original"]).content == damaged
    assert client.get(f"/v1/jobs/{job['id']}/artifacts/fov.png").status_code == 409


def test_metrics_count_a_clinics_own_work(client):
    verdict = quick_job(client)["result"]["quality"]["verdict"]
    lines = client.get("/metrics").text.splitlines()
    assert f'fundusight_verdicts_total{{verdict="{verdict}"}} 1.0' in lines
    assert 'fundusight_stage_seconds_bucket{le="+Inf",stage="job_verdict"} 1.0' in lines
    assert 'fundusight_queue_depth{queue="capture"} 0.0' in lines
