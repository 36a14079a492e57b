"""The photographer's screen: verdicts, the open visit, and corrections."""

import numpy as np
from playwright.sync_api import expect
from skimage.data import retina

from testkit.made_dicom import related
from testkit.programme import UIDS, instance
from tests.console.driving import (
    MARKUP,
    announcements,
    answer,
    blurred_jpeg,
    button,
    choose_file,
    drop,
    from_menu,
    go_to,
    grey_jpeg,
    hold,
    instruction,
    left_jpeg,
    let_go,
    patient_box,
    post_visit,
    region,
    right_jpeg,
    shrunk,
    stored_visits,
    title,
    type_keys,
    until,
    verdict,
)


def field(page, name):
    return page.get_by_role("listitem", name=name)


def test_a_visit_shows_what_is_done_missing_or_to_retake(page, client):
    patient_box(page).fill(MARKUP)
    page.get_by_label("Protocol").select_option("one-field")
    choose_file(page, button(page, "Add: Left eye, macula field"), f"{MARKUP}.jpg", blurred_jpeg())
    word = verdict(page).locator("strong")
    expect(word).to_have_text("Retake")
    (job,) = client.get("/v1/jobs").json()["data"]
    assert (job["input"]["eye"], job["input"]["field"]) == ("left", "macula")
    expect(verdict(page).locator(".verdict-action")).to_have_text(job["result"]["quality"]["reasons"][0]["advice"])
    expect(field(page, "Left eye, macula field")).to_contain_text("Retake")
    expect(field(page, "Right eye, macula field")).to_contain_text("Missing")
    expect(title(page)).to_have_text(MARKUP)
    expect(page.get_by_role("list", name="Photographs")).to_contain_text(f"{MARKUP}.jpg")
    assert page.evaluate("location.hash + document.title") == "#/captureCapture · Fundusight"

    drop(page, {"notes.txt": b"Not a picture at all.", "left.jpg": left_jpeg(), "right.jpg": right_jpeg()})
    for eye in ("Left", "Right"):
        expect(field(page, f"{eye} eye, macula field")).to_contain_text("Done")
    expect(verdict(page)).to_contain_text("1 file was refused.")
    expect(word).to_have_text("May leave")
    button(page, "Dismiss").press("Enter")
    expect(verdict(page)).not_to_contain_text("refused")
    page.keyboard.press("Tab")
    expect(page.get_by_role("list", name="Photographs").get_by_role("link").first).to_be_focused()

    drop(page, {"spare.jpg": blurred_jpeg()})
    expect(verdict(page)).to_contain_text("That shot is poor, but a good one is already here.")
    expect(word).to_have_text("May leave")
    button(page, "Next patient").click()
    expect(patient_box(page)).to_be_focused()
    page.reload()
    expect(page.get_by_label("Protocol")).to_have_value("one-field")
    expect(patient_box(page)).to_have_value("")


def test_without_a_protocol_one_field_is_asked_of_each_eye_and_it_must_be_screenable(page, client):
    expect(page.locator(".field")).to_have_text(["Any fieldNot taken"] * 2)
    patient_box(page).fill("P-1")
    choose_file(page, button(page, "Add: Left eye"), "grey.jpg", shrunk(np.dstack([retina()[..., 1]] * 3)))
    expect(verdict(page)).to_contain_text("RetakeTake a colour photograph")
    expect(page.locator(".field")).to_have_text(["Any fieldMissing", "MaculaRetake"])


def test_the_visit_stays_open_until_next_patient_and_then_tells_of_a_late_retake(page, client):
    patient_box(page).fill("first")
    drop(page, {"1.jpg": grey_jpeg()})
    expect(verdict(page).locator("strong")).to_have_text("Retake")
    go_to(page, "Photographs")
    go_to(page, "Capture")
    page.reload()
    expect(title(page)).to_have_text("first")
    expect(verdict(page).locator("strong")).to_have_text("Retake")

    held = hold(page, "**/images")
    drop(page, {"notes.txt": b"Not a picture at all.", "2.jpg": blurred_jpeg()})
    until(page, lambda: held)
    held.pop().continue_()
    until(page, lambda: held)
    expect(verdict(page)).to_contain_text("Sending the photograph")
    button(page, "Next patient").click()
    expect(page.get_by_role("list", name="Uploads").get_by_role("listitem")).to_have_count(1)
    go_to(page, "Visits")
    let_go(page, "**/images", held)
    expect(announcements(page)).to_contain_text("Earlier patient first: Retake.")
    expect(page.locator("#unsent")).to_be_empty()
    page.reload()
    expect(announcements(page)).to_contain_text("Earlier patient first: Retake.")
    button(page, "Back to this patient").click()
    expect(title(page)).to_have_text("first")
    expect(announcements(page)).to_have_count(0)
    assert stored_visits(client) == [("first", 2)]

    client.delete(f"/v1/exams/{client.get('/v1/exams').json()['data'][0]['id']}")
    expect(announcements(page)).to_contain_text("The visit that was open is gone")
    expect(title(page)).to_have_text("New visit")


