"""An exam's report over HTTP, and on its way to a PACS."""

import io
from itertools import pairwise

import pydicom
import pytest

from store.clinics import update_clinic
from store.sites import add_site
from testkit.dicom_checks import validator_errors
from testkit.exudative import exudative_retina
from testkit.listener import listening
from testkit.made_retinas import jpeg, photographed, retina
from testkit.made_visits import Fhir, pages_of
from testkit.programme import address, instance, left_eye
from testkit.transfers import deliveries_to, drop_transfers, transfer

HEADER = {"PatientID": "P-7", "SpecificCharacterSet": "ISO_IR 192", "PatientName": "Δοκιμή^Жанна"}


def fetch(programme, exam, name="report.pdf"):
    return programme.request("GET", f"{address(exam)}/artifacts/{name}")


def report(programme, exam):
    listed = programme.read(exam)["artifacts"]
    pdf, fhir = (programme.request("GET", listed[name]) for name in ("report.pdf", "report.fhir.json"))
    assert (pdf.headers["Content-Type"], fhir.headers["Content-Type"]) == ("application/pdf", "application/fhir+json")
    return " ".join(pages_of(pdf.content)), Fhir(fhir.content)


def dicom_exam(programme, **header):
    return programme.exam(instance(photographed(retina(), side=700)[0], **HEADER | header))


def documents(programme, pacs):
    """Does the waiting transfers, and gives the reports that the PACS has got."""
    transfer(programme)
    parts = (part for each in pacs.requests for part in each.body.split(b"Content-Type: application/dicom\r\n\r\n")[1:])
    return [part.rpartition(b"\r\n--")[0] for part in parts if b"%PDF-" in part]


@pytest.fixture
def pacs(programme):
    drop_transfers(programme)
    with listening() as listener:
        yield listener


def test_a_report_is_final_while_its_review_holds_and_keeps_it_in_view_afterwards(programme):
    exam = programme.exam(left_eye(), patient="P-1", reference="First", protocol="one-field", referrer="Dr Four")
    text, fhir = report(programme, exam)
    assert ("PRELIMINARY" in text, "Dr Four" in text, fhir.report["status"]) == (True, True, "preliminary")

    grader = programme.colleague("grader", "Grader Two")
    grader.sign(exam, "urgent", eyes={"left": {"retinopathy_grade": 4}}, due_on="2031-03-09")
    text, fhir = report(programme, exam)
    assert all(words in text for words in ("FINAL", "Grader Two", "Proliferative", "First", "9 March 2031"))
    assert (fhir.report["status"], fhir.outcome) == ("final", "urgent")
    programme.patch(exam, reference="Second")
    text, fhir = report(programme, exam)
    assert ("Second" in text, "First" in text, fhir.report["status"]) == (True, False, "amended")

    programme.patch(exam, protocol="two-field")
    programme.work()
    text, fhir = report(programme, exam)
    assert all(words in text for words in ("PRELIMINARY", "Grader Two", "Proliferative", "9 March 2031"))
    assert (fhir.report["status"], fhir.outcome) == ("preliminary", "urgent")

    programme.patch(exam, patient="P-2")
    text, _ = report(programme, exam)
    assert "PRELIMINARY" in text and "P-2" in text
    assert not any(words in text for words in ("P-1", "Second", "Grader Two", "Proliferative", "2031"))


def test_the_letter_needs_a_signature_and_takes_the_site_s_letterhead_and_language(programme):
    with programme.store.database.write() as connection:
        add_site(connection, programme.clinic, "Norte", language="es", telephone="555 0100")
    exam = programme.exam(patient="P-1", site="Norte")
    assert ("letter.pdf" in exam["artifacts"], fetch(programme, exam, "letter.pdf").json()["code"]) == (
        False,
        "not_signed",
    )
    programme.sign(exam, "refer", due_on="2031-03-09")
    assert "letter.pdf" in programme.read(exam)["artifacts"]
    for query, day in (("", "9 de marzo de 2031"), ("?language=en", "9 March 2031")):
        (page,) = pages_of(fetch(programme, exam, f"letter.pdf{query}").content)
        assert all(words in page for words in ("Norte", "555 0100", day))
    assert fetch(programme, exam, "letter.pdf?language=../es").status_code == 422


def test_a_day_that_staff_move_reaches_the_letter_but_not_the_signed_report(programme):
    exam = programme.exam(patient="P-1")
    programme.sign(exam, "urgent", due_on="2031-03-09")
    programme.request("PATCH", f"{address(exam)}/follow-up", json={"due_on": "2031-07-01"}).raise_for_status()
    assert "9 March 2031" in report(programme, exam)[0]
    assert "1 July 2031" in pages_of(fetch(programme, exam, "letter.pdf").content)[0]


def test_another_issuer_s_identifier_is_not_filed_under_the_clinic_s_system(programme):
    with programme.store.database.write() as connection:
        update_clinic(connection, programme.clinic, identifier_system="urn:test:own", issuer="Own")
    exams = (programme.exam(patient="P-1"), programme.exam(patient="P-1", issuer="Another"))
    assert [b"urn:test:own" in fetch(programme, each, "report.fhir.json").content for each in exams] == [True, False]


def test_a_report_waits_for_the_analyses_and_is_audited_and_not_for_cameras(programme):
    camera = programme.colleague("camera", "Room 2")
    exam = camera.request(
        "POST", "/v1/exams", files={"images": left_eye()}, data={"analyses": "quality", "patient": "P"}
    )
    exam = programme.read(exam.json())
    assert (exam["artifacts"], fetch(programme, exam).json()["code"]) == ({}, "not_ready")
    programme.work()
    assert (camera.read(exam)["artifacts"], fetch(camera, exam).status_code) == ({}, 403)
    assert fetch(programme, exam, "report.doc").status_code == 404
    assert fetch(programme.colleague("photographer", "Reader"), exam).status_code == 200
    assert any({"Reader", "get_report"} <= set(map(str, each.values())) for each in programme.audit("--patient", "P"))


