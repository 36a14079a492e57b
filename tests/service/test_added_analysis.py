"""An analysis added to a copy of the product, as one folder and one line, appears everywhere."""

import csv
import io

import highdicom as hd
import pydicom

from testkit.dicom_checks import segments_of
from testkit.made_dicom import file_bytes, jpeg_dataset
from testkit.made_files import retina
from testkit.made_retinas import decoded
from testkit.support import finished, post_job, retina_jpeg


def test_it_reaches_the_result_and_every_export(with_toy_analysis, clinic):
    client = with_toy_analysis.client(clinic)
    (entry,) = (each for each in client.get("/v1/analyses").json()["data"] if each["name"] == "highlights")
    assert (entry["layers"][0]["artifact"], entry["measurements"][0]["name"]) == ("highlights.png", "share")

    job = finished(client, post_job(client, file_bytes(jpeg_dataset(retina(600, 600))), analyses="highlights"))
    share = job["result"]["highlights"]["share"]
    assert 0.02 < share <= 0.03
    files = {name: client.get(address).content for name, address in job["artifacts"].items()}
    mask = decoded(files["highlights.png"]) > 0
    red, _, blue = decoded(files["overlay.jpg"])[mask].mean(axis=0)
    assert blue > red
    assert (segments_of(files["seg.dcm"])["highlights"] == mask).all()
    groups = hd.sr.srread(io.BytesIO(files["report.dcm"])).content.get_image_measurement_groups()
    (group,) = (each for each in groups if each.tracking_identifier == "highlights")
    assert [(each.name.value, each.value) for each in group.get_measurements()] == [("BRIGHT", share)]
    assert pydicom.dcmread(io.BytesIO(files["overlay.dcm"])).pixel_array[mask].mean(axis=0).argmax() == 2

    sent = {"files": {"mask": files["highlights.png"]}, "data": {"subject": "highlights"}}
    assert client.post(f"/v1/jobs/{job['id']}/evaluations", **sent).json()["pixels"]["dice"] == 1


def test_when_it_fails_the_other_results_stand(with_toy_analysis, clinic):
    client = with_toy_analysis.client(clinic)
    job = finished(client, post_job(client, analyses="highlights,vessels", highlight_method="broken"))
    assert (job["status"], job["error"]["code"]) == ("failed", "internal_error")
    assert [(each["analysis"], each["code"]) for each in job["result"]["skipped"]] == [("highlights", "internal_error")]
    assert job["result"]["vessels"]["density"] > 0.05 and client.get(job["artifacts"]["vessels.png"]).is_success


def test_it_reaches_the_command_line(with_toy_analysis, tmp_path):
    (tmp_path / "eye.jpg").write_bytes(retina_jpeg())
    flags = ["--analyses", "highlights", "--highlight-method", "quantile", "--out", str(tmp_path / "out")]
    assert with_toy_analysis.run("analyze", str(tmp_path / "eye.jpg"), *flags).returncode == 0
    (row,) = csv.DictReader((tmp_path / "out/summary.csv").open(encoding="utf-8-sig"))
    assert 0.02 < float(row["highlights_share"]) <= 0.03 and "exudates:not_asked" in row["blanks"].split()
    assert (tmp_path / "out/eye.jpg.results/highlights.png").exists()
