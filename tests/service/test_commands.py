import csv
import json

import httpx
import numpy as np
import pytest
from pydicom.uid import ComprehensiveSRStorage

from core.exports.table import write_csv
from service.batch.analysing import COLUMNS
from service.batch.finding import find_files
from testkit.made_dicom import file_bytes, jpeg_dataset
from testkit.support import post_job, retina_jpeg


def read_summary(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_key_is_created_listed_and_revoked(service, clinic):
    key = service.run("keys", "create", clinic).stdout.removesuffix("\n")
    with httpx.Client(base_url=service.url, headers={"Authorization": f"Bearer {key}"}, timeout=60) as client:
        assert client.get("/v1/jobs").status_code == 200
        listed = service.run("keys", "list").stdout
        (key_id,) = (line.split("\t")[0] for line in listed.splitlines() if clinic in line)
        assert key not in listed
        assert service.run("keys", "revoke", key_id).returncode == 0
        assert client.get("/v1/jobs").status_code == 401


def test_a_clinics_settings_reach_its_jobs_and_its_secrets_stay_hidden(service, clinic):
    client = service.client(clinic, webhook_secret="whsec_hidden")
    shown = json.loads(service.run("clinics", "set", clinic, "--camera-inverts", "--exam-protocol", "two-field").stdout)
    assert (shown["exam_protocol"], shown["webhook_secret"]) == ("two-field", "(set)")
    assert post_job(client, retina_jpeg(300), analyses="quality").json()["input"]["camera_inverts"] is True


def test_a_port_in_use_is_a_plain_message(service):
    refused = service.run("serve", "--port", service.url.rpartition(":")[2])
    assert refused.returncode == 1
    assert refused.stderr.startswith("Cannot listen on 127.0.0.1")


def test_analyze_takes_a_folder_as_users_keep_it(service, tmp_path):
    photographs = tmp_path / "in"
    (photographs / "visit 1").mkdir(parents=True)
    (photographs / "visit 1" / "öga").write_bytes(retina_jpeg())
    (photographs / "cut.jpg").write_bytes(retina_jpeg()[:5000])
    (photographs / "notes.txt").write_text("Not a picture.")
    (photographs / "._cut.jpg").write_bytes(b"\0\5\x16\7")
    out = photographs / "out"
    run = service.run("analyze", str(photographs), "--out", str(out), "--artifact", "cube.npy", "--workers", "1")

    assert run.returncode == 1, run.stderr
    rows = read_summary(out / "summary.csv")
    assert [row["status"] for row in rows] == ["failed", "skipped", "succeeded"], run.stderr
    assert (rows[0]["error_code"], rows[2]["verdict"], rows[2]["eye"]) == ("truncated_image", "accept", "left")
    results = out / "visit 1" / "öga.results"
    assert json.loads((results / "result.json").read_text())["quality"]["score"] == float(rows[2]["score"])
    assert np.load(results / "cube.npy").shape == (600, 600, 31)
    assert (results / "vessels.png").exists()
    assert not any(".results" in str(found.path) for found in find_files([photographs], out))


def test_analyze_passes_over_no_photograph_in_silence(service, tmp_path):
    folder, elsewhere = tmp_path / "in", tmp_path / "elsewhere"
    for each in (folder, elsewhere):
        each.mkdir()
    (elsewhere / "eye.jpg").write_bytes(retina_jpeg(300))
    links = {"linked": elsewhere, "linked/back": folder, "unplugged": tmp_path / "gone", "circle": folder / "circle"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    report = jpeg_dataset(np.zeros((64, 64, 3), np.uint8), SOPClassUID=ComprehensiveSRStorage)
    del report.PixelData, report.Rows, report.Columns
    files = {"zeros.jpg": bytes(9000), "IM0001": bytes(9000), "page.JPG": b"<html>", "report.dcm": file_bytes(report)}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    run = service.run("analyze", str(folder), "--out", str(tmp_path), "--analyses", "quality", "--workers", "1")
    assert run.returncode == 1, run.stderr
    assert {
        row["file"].removeprefix(f"{folder}/"): row["status"] for row in read_summary(tmp_path / "summary.csv")
    } == {
        "linked/eye.jpg": "succeeded",
        "report.dcm": "skipped",
        **dict.fromkeys(("unplugged", "circle", "zeros.jpg", "IM0001", "page.JPG"), "failed"),
    }


def test_files_of_one_name_get_results_of_their_own(tmp_path):
    paths = [tmp_path / "a" / "eye.jpg", tmp_path / "b" / "EYE.jpg", tmp_path / "a" / ".." / "a" / "eye.jpg"]
    assert [found.results.name for found in find_files(paths, tmp_path)] == ["eye.jpg.results", "EYE.jpg-2.results"]


@pytest.mark.parametrize("name", ["=1+1.jpg", "@SUM(A1)", "-2", "\t+3"])
def test_a_name_like_a_formula_stays_text(tmp_path, name):
    write_csv(tmp_path / "summary.csv", COLUMNS, [{"file": name, "score": -1}])
    (row,) = read_summary(tmp_path / "summary.csv")
    assert (row["file"], row["score"]) == (f"'{name}", "-1")
