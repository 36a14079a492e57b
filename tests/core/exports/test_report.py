"""What the doctor's report says, and how it is set."""

import io
import re
import subprocess
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pypdf import PdfReader

from core.analyses.conditions.catalogue import CONDITIONS
from core.exports.report.artifacts import FHIR, HL7, LETTER, PDF
from core.exports.report.content import report_of
from core.exports.report.visit import Grades, House, LastVisit, Subject
from core.pipeline.catalogue import SECOND_STAGE
from core.pipeline.triage import Triage, TriageReason
from core.pipeline.triage_rule import WEAK_SIGNS
from core.screening.comparison.result import LESION_KINDS, ComparisonResult, LesionChange
from testkit.made_reports import LETTERHEAD, SUBJECT, both_eyes, drawn, one_eyed, text_of
from testkit.made_visits import TAKEN_AT, Fhir, exudates, pages_of, shot, signature, visit
from testkit.support import require_program

SICK = {"exudates": exudates(True, True, 14)}
URGENT = signature("urgent", note="New vessels at the disc.", grades={"left": Grades(4, True), "right": Grades(0)})


def last_visit(**comparison):
    return LastVisit(TAKEN_AT.replace(year=2025), ComparisonResult(method="made", model_version="1", **comparison))


def grown(first, second):
    return LesionChange(first_mm2=first, second_mm2=second, gained_mm2=second - first, lost_mm2=0, estimated=True)


def triaged(*reasons, **more):
    made = both_eyes(**more)
    return replace(made, result=made.result.model_copy(update={"triage": Triage.of(reasons, ())}))


def row(of, label):
    """The right eye's cell and the left's, or None."""
    rows = [each for part in report_of(of).parts for each in part.rows if each.label == label]
    return ["; ".join(line.text for line in cell) for cell in rows[0].cells] if rows else None


def test_a_final_report_leads_with_the_outcome_what_to_do_and_the_graders_findings():
    grades = {"left": Grades(4, True, findings=("detachment", "other")), "right": Grades(0)}
    made = both_eyes(
        signature=replace(URGENT, grades=grades, credential="MD"),
        subject=SUBJECT,
        letterhead=LETTERHEAD,
        house=House(time_zone="Asia/Kolkata"),
        **{"reference": "R-3", "accession": "ACC-7", "referrer": "Two, Doctor", "due_on": date(2026, 3, 6)},
    )
    in_order = (
        *("Northside Eye Screening", "12 Harbour Road", "Telephone: 555 0100", "FINAL"),
        *("Test, One Two", "P-1042", "North Hospital", "3 May 1961", "Sex: female"),
        *("4 March 2026, 18:00 IST", "Referred by: Two, Doctor", "Accession number: ACC-7", "Reference: R-3"),
        *("Outcome: Urgent", "without delay. The patient should be seen the same day, 6 March 2026."),
        "Signed by: Grader One, MD",
        "Retinopathy No apparent retinopathy Proliferative retinopathy Maculopathy Not graded Present",
        *("None recorded Retinal detachment Other disease", URGENT.note),
    )
    assert re.search(".*".join(map(re.escape, in_order)), text_of(made))


def test_a_final_report_has_nothing_that_the_grader_overruled():
    graded = {"retinopathy": {"grade": 2, "referable": True}, **SICK}
    made = visit(
        shot("left", **graded), shot("right"), last_visits={"left": last_visit(same_eye=True, exudates=grown(0, 1))}
    )
    assert "Moderate non-proliferative retinopathy" in text_of(made)
    signed = replace(made, signature=signature(), due_on=date(2027, 3, 6))
    assert "The next screening is due by 6 March 2027." in text_of(signed)
    for form in (text_of(signed), report_of(signed).as_text()):
        assert not re.search("moderate|exudate|software|suspect|ratio|Refer:", form, re.IGNORECASE)


def test_the_softwares_findings_are_suspicions():
    made = visit(shot("left", drusen={"present": True, "count": 3}), shot("right"))
    assert row(made, "Suspected") == ["", "Drusen (3)"]
    assert "Glaucoma" in row(made, "None found")[1]
    text = text_of(made)
    assert not re.search("Present|Absent|Any abnormality", text)
    assert all(each.label in text for each in CONDITIONS)


