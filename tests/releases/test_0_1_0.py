"""What release 0.1.0 stored opens whole in today's service. Every migration must pass this."""

import hashlib
import io
import json
from pathlib import Path

import jsonschema_rs
import numpy as np
import pytest
from PIL import Image

from testkit.made_dicom import related
from testkit.made_visits import pages_of
from testkit.programme import instance
from testkit.programs import Service
from testkit.support import WAIT, finished
from tests.releases.upgrading import as_far_as, unpack

RELEASE = Path(__file__).parent / "0.1.0"
TOLD = json.loads((RELEASE / "replies.json").read_text())
AT, REPLIES = TOLD["addresses"], TOLD["replies"]


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def upgraded(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with Service(folder, exam_quiet_s=1, **unpack("0.1.0", request, folder)) as service:
        yield service


@pytest.fixture
def client(upgraded):
    with upgraded.client("another") as session:
        session.headers["Authorization"] = f"Bearer {TOLD['key']}"
        yield session


def test_every_record_says_what_it_said_and_fits_todays_schema(client):
    components = client.get("/openapi.json").json()["components"]
    for name, old in REPLIES.items():
        new = client.get(AT[name], headers=WAIT).raise_for_status().json()
        if name == "dicom_job":
            # It has a patient, and so has been given a visit.
            old = old | {"exam_id": new["exam_id"]}
        assert name == "mixed_study" or as_far_as(old, new) == old, name
        assert name == "mixed_study" or new["result"].get("triage") is None
        schema = old["id"].rpartition("_")[0].title().replace("_", "")
        jsonschema_rs.validate({"$ref": f"#/components/schemas/{schema}", "components": components}, new)


def test_every_artifact_can_be_drawn_and_masks_and_spectra_are_the_same(client):
    for name in ("job", "dicom_job", "comparison"):
        for artifact, address in client.get(AT[name]).json()["artifacts"].items():
            if not artifact.startswith("band-") or artifact == "band-550.png":
                client.get(address, params={"max_side": 64}).raise_for_status()
    for name, masks in TOLD["masks"].items():
        for mask, digest in masks.items():
            picture = Image.open(io.BytesIO(client.get(f"{AT[name]}/artifacts/{mask}").content))
            assert hashlib.sha256(np.asarray(picture.convert("L"))).hexdigest() == digest, (name, mask)
    spectrum = client.get(f"{AT['job']}/spectrum", params={"x": 250, "y": 320}).json()
    assert spectrum["reflectance"] == pytest.approx(TOLD["spectrum"]["reflectance"], abs=1e-3)


def test_dicom_uploads_gain_their_patient_and_time_and_reruns_their_place(client):
    job, study, rerun, replaced = (
        client.get(AT[name]).json() for name in ("dicom_job", "study", "rerun", "replaced_job")
    )
    patient = client.get(f"/v1/patients/{job['patient_id']}").json()
    assert (patient["patient"], patient["issuer"], patient["patient_name"]) == ("P-1", "NORTH", "Test, Fundus")
    assert [each["id"] for each in patient["visits"]] == [job["exam_id"], study["id"]]
    assert (job["taken_at"][:7], study["taken_at"]) == ("2025-03", "2026-01-01T07:30:00Z")
    assert client.get(AT["job"]).json()["patient_id"] is None
    assert (replaced["superseded_by"], rerun["photograph_id"]) == (rerun["id"], replaced["id"])
    assert rerun["taken_at"] == replaced["taken_at"] == replaced["created_at"]
    queue = client.post("/v1/exams/search", json={"reviewed": False}).json()["data"]
    assert len(queue) == 5 and {study["id"], job["exam_id"], REPLIES["exam"]["id"]} < {exam["id"] for exam in queue}


def test_an_exam_of_two_patients_is_split(client):
    jobs = [client.get(f"/v1/jobs/{each}").json() for each in REPLIES["mixed_study"]["jobs"]]
    assert jobs[0]["exam_id"] == REPLIES["mixed_study"]["id"]
    for number, job in enumerate(jobs):
        exam = client.get(f"/v1/exams/{job['exam_id']}", headers=WAIT).json()
        assert (exam["jobs"], exam["standing"]["stage"]) == ([job["id"]], "first_reading")
        assert client.get(f"/v1/patients/{exam['patient_id']}").json()["patient"] == f"Q-{number}"


def test_an_exam_has_a_report_without_an_outcome(client):
    for name in ("exam", "study"):
        pdf, fhir = (client.get(f"{AT[name]}/artifacts/report.{each}").content for each in ("pdf", "fhir.json"))
        assert "Not assessed" in pages_of(pdf)[0]
        assert b"conclusionCode" not in fhir


def test_the_queued_job_ends_and_the_old_key_model_and_records_go_on_working(client):
    assert client.get("/v1/key").json()["role"] == "admin"
    assert client.get(TOLD["queued"], headers=WAIT).json()["status"] == "succeeded"
    original, fields = client.get(f"{AT['job']}/artifacts/original").content, REPLIES["job"]["input"]
    data = {name: fields[name] for name in ("reference", "spectral_model")}
    repeated = client.post("/v1/jobs", files={"image": original}, data=data, headers={"Idempotency-Key": "first"})
    assert repeated.json()["id"] == REPLIES["job"]["id"]
    rerun = finished(client, client.post(f"{AT['job']}/reruns", json={"analyses": "spectral"}))
    assert rerun["result"]["spectral"]["training_data"] == "measured"
    compared = finished(client, client.post("/v1/comparisons", json=REPLIES["comparison"]["input"]))
    assert compared["result"]["same_eye"]
    assert client.post(f"{AT['exam']}/reviews", json={"outcome": "refer"}).status_code == 201

    more = instance(StudyInstanceUID="2.25.2", PatientID="P-1", IssuerOfPatientID="NORTH")
    client.post("/dicomweb/studies", **related(more)).raise_for_status()
    assert len(client.get(AT["study"]).json()["jobs"]) == 2
