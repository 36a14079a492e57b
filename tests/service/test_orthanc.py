"""The round trip with a real Orthanc."""

import io
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pydicom
import pytest
from PIL import Image
from typer.testing import CliRunner

from service.cli import app
from store.errors import RefusedError
from testkit.dicom_checks import segments_of, validator_errors
from testkit.made_dicom import file_bytes, jpeg_dataset
from testkit.made_files import retina
from testkit.orthanc import PASSWORD, Orthanc, documented, ready_for_orthanc
from testkit.programs import Program, Service, free_port, wait_until
from testkit.support import WAIT, finished


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("orthanc")
    with (
        ready_for_orthanc(),
        Service(folder, orthanc_poll_s=0.5, exam_quiet_s=1, lease_s=5) as service,
        Orthanc(folder, service.url).configure("Bearer none") as orthanc,
    ):
        yield service, orthanc
    assert PASSWORD not in service.log.read_text()


@pytest.fixture
def site(running, clinic):
    """A clinic of its own, whose key Orthanc sends."""
    service, orthanc = running
    client = service.client(clinic)

    def restart_orthanc(authorization=client.headers["Authorization"], **configuration):
        orthanc.kill()
        orthanc.configure(authorization, **configuration).start()

    def connect(*options, root="dicom-web"):
        address = orthanc.url.replace("//", f"//fundusight:{PASSWORD}@")
        arguments = ["clinics", "pacs", clinic, f"{address}/{root}", *options]
        environment = {"FUNDUSIGHT_DATA_DIR": str(service.settings.data_dir)}
        assert CliRunner().invoke(app, arguments, env=environment, catch_exceptions=False).exit_code == 0

    def jobs():
        return client.get("/v1/jobs").json()["data"]

    yield SimpleNamespace(
        service=service, orthanc=orthanc, client=client, restart_orthanc=restart_orthanc, connect=connect, jobs=jobs
    )
    service.run("clinics", "pacs", clinic, "none").check_returncode()


def test_results_appear_beside_a_stored_photograph(site, tmp_path):
    site.restart_orthanc()
    site.connect()
    # Latin-1 in a header that says UTF-8: decoded and encoded again, it would be another patient with another study.
    photograph, study = site.orthanc.store(PatientID="MÜLLER-7".encode("latin-1"), TimezoneOffsetFromUTC="-0600")
    objects = site.orthanc.results(study)
    assert len(site.orthanc.http.post("/tools/lookup", content=photograph.StudyInstanceUID).json()) == 1
    assert {pydicom.dcmread(io.BytesIO(each)).TimezoneOffsetFromUTC for each in objects.values()} == {"-0600"}
    assert set(objects) == {"OP", "SEG", "SR", "OT"}
    assert [validator_errors(objects[modality], tmp_path) for modality in ("SEG", "SR", "OT")] == [[], [], []]
    (job,) = site.jobs()
    assert job["input"]["sop_instance_uid"] == photograph.SOPInstanceUID
    segments = segments_of(objects["SEG"])
    assert segments["vessels"].any()
    for label, segment in segments.items():
        png = site.client.get(job["artifacts"][label.replace("_", "-") + ".png"]).content
        assert np.array_equal(segment, np.asarray(Image.open(io.BytesIO(png))) > 0)
    wait_until(lambda: [each["status"] for each in site.jobs()[0]["deliveries"]] == ["succeeded"])
    wait_until(lambda: site.client.get(f"/v1/exams/{job['exam_id']}").json()["status"] == "succeeded")

    # The whole study, results and all, sent again.
    site.orthanc.http.post("/dicom-web/servers/fundusight/stow", json={"Resources": [study]}).raise_for_status()
    assert [each["id"] for each in site.jobs()] == [job["id"]]