def test_each_finding_is_shown_in_the_state_that_the_result_gives():
    made = visit(shot("left", exudates=exudates(None), drusen=None), shot("right", **SICK))
    labels = {
        "suspected": "Suspected",
        "undetermined": "Cannot tell",
        "not_assessed": "Not assessed",
        "not_found": "None found",
    }
    seen = set()
    for place, eye in enumerate(("right", "left")):
        for finding in getattr(made.result.eyes, eye).findings:
            if finding.code in ("exudates.present", "drusen.present"):
                assert finding.code.split(".")[0].capitalize() in row(made, labels[finding.state])[place]
                seen.add(finding.state)
    assert seen == labels.keys()


def test_an_unsigned_report_is_preliminary_and_gives_no_advice():
    text = text_of(triaged(review_is_outdated=True))
    for words in ("PRELIMINARY", "Unconfirmed: Routine", "Nobody has signed this report. The visit has changed"):
        assert words in text
    assert "Continue regular screening" not in text


@pytest.mark.parametrize(("outdated", "words"), [(True, "An earlier review gave"), (False, "A first reading gave")])
def test_an_urgent_reading_stays_in_view_however_mild_the_triage(outdated, words):
    text = text_of(triaged(unconfirmed=URGENT, review_is_outdated=outdated, due_on=date(2026, 3, 9)))
    for each in ("PRELIMINARY", "Unconfirmed: Urgent", "seen by 9 March 2026", words, "Proliferative", URGENT.note):
        assert each in text
    assert not re.search("Routine|nothing that calls for a referral|Signed by", text)


@pytest.mark.parametrize(
    ("earlier", "level", "headline"),
    [("routine", "urgent", "Urgent"), ("refer", "urgent", "Urgent"), ("ungradable", "borderline", "Borderline")],
)
def test_an_outdated_review_never_hides_a_worse_triage(earlier, level, headline):
    reason = TriageReason(code="made", detail="A sign.", level=level)
    text = text_of(triaged(reason, unconfirmed=signature(earlier), review_is_outdated=True, due_on=date(2027, 3, 6)))
    assert f"Unconfirmed: {headline}" in text
    assert f"An earlier review gave the outcome “{earlier.capitalize()}”" in text
    assert "2027" not in text


def test_an_outdated_routine_review_gives_no_all_clear():
    assert "Continue regular" not in text_of(triaged(unconfirmed=signature(), review_is_outdated=True))


def test_a_reason_is_worded_from_its_code_and_its_eye():
    sign = TriageReason(code="suspected_tumour", detail="Signs: of a tumour.", level="urgent")
    reasons = [sign.model_copy(update={"eye": eye}) for eye in ("left", "right")]
    reasons += [WEAK_SIGNS.model_copy(update={"eye": "left"}), WEAK_SIGNS]
    english, spanish = (report_of(triaged(*reasons, house=House(language=tag))).reasons for tag in ("en", "es"))
    assert english == ["Both eyes: Signs: of a tumour.", f"Left eye: {WEAK_SIGNS.detail}", WEAK_SIGNS.detail]
    assert spanish[0] == "Ambos ojos: Hay signos de tumor."


def test_an_amended_report_says_so():
    text = text_of(both_eyes(signature=URGENT, amended=True, amended_at=TAKEN_AT.replace(day=9)))
    for words in ("AMENDED", "replaces every earlier report", "corrected on 9 March 2026"):
        assert words in text


def test_what_was_not_graded_says_why():
    assert row(one_eyed(signature=signature(grades={"left": Grades(gradable=False)})), "Retinopathy") == [
        "Eye absent",
        "Cannot be graded",
    ]
    unseen = visit(shot("left"), protocol="two-field", signature=signature("ungradable"))
    assert row(unseen, "Retinopathy") == ["Not graded"] * 2
    assert row(unseen, "Photographs") == ["No photograph", "The view of the optic disc is missing."]


def test_a_missing_eye_and_a_missing_field_never_read_as_normal():
    made = visit(shot("left"), protocol="two-field")
    assert "Right eye, no photograph" in text_of(made)
    assert row(made, "Not assessed")[0] == "Everything"
    assert "The view of the optic disc is missing." in row(made, "Photographs")[1]
    assert "Diabetic retinopathy" in row(made, "Cannot tell")[1]
    assert "Right eye, eye absent" in text_of(one_eyed())


