"""May the patient leave? The banner, and what is said of a visit that has been left."""

import re

import pytest
from playwright.sync_api import expect

from testkit.programme import UIDS, instance
from tests.console.driving import (
    announcements,
    answer,
    button,
    drop,
    from_menu,
    go_to,
    grey_jpeg,
    instruction,
    left_jpeg,
    patient_box,
    post_visit,
    region,
    restate,
    right_jpeg,
    sign,
    sign_in,
    stored_visits,
    title,
    until,
    verdict,
)


@pytest.fixture
def triage(page, client):
    """A complete visit is open in Capture. It is being analysed until a `level` is set here."""
    exam, state = post_visit(client, left_jpeg(), right_jpeg(), patient="P-1"), {"level": None}

    def with_triage(shown):
        shown["standing"]["level"] = level = state["level"]
        shown["result"]["triage"] = level and {"level": level, "reasons": [], "not_assessed": []}
        shown["ended_at"] = level and shown["ended_at"]

    page.goto(f"/#/exams/{exam['id']}")
    from_menu(page, "Visit", "Add or move photographs")
    restate(page, "**/v1/exams/*?until=*", with_triage)
    page.reload()
    expect(verdict(page)).to_contain_text("WaitKeep the patient seated.Analysing")
    return state


def test_the_banner_tells_waiting_leaving_and_staying_apart(page, triage):
    looks = {verdict(page).locator(".verdict").get_attribute("class")}
    for triage["level"], words in (
        ("routine", "May leaveNothing was found."),
        ("borderline", "May leaveA grader will decide."),
        ("refer", "May leaveA referral is likely."),
        ("urgent", "Keep the patientThis may be urgent."),
    ):
        page.reload()
        expect(verdict(page)).to_contain_text(words)
        looks.add(verdict(page).locator(".verdict").get_attribute("class"))
    assert len(looks) == 5

    page.set_viewport_size({"width": 360, "height": 640})
    for place in (0, 400, 10_000):
        page.evaluate("place => scrollTo(0, place)", place)
        expect(verdict(page)).to_be_in_viewport(ratio=1)


def test_an_urgent_triage_after_next_patient_is_announced_until_it_is_dismissed(page, triage):
    button(page, "Next patient").click()
    go_to(page, "Photographs")
    page.reload()
    triage["level"] = "urgent"
    for _ in range(2):
        expect(announcements(page)).to_contain_text("Earlier patient P-1: Keep the patient. This may be urgent.")
        page.reload()
    button(announcements(page), "Dismiss").click()
    # Playwright's own wait for a function evaluates a string when it tries again, which the page's policy forbids.
    until(page, lambda: page.evaluate("JSON.parse(sessionStorage['fundusight-memory']).left") == [])
    expect(announcements(page)).to_have_count(0)


@pytest.mark.parametrize("role", ["photographer", "camera"])
def test_an_unfinished_visit_is_left_knowingly_and_continued(stranger, client, service, clinic, role):
    page = sign_in(stranger, service.client(clinic, role=role))
    patient_box(page).fill("P-1")
    drop(page, {"1.jpg": grey_jpeg()})
    expect(instruction(page)).to_have_text("Retake")
    page.reload()
    expect(instruction(page)).to_have_text("Retake")
    button(page, "Next patient").click()
    expect(page.get_by_role("dialog")).to_contain_text("Leave this visit unfinished?")
    answer(page, "Go on to the next patient")
    button(page.get_by_role("list", name="Unfinished today"), "Continue").click()
    expect(title(page)).to_have_text("P-1")
    expect(verdict(page)).to_have_text("TakeRight eye")

    button(page, "Next patient").click()
    answer(page, "Go on to the next patient")
    patient_box(page).fill("P-1")
    drop(page, {"2.jpg": grey_jpeg()})
    expect(page.get_by_role("list", name="Photographs").get_by_role("listitem")).to_have_count(2)
    assert stored_visits(client) == [("P-1", 2)]
    expect(announcements(page)).to_have_count(0)


def test_only_dicom_is_sent_with_no_patient_typed(page, client):
    drop(page, {"unnamed.jpg": grey_jpeg(), "named": instance(PatientID="P-2", **UIDS)})
    expect(title(page)).to_have_text("P-2")
    expect(region(page, "Waiting files")).to_contain_text("unnamed.jpg")
    assert stored_visits(client) == [("P-2", 1)]
    expect(instruction(page)).not_to_have_text("Wait")
    button(page, "Next patient").click()
    answer(page, "Go on to the next patient")
    expect(region(page, "Waiting files")).to_contain_text("Type the patient's identifier")
    patient_box(page).fill("P-1")
    button(page, "Add all to P-1").click()
    expect(instruction(page)).to_have_text("Retake")
    assert stored_visits(client) == [("P-1", 1), ("P-2", 1)]


def test_a_camera_sees_its_protocol_and_is_told_who_corrects_a_label(stranger, service, clinic):
    page = sign_in(stranger, service.client(clinic, role="camera", exam_protocol="two-field"))
    expect(page.locator(".field")).to_have_text(["DiscNot taken", "MaculaNot taken"] * 2)
    patient_box(page).fill("P-1")
    with page.expect_file_chooser() as opened:
        button(page, "Add: Right eye, macula field").click()
    opened.value.set_files({"name": "left.jpg", "mimeType": "image/jpeg", "buffer": left_jpeg()})
    expect(verdict(page)).to_contain_text("ask a photographer or grader to correct it")


def test_a_signed_visit_tells_its_outcome(page, client):
    exam = post_visit(client, grey_jpeg(), patient="P-1")
    page.goto(f"/#/exams/{exam['id']}")
    from_menu(page, "Visit", "Add or move photographs")
    for outcome, words in (
        ("ungradable", "Keep the patientA grader could not grade the photographs."),
        ("refer", "May leaveA grader has signed a referral."),
        ("urgent", "Keep the patientA grader has signed this visit as urgent."),
    ):
        sign(client, exam, outcome)
        expect(verdict(page)).to_contain_text(words)


def test_unfinished_visits_are_found_on_every_page_of_the_day(page, client):
    for patient in ("P-1", "P-2", "P-3"):
        post_visit(client, grey_jpeg(), patient=patient)
    page.route("**/v1/exams?*", lambda route: route.continue_(url=re.sub(r"limit=\d+", "limit=1", route.request.url)))
    page.reload()
    expect(page.get_by_role("list", name="Unfinished today").locator("strong")).to_have_text(["P-3", "P-2", "P-1"])
