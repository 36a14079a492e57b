"""A screening programme from the camera to erasure, by the commands and requests of the docs, on both databases."""

import base64
import io
import uuid
from pathlib import Path

import httpx
import numpy as np
import pydicom
import pytest
import sqlalchemy as sa

from store.store import Store
from store.tables import metadata
from testkit.dicom_checks import validator_errors
from testkit.exudative import exudative_retina
from testkit.made_dicom import jpeg_dataset
from testkit.made_retinas import jpeg, retina
from testkit.made_visits import Fhir, pages_of
from testkit.orthanc import PASSWORD, Orthanc, ready_for_orthanc
from testkit.programs import Service, wait_until
from testkit.support import WAIT

PATIENT, NAME, NOTE = "Ωμέγα-1042", "Проба^Жанна", "Exudates near the left fovea."
QUEUE = {"reviewed": False, "order": "worst", "with_patients": True}


@pytest.fixture(params=["sqlite", "postgresql"])
def service(request, tmp_path):
    """PostgreSQL stays outside Orthanc's network namespace, and is reached by its socket file."""
    database = {}
    if request.param == "postgresql":
        postgres, name = request.getfixturevalue("postgres"), f"test_{uuid.uuid4().hex}"
        postgres.create_database(name)
        database["database_url"] = postgres.socket_url(name)
    with ready_for_orthanc(), Service(tmp_path, exam_quiet_s=1, **database) as running:
        yield running