def test_a_canceled_visit_has_a_report_of_nothing():
    made = visit(result=None)
    assert re.search("Unconfirmed: Not assessed.*The analysis of this visit was canceled.", text_of(made))
    assert row(made, "None found") is None
    assert "conclusionCode" not in Fhir(drawn(FHIR, made)).report


def test_a_sign_in_another_photograph_than_the_printed_one_is_marked():
    text = text_of(visit(shot("left", "disc", **SICK), shot("left")))
    assert "Exudates (14) *" in text
    assert "* In another photograph" in text


def test_the_preliminary_bundle_has_every_measurement_and_the_page_no_clutter():
    every = {each.name: {"present": True, "count": 2} for each in SECOND_STAGE if each.name in LESION_KINDS}
    every["exudates"]["fovea_distance_dd"] = 1.5
    left = shot("left", **every)
    made, analyses = visit(left), [each for each in SECOND_STAGE if each.group != "spectra"]
    declared = {
        f"{a.name}.{each.name}": a.of(left.result).reported(each.name) for a in analyses for each in a.measurements
    }
    fhir = Fhir(drawn(FHIR, made))
    assert {name for name, value in declared.items() if value is not None} <= fhir.fields("left") <= declared.keys()
    assert [fhir.answer("exudates.present", eye) for eye in ("right", "left")] == ["not-performed", "Present"]
    assert not re.search("probabilit|spectr|density", text_of(made), re.IGNORECASE)


@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize("signed", [None, replace(URGENT, note="A note of usual length. " * 12)])
def test_a_full_visit_fits_one_a4_page(language, signed):
    lesions = {kind: {"present": True, "count": 120} for kind in LESION_KINDS} | SICK
    changed = last_visit(same_eye=True, **dict.fromkeys(LESION_KINDS, grown(0.012, 0.35)))
    made = visit(
        *(shot(eye, field, **lesions) for eye in ("left", "right") for field in ("disc", "macula")),
        **{"subject": SUBJECT, "letterhead": LETTERHEAD, "house": House(language=language), "signature": signed},
        last_visits={"left": changed, "right": changed},
    )
    (page,) = PdfReader(io.BytesIO(drawn(PDF, made))).pages
    assert (round(page.mediabox.width), round(page.mediabox.height)) == (595, 842)


@pytest.mark.parametrize(
    ("last", "words"),
    [
        (last_visit(same_eye=True, exudates=grown(0.012, 0.35)), "exudates up from 0.012 to 0.35 mm²"),
        (last_visit(same_eye=None), "a change has not been ruled out"),
        (LastVisit(TAKEN_AT, None), "a change has not been ruled out"),
        (
            last_visit(same_eye=True, exudates=grown(0, 0), omitted={"drusen": "uncertain"}),
            "no change in exudates. Not compared: drusen.",
        ),
    ],
)
def test_the_change_and_what_was_not_compared_are_said(last, words):
    assert words in row(both_eyes(last_visits={"left": last}), "Change since the last visit")[1]


def test_a_sign_of_the_wrong_patient_is_printed_even_when_signed():
    made = both_eyes(last_visits={"left": last_visit(same_eye=False)}, signature=signature())
    assert "Warning: The left eye is not the one photographed on 4 March 2025." in text_of(made)


@pytest.mark.parametrize("name", [PDF, LETTER])
def test_a_page_is_tagged_and_carries_its_fonts(name):
    made = both_eyes(signature=URGENT, letterhead=LETTERHEAD, house=House(language="es", paper="letter"))
    reader = PdfReader(io.BytesIO(drawn(name, made)))
    root, page = reader.trailer["/Root"], reader.pages[0]
    assert (root["/Lang"], root["/MarkInfo"]["/Marked"].value, round(page.mediabox.width)) == ("es", True, 612)
    assert b"<pdfuaid:part>1<" in root["/Metadata"].get_data()
    assert {"/H1", "/H2", "/P", "/Figure"} <= set(_tags(root["/StructTreeRoot"]))
    for font in page["/Resources"]["/Font"].values():
        assert "/FontFile2" in font["/DescendantFonts"][0]["/FontDescriptor"]


def _tags(node):
    if isinstance(node := node.get_object(), list):
        return [tag for each in node for tag in _tags(each)]
    return [node.get("/S"), *(_tags(node["/K"]) if "/K" in node else ())] if isinstance(node, dict) else []