def test_a_corrected_header_joins_the_right_patient_and_nothing_more_goes_to_the_wrong(site, clinic):
    with site.service.client(clinic, role="camera") as camera:
        site.restart_orthanc(camera.headers["Authorization"])
    site.connect()
    wrong, wrong_study = site.orthanc.store(PatientID="WRONG")
    site.orthanc.results(wrong_study)
    (first,) = site.jobs()
    site.orthanc.http.delete(f"/studies/{wrong_study}").raise_for_status()
    uids = {keyword: wrong.get(keyword) for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID")}
    site.orthanc.results(site.orthanc.store(PatientID="RIGHT", **uids)[1])

    assert site.client.post(f"/v1/jobs/{first['id']}/reruns").status_code == 409
    retried = site.client.post(f"/v1/deliveries/{first['deliveries'][0]['id']}/retry").json()
    assert site.client.get(f"/v1/deliveries/{retried['id']}", headers=WAIT).json()["error"]["code"] == "superseded"
    assert (
        site.orthanc.http.post("/tools/find", json={"Level": "Patient", "Query": {"PatientID": "WRONG"}}).json() == []
    )
    page = site.client.post("/v1/exams/search", json={"with_patients": True}).json()
    assert [page["patients"][exam["patient_id"]]["patient"] for exam in page["data"]] == ["RIGHT"]


def test_a_study_is_imported_by_its_uid(site):
    site.restart_orthanc("Bearer wrong")
    site.connect()
    photograph, study = site.orthanc.store()
    request = {"study_instance_uid": photograph.StudyInstanceUID}
    first = finished(site.client, site.client.post("/v1/pacs-imports", json=request))
    site.orthanc.results(study)
    again = finished(site.client, site.client.post("/v1/pacs-imports", json=request))
    assert first["result"]["jobs"] == again["result"]["jobs"] == [job["id"] for job in site.jobs()]
    assert again["result"]["other_instances"] == 3
    missing = finished(site.client, site.client.post("/v1/pacs-imports", json={"study_instance_uid": "2.25.1"}))
    assert missing["error"]["code"] == "study_not_found"


def test_nothing_is_lost_while_either_side_is_away(site):
    orthanc, service = site.orthanc, site.service
    site.restart_orthanc("Bearer wrong")
    site.connect("--follow-orthanc", orthanc.url)

    # The service refuses a photograph.
    refused, study = orthanc.store()
    orthanc.results(study)

    # Orthanc is down when results are ready, and the service is killed while they wait.
    orthanc.kill()
    waiting = jpeg_dataset(retina(600, 600))
    finished(site.client, site.client.post("/v1/jobs", files={"image": file_bytes(waiting)}))
    wait_until(lambda: site.jobs()[0]["deliveries"][0]["attempts"] >= 2)
    assert site.jobs()[0]["deliveries"][0]["last_error"]["code"] == "unreachable"
    service.kill()

    # The service is down when a photograph is stored.
    site.restart_orthanc()
    failures = orthanc.forwardings().count("Failure")
    missed, study = orthanc.store()
    wait_until(lambda: orthanc.forwardings().count("Failure") > failures)

    service.start()
    orthanc.results(study)
    wait_until(lambda: [job["deliveries"][0]["status"] for job in site.jobs()] == ["succeeded"] * 3)
    assert len(orthanc.http.get(f"/dicom-web/studies/{waiting.StudyInstanceUID}/instances").json()) == 3
    arrived = [each.SOPInstanceUID for each in (missed, waiting, refused)]
    assert [job["input"]["sop_instance_uid"] for job in site.jobs()] == arrived


def test_nothing_is_lost_to_a_wrong_root_an_unreachable_disk_or_a_rebuilt_orthanc(site, clinic):
    orthanc, service = site.orthanc, site.service
    folder = Path(orthanc.local["StorageDirectory"])

    def await_job(photograph):
        wait_until(lambda: photograph.SOPInstanceUID in [job["input"]["sop_instance_uid"] for job in site.jobs()])

    site.restart_orthanc("Bearer wrong")
    with pytest.raises(RefusedError, match="404"):
        site.connect("--follow-orthanc", orthanc.url, root="dicomweb")
    site.connect("--follow-orthanc", orthanc.url)
    service.client(clinic, pacs_url=f"{orthanc.url}/moved")
    await_job(orthanc.store()[0])

    service.kill()
    out_of_reach, _ = orthanc.store()
    files = [path for path in folder.glob("??/??/*") if out_of_reach.SOPInstanceUID.encode() in path.read_bytes()]
    hidden = [path.rename(path.with_suffix(".away")) for path in files]
    # Its cache would still serve the file.
    site.restart_orthanc("Bearer wrong")
    service.start()
    await_job(orthanc.store()[0])
    assert len(site.jobs()) == 2
    for path in hidden:
        path.rename(path.with_suffix(""))
    await_job(out_of_reach)

    orthanc.kill()
    shutil.rmtree(folder)
    site.restart_orthanc("Bearer wrong")
    await_job(orthanc.store()[0])


def test_results_reach_a_classic_pacs_even_if_it_was_down(site, tmp_path):
    port, received = free_port(), tmp_path / "received"
    received.mkdir()
    settings = json.loads(documented("json", 1).replace("pacs.example", "127.0.0.1").replace("104", str(port)))
    site.restart_orthanc(script=documented("lua", 1), StableAge=1, **settings)
    site.connect()

    def failed():
        jobs = site.orthanc.http.get("/jobs?expand").json()
        return [job for job in jobs if (job["Type"], job["State"]) == ("DicomModalityStore", "Failure")]

    early, _ = site.orthanc.store()
    wait_until(lambda: len(failed()) == 3)
    with Program(["storescp", "--output-directory", str(received), str(port)], tmp_path / "storescp.log"):
        late, _ = site.orthanc.store()
        wait_until(lambda: len(list(received.iterdir())) == 6)
        wait_until(lambda: set(site.orthanc.forwardings()) <= {"Success", "Failure"})
    assert {(each.StudyInstanceUID, each.Modality) for each in map(pydicom.dcmread, received.iterdir())} == {
        (photograph.StudyInstanceUID, modality) for photograph in (early, late) for modality in ("SEG", "SR", "OT")
    }