def command(service, *arguments):
    done = service.run(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def key(service, name, role):
    secret = command(service, "keys", "create", "riverside", "--name", name, "--role", role)
    return httpx.Client(base_url=service.url, headers={"Authorization": f"Bearer {secret}"}, timeout=180, verify=False)


def reply(response):
    return response.raise_for_status().json()


def test_two_visits_are_queued_signed_filed_and_erased(service, tmp_path):
    camera, grader = key(service, "Room 2", "camera"), key(service, "Grader Ünal", "grader")
    admin = key(service, "Manager", "admin")
    with Orthanc(tmp_path, service.url).configure(camera.headers["Authorization"]) as orthanc:
        address = orthanc.url.replace("//", f"//fundusight:{PASSWORD}@")
        command(service, "clinics", "pacs", "riverside", f"{address}/dicom-web")
        earlier, study_uid, study = _two_visits(camera, orthanc)

        def queue():
            page = reply(grader.post("/v1/exams/search", json=QUEUE))
            done = [len(exam["jobs"]) == 2 and exam["status"] == "succeeded" for exam in page["data"]]
            compared = (each for exam in page["data"] for each in exam["history"].values() if each and each["result"])
            return page if done == [True, True] and len(list(compared)) == 2 else None

        page = wait_until(queue, 300)
        worse, better = page["data"]
        assert (worse["input"]["study_instance_uid"], better["id"]) == (study_uid, earlier["id"])
        assert worse["result"]["triage"]["level"] in ("refer", "urgent")
        assert [each["patient"] for each in page["patients"].values()] == [PATIENT]
        _the_software_suspects(grader, worse)

        decision = {"outcome": "refer", "note": NOTE, "eyes": {"left": {"maculopathy": True}}}
        reply(grader.post(f"/v1/exams/{worse['id']}/reviews", json=decision | {"version": worse["version"]}))
        assert [exam["id"] for exam in reply(grader.post("/v1/exams/search", json=QUEUE))["data"]] == [better["id"]]
        filed = wait_until(lambda: orthanc.objects(study, "DOC"), 300)
        assert validator_errors(filed[0], tmp_path) == []
        _all_agree(grader, worse, filed)
        assert len(reply(orthanc.http.get("/patients"))) == len(reply(orthanc.http.get("/studies"))) == 1
        # The report comes back with its study, and is no new photograph.
        orthanc.http.post("/dicom-web/servers/fundusight/stow", json={"Resources": [study]}).raise_for_status()
        assert not reply(grader.get(f"/v1/exams/{worse['id']}"))["review"]["outdated"]

    # With the PACS away, a second review's report waits.
    review = reply(grader.post(f"/v1/exams/{worse['id']}/reviews", json=decision | {"outcome": "urgent"}))
    wait_until(
        lambda: any(
            each["review_id"] == review["id"] and each["last_error"]
            for each in reply(admin.get("/v1/deliveries?status=running"))["data"]
        )
    )
    wait_until(lambda: "get_report" in command(service, "audit", "--clinic", "riverside", "--patient", PATIENT))
    assert admin.delete(f"/v1/patients/{worse['patient_id']}").json()["reports_sent"]
    assert grader.get(worse["artifacts"]["report.pdf"]).status_code == 404
    assert reply(admin.post("/v1/patients/search", json={"patient": PATIENT}))["data"] == []
    for collection in ("jobs", "exams", "comparisons", "deliveries"):
        assert reply(admin.get(f"/v1/{collection}"))["data"] == []
    _nothing_is_left(service, secrets=(PATIENT, *NAME.split("^"), NOTE, study_uid))


def _two_visits(camera, orthanc):
    """A healthy one by HTTP, and a year later one from the PACS with exudates in the left eye."""
    right = np.ascontiguousarray(retina()[:, ::-1])
    files = [("images", jpeg(each)) for each in (retina(), right)]
    earlier = reply(
        camera.post("/v1/exams", files=files, data={"patient": PATIENT, "taken_at": "2025-01-05"}, headers=WAIT)
    )
    study_uid = pydicom.uid.generate_uid()
    header = {
        "SpecificCharacterSet": "ISO_IR 192",
        "PatientID": PATIENT,
        "PatientName": NAME,
        "StudyInstanceUID": study_uid,
    }
    for pixels, side in ((exudative_retina()[0], "L"), (right, "R")):
        study = orthanc.receive(jpeg_dataset(pixels, ImageLaterality=side, **header))
    return earlier, study_uid, study


def _all_agree(grader, exam, filed):
    pdf, bundle = (grader.get(exam["artifacts"][name]).content for name in ("report.pdf", "report.fhir.json"))
    (text,), fhir, (document,) = pages_of(pdf), Fhir(bundle), [pydicom.dcmread(io.BytesIO(each)) for each in filed]
    assert document.EncapsulatedDocument[: document.EncapsulatedDocumentLength] == pdf
    assert base64.b64decode(fhir.report["presentedForm"][0]["data"]) == pdf
    assert (fhir.report["status"], fhir.outcome) == ("final", "refer")
    assert document.DocumentTitle.upper().endswith("REFER")
    assert fhir.follow(fhir.report["subject"])["identifier"][0]["value"] == document.PatientID == PATIENT
    for words in ("FINAL", "Refer", "Signed by: Grader Ünal", NOTE, PATIENT, "Проба, Жанна", "1 January 2026"):
        assert words in text
    assert fhir.answer("GRADED_MACULOPATHY", "left") == "Present"
    assert fhir.fields("left") == set(), "a final report gives only the grader's findings"


def _the_software_suspects(grader, exam):
    pdf, bundle = (grader.get(exam["artifacts"][name]).content for name in ("report.pdf", "report.fhir.json"))
    text, fhir = " ".join(pages_of(pdf)), Fhir(bundle)
    left = reply(grader.get(f"/v1/jobs/{exam['result']['eyes']['left']['best_shots']['macula']}"))["result"]
    assert fhir.report["status"] == "preliminary"
    suspected = text.partition(" Suspected ")[2].partition(" None found ")[0]
    assert f"Exudates ({left['exudates']['count']})" in suspected.split("; ")
    assert fhir.answer("exudates.present", "left") == "Present"
    change = fhir.observation("CHANGE", "left")["valueString"]
    assert change.startswith("Since 5 January 2025: ")
    assert "exudates up from 0 to" in change
    assert change.replace(" ", "") in text.replace(" ", "")


def _nothing_is_left(service, secrets):
    """Only the audit trail keeps something: opaque ids."""
    store = Store(service.settings)
    with store.read() as connection:
        rows = {name: connection.execute(sa.select(table)).all() for name, table in metadata.tables.items()}
    store.database.close()
    assert rows["patients"] == rows["reviews"] == rows["records"] == []
    stored = {path.name for path in (service.settings.data_dir / "files").rglob("*") if path.is_file()}
    assert stored == {"probe"}, "only the readiness check's own file may stay"
    service.stop()
    files = [service.log, *(path for path in service.settings.data_dir.rglob("*") if path.is_file())]
    written = str([list(map(tuple, each)) for each in rows.values()]).encode() + b"".join(map(Path.read_bytes, files))
    assert [secret for secret in secrets if secret.encode() in written] == []
