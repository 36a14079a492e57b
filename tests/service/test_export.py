"""A patient's request for their data."""

import csv
import io
import json
import zipfile

from PIL import Image

from store.clinics import update_clinic
from store.sites import add_site
from testkit.made_visits import pages_of
from testkit.programme import NOISE, address, instance, left_eye


def export(programme, exam):
    return programme.request("GET", f"/v1/patients/{programme.read(exam)['patient_id']}/export")


def files_of(reply):
    assert reply.headers["Content-Type"] == "application/zip", reply.text
    with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
        assert len(set(archive.namelist())) == len(archive.namelist())
        return {name: archive.read(name) for name in archive.namelist()}


def test_one_zip_holds_the_photographs_reports_decisions_and_readers(programme):
    exam = programme.exam(left_eye(), patient="../P-1", patient_name="李明", taken_at="2025-05-01T12:00Z")
    programme.colleague("grader", "Grader Two").sign(exam, "refer", note="Seen twice")
    programme.colleague("photographer", "=Reader").read(exam)
    other = programme.exam(patient="P-2")
    loose = programme.job(patient="../P-1", priority="batch")
    waiting = programme.job(patient="../P-1")
    reply = export(programme.colleague("officer", "Officer"), exam)
    files, visit = files_of(reply), f"visits/2025-05-01-{exam['id']}/"
    assert files[f"{visit}photographs/{exam['jobs'][0]}.jpg"] == left_eye()
    assert json.loads(files[f"{visit}photographs/{exam['jobs'][0]}.json"])["result"]["quality"]["verdict"]
    assert json.loads(files[f"{visit}visit.json"])["reviews"][0]["note"] == "Seen twice"
    assert "Grader Two" in pages_of(files[f"{visit}report.pdf"])[0]
    assert files[f"{visit}letter.pdf"].startswith(b"%PDF")
    assert f"photographs/{loose['id']}.jpg" in files
    unread = {name.rpartition("/")[2] for name in files if waiting["exam_id"] in name}
    assert unread == {"visit.json", f"{waiting['id']}.json", f"{waiting['id']}.jpg"}
    assert json.loads(files["patient.json"])["patient"] == "../P-1"
    trail = csv.DictReader(io.StringIO(files["access.csv"].decode("utf-8-sig")))
    readers = {(row["name"], row["action"]) for row in trail}
    assert {("'=Reader", "get_exam"), ("Grader Two", "review"), ("Officer", "export_patient")} <= readers
    assert "P-1" not in str(reply.headers) + str(list(files))
    assert other["id"].encode() not in b"".join(files.values())
    programme.work()


def test_it_tells_nothing_of_the_patient_under_whom_a_visit_was_first_filed(programme):
    exam = programme.exam(instance(PatientID="WRONG-7", PatientName="Mistaken^Person"))
    programme.sign(exam, "refer", note="Spoke to Mistaken")
    programme.patch(exam, patient="P-1")
    programme.work()
    files = files_of(export(programme, exam))
    assert not any(words in content for content in files.values() for words in (b"WRONG-7", b"Mistaken"))
    (picture,) = (content for name, content in files.items() if name.endswith(".png"))
    assert Image.open(io.BytesIO(picture)).size == NOISE.shape[1::-1]


def test_it_is_for_officers_and_hides_a_first_reading_from_a_second_reader(programme):
    with programme.store.database.write() as connection:
        update_clinic(connection, programme.clinic, second_reading_percent=0)
        for site in ("north", "south"):
            add_site(connection, programme.clinic, site)
    exam, _ = (programme.exam(patient="P-1", site=site) for site in ("north", "south"))
    grader = programme.colleague("grader", "First")
    grader.sign(exam, "urgent", note="A first impression")
    assert b"A first impression" in b"".join(files_of(export(programme.colleague("officer"), exam)).values())
    seen_by_admin = b"".join(files_of(export(programme, exam)).values())
    assert b"A first impression" not in seen_by_admin
    assert [export(each, exam).status_code for each in (grader, programme.colleague("admin", site="north"))] == [
        403
    ] * 2
    assert programme.request("GET", f"/v1/patients/{exam['id']}/export").status_code == 404
    assert address(exam).encode() in seen_by_admin
