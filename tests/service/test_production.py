"""Each kind of work on PostgreSQL, Redis and S3, where the API and the workers have no disk in common."""

import numpy as np
import pytest

from testkit.made_cubes import made_cube, save_npz
from testkit.made_dicom import file_bytes, jpeg_dataset, related
from testkit.support import finished, post_job, retina_jpeg


@pytest.fixture
def client(production, clinic):
    with production.api.client(clinic) as session:
        yield session


def test_an_exam_is_scored_compared_and_deleted_with_its_jobs(client):
    images = [("images", retina_jpeg(side)) for side in (600, 640)]
    exam = finished(client, client.post("/v1/exams", files=images, data={"analyses": "vessels"}))
    assert exam["status"] == "succeeded"
    comparison = finished(client, client.post("/v1/comparisons", json={"jobs": exam["jobs"]}))
    assert comparison["result"]["same_eye"] is True
    assert client.delete(f"/v1/exams/{exam['id']}").status_code == 204
    assert client.get("/v1/jobs").json()["data"] == client.get("/v1/comparisons").json()["data"] == []


def test_an_instance_stored_twice_has_one_job(client):
    instance = file_bytes(jpeg_dataset(np.full((64, 64, 3), 128, np.uint8)))
    for _ in range(2):
        client.post("/dicomweb/studies", **related(instance)).raise_for_status()
    (job,) = client.get("/v1/jobs").json()["data"]
    assert client.get(job["artifacts"]["original"]).content == instance


def test_a_trained_model_serves_a_job(client, tmp_path):
    cubes = [("cubes", path.read_bytes()) for n in range(3) for path in save_npz(tmp_path / str(n), made_cube(n))]
    model = finished(client, client.post("/v1/spectral-models", files=cubes, data={"clusters": "20"}))
    job = finished(client, post_job(client, analyses="spectral", spectral_model=model["id"]))
    assert job["result"]["spectral"]["model_version"] == model["result"]["model_version"]
