"""Whatever the network does, each photograph is stored once, in its own patient's visit."""

import pytest
from playwright.sync_api import expect

from tests.console.driving import (
    blurred_jpeg,
    button,
    drop,
    go_to,
    grey_jpeg,
    hold,
    left_jpeg,
    let_go,
    lose_answers,
    stored_visits,
    title,
    until,
    verdict,
)

OPENING = "**/v1/exams"


def begin(page, patient, **files):
    page.get_by_label("Patient", exact=True).fill(patient)
    drop(page, files)


def test_photographs_outlast_an_outage_and_stay_with_their_patients(page, client):
    page.context.set_offline(True)
    begin(page, "first", one=grey_jpeg())
    expect(verdict(page)).to_contain_text("The service cannot be reached. Check the network")
    button(page, "Next patient").click()
    begin(page, "second", two=grey_jpeg())
    go_to(page, "Visits")
    page.get_by_role("link", name="2 files not sent").click()
    expect(title(page)).to_have_text("second")
    uploads = page.get_by_role("list", name="Uploads")
    expect(uploads).to_contain_text("For an earlier patient: first")
    page.context.set_offline(False)
    expect(uploads).to_be_hidden()
    assert stored_visits(client) == [("first", 1), ("second", 1)]


@pytest.mark.parametrize("discarded", [False, True])
def test_a_first_file_whose_answer_is_lost_opens_one_visit(page, client, discarded):
    answers = lose_answers(page, "*/v1/exams", count=1)
    page.clock.install(time=0)
    page.clock.pause_at(10_000)
    begin(page, "first", one=grey_jpeg())
    until(page, lambda: answers)
    button(page, "Cancel").click()
    page.clock.resume()
    if discarded:
        button(page, "Discard").click()
    drop(page, {"two": blurred_jpeg()})
    expect(page.get_by_role("list", name="Photographs").locator(".hint")).to_have_text(["two", "one"])
    expect(page.get_by_role("list", name="Uploads")).to_be_hidden()
    assert stored_visits(client) == [("first", 2)]


def test_a_stalled_upload_holds_up_no_other_patient_and_is_given_up_and_tried_again(page, client):
    page.clock.install()
    held = hold(page, OPENING)
    begin(page, "first", one=grey_jpeg())
    until(page, lambda: held)
    button(page, "Next patient").click()
    begin(page, "second", two=grey_jpeg())
    until(page, lambda: len(held) == 2)
    held.pop().continue_()
    expect(verdict(page).locator("strong")).to_have_text("Retake")
    assert stored_visits(client) == [("second", 1)]

    page.clock.fast_forward(31_000)
    until(page, lambda: len(held) == 2)
    held.pop().continue_()
    expect(page.get_by_role("list", name="Uploads")).to_be_hidden()
    assert stored_visits(client) == [("first", 1), ("second", 1)]


def test_no_keep_stands_over_a_file_that_is_still_to_be_judged(page):
    held = hold(page, OPENING)
    begin(page, "first", poor=grey_jpeg())
    until(page, lambda: held)
    button(page, "Cancel").click()
    drop(page, {"good": left_jpeg()})
    until(page, lambda: len(held) == 2)
    let_go(page, OPENING, held[1:])
    expect(page.get_by_role("list", name="Photographs")).to_contain_text("Keep")
    expect(verdict(page)).to_contain_text("WaitA photograph has not been sent.")
    button(page, "Try again").click()
    expect(verdict(page).locator("strong")).to_have_text("Retake")
