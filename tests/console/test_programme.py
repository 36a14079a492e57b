"""A programme's day at two sites, and what a one-room clinic is spared."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.console.driving import (
    announcements,
    answer,
    button,
    drop,
    from_menu,
    go_to,
    grey_jpeg,
    left_jpeg,
    link,
    next_patient,
    open_visit,
    patient_box,
    post_visit,
    region,
    right_jpeg,
    sign,
    sign_in,
    tabs,
    title,
    type_keys,
    until,
    verdict,
)
from tests.console.programme import staff_of


def grade(page, keys):
    expect(page.locator(".stage-caption")).to_have_text(["Colour", "Colour"])
    type_keys(page, [*keys, "Enter"])


@pytest.mark.slow
def test_a_day_from_capture_through_arbitration_to_an_attended_referral(new_page, service, clinic):
    staff = staff_of(service, clinic)
    north, south, first, second, third, officer = (sign_in(new_page(), client) for client in staff.values())
    for page, patient in ((north, "N-1"), (south, "S-1")):
        patient_box(page).fill(patient)
        page.locator("summary", has_text="More").click()
        page.get_by_label("Name").fill(f"Sample, {patient}")
        drop(page, {"right.jpg": right_jpeg(), "left.jpg": left_jpeg()})
        expect(verdict(page)).to_contain_text("May leave")
        next_patient(page)
    until(first, lambda: all(exam["ended_at"] for exam in staff["First reader"].get("/v1/exams").json()["data"]))
    go_to(south, "Visits")
    expect(south.locator("tbody strong")).to_have_text(["S-1"])

    first.get_by_label("Site").select_option("north")
    button(first, "Start grading").click()
    expect(title(first)).to_have_text("N-1")
    type_keys(first, "w")
    first.keyboard.type("First opinion")
    first.keyboard.press("Escape")
    grade(first, "0n3n")
    expect(announcements(first)).to_contain_text("Another person reads it next.")

    second.get_by_label("Show").select_option("second_reading")
    expect(second.locator("tbody strong")).to_have_text(["N-1"])
    button(second, "Start grading").click()
    expect(region(second, "Decision")).to_contain_text("Second reading. The first is hidden from you.")
    assert not re.search("First opinion|First reader|Follow-up", second.locator("main").inner_text())
    grade(second, "0n2n")
    expect(title(second)).to_have_text("Visits")

    third.get_by_label("Show").select_option("arbitration")
    button(third, "Start grading").click()
    expect(region(third, "Earlier decisions").locator(".pill")).to_have_text(["Refer", "Urgent"])
    third.get_by_label("Note").fill("Moderate only")
    third.keyboard.press("Escape")
    grade(third, "0n2nr")
    answer(third, "Sign")
    expect(announcements(third)).to_contain_text("You have just signed N-1")

    go_to(south, "Follow-up")
    expect(south.get_by_text("Nobody to show")).to_be_visible()
    go_to(north, "Follow-up")
    button(north, "Record").click()
    north.get_by_label("Due", exact=True).fill("2020-01-01")
    answer(north, "Save")
    expect(north.locator("tbody tr")).to_contain_text(re.compile("N-1.*Refer.*Overdue"))
    with north.expect_download() as started:
        button(north, "Spreadsheet").click()
    assert "N-1" in started.value.path().read_text()
    button(north, "Record").click()
    north.get_by_label("What has happened").select_option("attended")
    answer(north, "Save")
    expect(north.get_by_text("Nobody to show")).to_be_visible()
    (exam,) = staff["North camera"].get("/v1/exams").json()["data"]
    assert (exam["site"], exam["review"]["reviewer"], exam["standing"]["level"]) == ("north", "Third reader", "refer")
    assert (exam["follow_up"]["kind"], exam["follow_up"]["state"]) == ("referral", "attended")

    go_to(third, "Statistics")
    expect(region(third, "Visits by site").locator("tr")).to_have_text([re.compile("north.*1"), re.compile("south.*1")])
    agreement = region(third, "Agreement with the final outcome")
    expect(agreement.get_by_role("row", name="First reader")).to_contain_text("0% 0 of 1")
    expect(agreement.get_by_role("row", name="Second reader")).to_contain_text("100% 1 of 1")

    expect(tabs(officer)).to_have_text(["Visits", "Photographs", "Statistics", "Audit trail"])
    officer.get_by_label("Action").select_option("review")
    expect(officer.locator("tbody tr")).to_contain_text(["Third reader", "Second reader", "First reader"])
    expect(officer.locator("tbody tr").first.locator("td").last).to_have_text(re.compile("N-1.*north"))
    link(officer, "N-1").first.click()
    expect(officer.locator(".page-head")).to_contain_text("Sample, N-1")
    with officer.expect_download() as started:
        button(officer, "Export").click()
    assert started.value.suggested_filename == "N-1.zip"
    assert any(name.endswith(".pdf") for name in zipfile.ZipFile(started.value.path()).namelist())


def test_a_grader_passes_a_visit_on_and_another_is_told_who_has_one(new_page, service, clinic):
    staff = staff_of(service, clinic)
    exam = post_visit(staff["North camera"], grey_jpeg(), patient="N-1")
    first, third = (sign_in(new_page(), staff[name]) for name in ("First reader", "Third reader"))
    button(first, "Start grading").click()
    expect(title(first)).to_have_text("N-1")
    open_visit(third, exam)
    expect(region(third, "Decision")).to_contain_text("First reader is reading this visit now.")
    from_menu(first, "Visit", "Pass to an arbitrator")
    first.get_by_label("What should the arbitrator look at?").fill("Is this an eye?")
    answer(first, "Pass on")
    expect(announcements(first)).to_contain_text("You have passed N-1")
    expect(region(third, "Decision")).to_contain_text("Passed on by First reader: Is this an eye?")
    sign(staff["Third reader"], exam, "ungradable")
    expect(region(third, "Signed")).to_contain_text("Passed on by First reader: Is this an eye?")


def test_a_one_room_clinic_sees_no_sites_or_stages(grader, client):
    page, exam = grader, post_visit(client, grey_jpeg(), patient="P-1")
    expect(tabs(page)).to_have_text(["Capture", "Visits", "Follow-up", "Photographs"])
    of_a_programme = re.compile("Site|rbitrat|econd reading")
    for tab in ("Capture", "Visits", "Follow-up"):
        go_to(page, tab)
        expect(page.locator("main")).not_to_contain_text(of_a_programme)
    open_visit(page, exam)
    expect(page.locator("main")).not_to_contain_text(of_a_programme)


def test_the_audit_trail_has_words_for_everyday_work(page, client):
    exam = post_visit(client, grey_jpeg(), patient="P-1")
    address = f"/v1/exams/{exam['id']}"
    client.patch(address, json={"patient_name": "Sample, One"}).raise_for_status()
    sign(client, exam, "refer")
    client.get(f"{address}/reviews").raise_for_status()
    client.patch(f"{address}/follow-up", json={"state": "booked"}).raise_for_status()
    client.patch(f"/v1/jobs/{exam['jobs'][0]}", json={"patient": "P-2"}).raise_for_status()
    go_to(page, "Audit trail")
    expect(page.locator("tbody")).to_contain_text("Signed a visit")
    assert page.locator("tbody td > code").all_inner_texts() == []
    expect(page.get_by_label("Action")).to_contain_text(re.compile("Signed in.*Signed out"))