def test_slips_are_corrected(page, client):
    post_visit(client, grey_jpeg(), patient="neighbour")
    exam = post_visit(client, left_jpeg(), right_jpeg(), grey_jpeg(), patient="typo", eye="left")
    page.goto(f"/#/exams/{exam['id']}")
    from_menu(page, "Visit", "Add or move photographs")
    expect(verdict(page)).to_contain_text("RetakeRight eye, macula field")
    rows = page.get_by_role("list", name="Photographs").get_by_role("listitem")
    from_menu(rows.filter(has_text="Right eye"), "Correct", "Correct the label")
    page.get_by_role("dialog").get_by_label("Eye").select_option("right")
    answer(page, "Save")
    expect(verdict(page)).to_contain_text("Keep the patientThe photographs could not be screened.")
    expect(rows).to_have_count(3)

    from_menu(page, "Visit", "Correct details")
    patient_box(page.get_by_role("dialog")).fill("right one")
    page.get_by_role("dialog").get_by_label("Protocol").select_option("two-field")
    answer(page, "Save")
    expect(title(page)).to_have_text("right one")
    expect(field(page, "Left eye, disc field")).to_contain_text("Missing")

    for photograph, owner, choice in (("Left eye", "neigh", "neighbour"), ("Not a fundus", "third", "A new visit")):
        from_menu(rows.filter(has_text=photograph), "Correct", "Move to another visit")
        page.get_by_label("Patient it belongs to").fill(owner)
        expect(page.get_by_role("radio", name=f"A new visit of {owner}")).to_be_visible()
        page.get_by_role("radio", name=choice).check()
        answer(page, "Move")
    expect(region(page, "Left eye")).to_contain_text("Not photographed")
    assert stored_visits(client) == [("neighbour", 2), ("right one", 2), ("third", 1)]

    from_menu(page, "Visit", "Delete visit")
    answer(page, "Delete")
    expect(title(page)).to_have_text("New visit")
    assert stored_visits(client) == [("neighbour", 2), ("third", 1)]


def test_correcting_a_patient_keeps_their_issuer_and_settles_a_dispute(page, client):
    for patient in "ABA":
        header = instance(PatientID=patient, IssuerOfPatientID="NORTH", **UIDS)
        client.post("/dicomweb/studies", **related(header)).raise_for_status()
    (exam,) = client.get("/v1/exams").json()["data"]
    page.goto(f"/#/exams/{exam['id']}")
    warning = page.get_by_text("a DICOM header has named another")
    expect(warning).to_be_visible()
    from_menu(page, "Visit", "Correct details")
    answer(page, "Save")
    expect(warning).to_be_hidden()
    assert client.get(f"/v1/exams/{exam['id']}").json()["patient_id"] == exam["patient_id"]

    own = post_visit(client, grey_jpeg(), patient="C", issuer="NORTH")
    from_menu(page, "Visit", "Correct details")
    patient_box(page.get_by_role("dialog")).fill("C")
    answer(page, "Save")
    expect(title(page)).to_have_text("C")
    assert client.get(f"/v1/exams/{exam['id']}").json()["patient_id"] == own["patient_id"]


def test_a_correction_that_is_on_its_way_does_not_seem_to_be_canceled(page):
    patient_box(page).fill("P-11")
    drop(page, {"1.jpg": grey_jpeg()})
    expect(instruction(page)).to_have_text("Retake")
    from_menu(page, "Visit", "Correct details")
    dialog, held = page.get_by_role("dialog"), []
    page.route(
        "**/v1/exams/*", lambda route: held.append(route) if route.request.method == "PATCH" else route.fallback()
    )
    patient_box(dialog).fill("P-1")
    button(dialog, "Save").click()
    until(page, lambda: held)
    expect(button(dialog, "Cancel")).to_be_disabled()
    type_keys(page, ["Escape", "Escape"])
    held.pop().abort()
    expect(dialog.get_by_role("alert")).not_to_be_empty()
    answer(page, "Cancel")