def test_a_canceled_exam_has_a_report(programme):
    exam = programme.request("POST", "/v1/exams", files={"images": left_eye()}).json()
    programme.post(f"{address(exam)}/cancel")
    assert "Photographs that could not be analysed: 1." in report(programme, exam)[0]
    programme.sign(exam, "ungradable")
    assert report(programme, exam)[1].outcome == "ungradable"


def test_a_canceled_exam_keeps_its_sick_eye_in_the_queue(programme, elsewhere):
    exam = programme.exam(jpeg(exudative_retina()[0]), analyses="exudates")
    assert exam["result"]["triage"]["level"] == "refer"
    programme.connect(elsewhere)
    retakes = programme.request("POST", f"{address(exam)}/images", files=[("images", left_eye())] * 2).json()["jobs"]

    def standing():
        assert programme.found(level="refer", reviewed=False) == [exam["id"]]
        now = programme.settled(exam)
        assert programme.found(triage="refer", finding="macular_exudates", reviewed=False) == [exam["id"]]
        return now["status"], now["result"]["triage"]["level"], len(now["result"]["photographs"])

    canceled = programme.post(f"{address(exam)}/cancel")
    assert standing() == ("canceled", "refer", 3)
    assert {each["event"] for each in canceled["deliveries"]} == {"exam.triaged", "exam.ended"}
    programme.delete(address(retakes[1]))
    assert standing() == ("succeeded", "refer", 2)
    programme.patch(retakes[2], exam_id=None)
    assert standing() == ("succeeded", "refer", 1)
    assert report(programme, exam)[1].outcome == "refer"


def test_a_report_goes_into_the_study_and_each_later_one_names_the_one_before(programme, pacs, tmp_path):
    exam = dicom_exam(programme, StudyInstanceUID="2.25.7", PatientBirthDate="19610503", AccessionNumber="A1")
    programme.connect(pacs)
    programme.sign(exam, "refer")
    (content,) = documents(programme, pacs)
    document = pydicom.dcmread(io.BytesIO(content))
    assert document.EncapsulatedDocument[: document.EncapsulatedDocumentLength] == fetch(programme, exam).content
    assert all(words in report(programme, exam)[0] for words in ("Δοκιμή", "Жанна", "3 May 1961"))
    programme.post(f"{address(deliveries_to(programme, 'pacs')[-1])}/retry")
    assert documents(programme, pacs) == [content, content]

    programme.sign(exam, "urgent")
    transfer(programme)
    programme.delete(address(exam))
    contents = documents(programme, pacs)[1:]
    assert [validator_errors(each, tmp_path) for each in contents] == [[]] * 3
    series = [pydicom.dcmread(io.BytesIO(each)) for each in contents]
    titles = [(each.InstanceNumber, each.DocumentTitle.partition(" - ")[2]) for each in series]
    assert titles == [(1, "final - REFER"), (2, "amended - URGENT"), (3, "withdrawn")]
    assert len({each.SOPInstanceUID for each in series}) == 3
    for earlier, later in pairwise(series):
        assert {name: later[name].value for name in HEADER} == HEADER
        assert (later.StudyInstanceUID, later.AccessionNumber, later.Modality) == ("2.25.7", "A1", "DOC")
        (named,) = later.PredecessorDocumentsSequence[0].ReferencedSeriesSequence
        assert named.SeriesInstanceUID == earlier.SeriesInstanceUID == later.SeriesInstanceUID
        assert named.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == earlier.SOPInstanceUID


def test_a_withdrawal_keeps_the_bytes_of_a_header_that_misnames_its_character_set(programme, pacs):
    picture = photographed(retina(), side=700)[0]
    exam = programme.exam(instance(picture, SpecificCharacterSet="ISO_IR 192", PatientID=b"Jos\xe9-1"))
    programme.connect(pacs)
    programme.sign(exam)
    transfer(programme)
    programme.patch(exam, patient="P-8")
    assert [b"Jos\xe9-1" in each for each in documents(programme, pacs)] == [True, True]


def test_a_site_s_own_pacs_can_take_only_the_signed_report(programme, pacs):
    with programme.store.database.write() as connection:
        update_clinic(connection, programme.clinic, pacs_url=f"{pacs.url}/shared")
        add_site(connection, programme.clinic, "north", pacs_url=f"{pacs.url}/north", pacs_signed_only=True)
    exam = programme.exam(instance(photographed(retina(), side=700)[0], **HEADER), site="north")
    with programme.store.database.write() as connection:
        update_clinic(connection, programme.clinic, second_reading_percent=0)
    for name in ("First", "Second"):
        programme.colleague("grader", name).sign(exam, "urgent")
    assert len(documents(programme, pacs)) == 1
    assert [each.path for each in pacs.requests] == ["/north/studies"]


def test_nothing_is_filed_under_a_header_that_was_wrong(programme, pacs):
    exam, without_study = dicom_exam(programme), programme.exam()
    programme.connect(pacs)
    programme.sign(without_study)
    programme.sign(exam)
    programme.patch(exam, patient="P-8")
    programme.sign(exam)
    assert documents(programme, pacs) == []
    assert [each["status"] for each in deliveries_to(programme, "pacs")] == ["canceled"]
    assert "Δοκιμή" not in report(programme, exam)[0]