def test_names_and_notes_print_in_the_worlds_main_scripts():
    words = [
        "李明",
        "山田さん",
        "김민준",
        "श्रीकृष्ण",
        "বাংলা",
        "தமிழ்",
        "తెలుగు",
        "ਪੰਜਾਬੀ",
        "ગુજરાતી",
        "สมชาย",
        "ሰላም",
        "Ελένη",
        "Жанна",
        "Łęcka",
        "Nguyễn",
        "≤",
        "→",
    ]
    note = unicodedata.normalize("NFD", "\n".join((*words, "محمد", "שרה")))
    pdf = drawn(PDF, visit(signature=signature(note=note)))
    # Unlike pypdf, Poppler reads the text that a shaped cluster stands for.
    read = subprocess.run([require_program("pdftotext"), "-", "-"], input=pdf, capture_output=True, check=True)
    text = read.stdout.decode().replace(" ", "")
    assert [word for word in (*words, "محمد", "שרה") if word not in text] == []
    assert "U+" not in text


def test_arabic_is_joined_and_runs_from_the_right():
    def glyphs(note):
        """Of the one font that is not the page's own: how many shapes, and where the text starts."""
        page, starts = PdfReader(io.BytesIO(drawn(PDF, visit(signature=signature(note=note))))).pages[0], []
        page.extract_text(visitor_text=lambda text, cm, tm, *_: "\u0647" in text and starts.append(cm[4] + tm[4]))
        (font,) = (each for each in page["/Resources"]["/Font"].values() if "Arabic" in each["/BaseFont"])
        return font["/ToUnicode"].get_data().count(b"<0647>"), starts[0]

    shapes, start = glyphs("\u0647" * 3)
    assert shapes == 3
    assert start > 500


def test_text_stays_text_and_what_no_font_has_is_spelled():
    markup = '#import "@preview/x:1.0.0" #read("words.json") *b* _i_ $x$ <l> @r -- \\n // {page}'
    text = text_of(
        both_eyes(signature=signature(note=f"{markup}\n\U00020000 \x07 ab\u202ecd"), subject=Subject("1", "<i>7"))
    )
    for words in (markup, "Patient: <i>7", "[U+20000] [U+0007] abcd", "given by its Unicode number"):
        assert words in text


@pytest.mark.parametrize(
    ("note", "part", "times"),
    [("Ж word. " * 500, "Ж", 500), ("Ж" * 4000, "Ж", 4000), ("Ж\n" * 2000, "Ж", 2000), ("眼" * 4000, "眼", 4000)],
    ids=["words", "one word", "lines", "no spaces"],
)
def test_nothing_long_is_cut_off(note, part, times):
    subject = Subject("patient_1", "Щ" * 128, "Ю" * 128)
    made = both_eyes(signature=signature(note=note, reviewer="Ф" * 128), subject=subject, reference="Я" * 128)
    pdf = drawn(PDF, made)
    # Only what lies within the margins is read.
    within = ["-raw", "-x", "35", "-y", "38", "-W", "525", "-H", "765"]
    read = subprocess.run([require_program("pdftotext"), *within, "-", "-"], input=pdf, capture_output=True, check=True)
    assert [read.stdout.decode().count(each) for each in (part, *"ЩЮФЯ")] == [times, 128, 128, 128, 128]
    pages = pages_of(pdf)
    assert all(f"Page {number} of {len(pages)}" in page for number, page in enumerate(pages, 1))
    assert all("Patient: Щ" in page for page in pages[1:])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.text(max_size=60))
@example("\u202a")
def test_any_text_gives_every_document(text):
    made = visit(
        signature=signature(reviewer=f"A{text}", note=text, credential=text),
        subject=Subject("patient_1", f"A{text}", text, text),
        letterhead=replace(LETTERHEAD, name=text, address=text, telephone=text),
        **dict.fromkeys(("reference", "accession", "referrer"), text),
    )
    assert Fhir(drawn(FHIR, made)).outcome == "routine"
    assert len(pages_of(drawn(LETTER, made))) == 1
    assert [each[:3] for each in drawn(HL7, made).decode().splitlines()] == ["MSH", "PID", "OBR", *["OBX"] * 7]


def test_reports_drawn_at_once_are_as_drawn_alone():
    visits = [both_eyes(signature=signature(note=note)) for note in ("Ελένη", "李明", "محمد")] * 2
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda each: drawn(PDF, each), visits)) == [drawn(PDF, each) for each in visits]
