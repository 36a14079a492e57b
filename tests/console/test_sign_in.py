"""Keys: signing in, what each role is offered, and that nothing of one clinic meets the next."""

import pytest
from playwright.sync_api import expect

from store.keys import revoke_key
from store.store import Store
from tests.console.driving import (
    answer,
    blurred_jpeg,
    button,
    drop,
    go_to,
    grey_jpeg,
    hold,
    key_of,
    link,
    post_visit,
    sign_in,
    stored_visits,
    tab_to,
    title,
    until,
    verdict,
)


def revoke(service, client):
    store = Store(service.settings)
    with store.database.write() as connection:
        revoke_key(connection, key_of(client))
    store.database.close()


def type_key(page, client):
    page.get_by_label("API key").fill(key_of(client))
    page.keyboard.press("Enter")


def strand_a_photograph(page):
    held = hold(page, "**/v1/exams")
    page.get_by_label("Patient", exact=True).fill("secret-patient")
    drop(page, {"secret-file.jpg": grey_jpeg()})
    until(page, lambda: held)
    button(page, "Cancel").click()
    held.pop().abort()
    page.unroute("**/v1/exams")


def test_a_newcomer_follows_the_link_and_tries_the_sample_by_keyboard(stranger, client, service):
    page = sign_in(stranger, client)
    assert page.url == f"{service.url}/#/capture"
    page.keyboard.type("P-1")
    tab_to(page, button(page, "Try a sample photograph"))
    page.keyboard.press("Enter")
    expect(title(page)).to_have_text("Left eye, macula field")
    (sample,) = client.get("/v1/jobs").json()["data"]
    assert (sample["input"]["reference"], sample["patient_id"], sample["exam_id"]) == ("Sample", None, None)
    page.go_back()
    expect(page.get_by_label("Patient", exact=True)).to_have_value("P-1")
    assert key_of(client) not in service.log.read_text()
    assert page.evaluate("localStorage.length") == 0


def test_a_key_is_checked_kept_and_given_up(stranger, client, other_client):
    page = stranger
    page.goto("/#/visits")
    for wrong in ("fsk_wrong", "fsk_…"):
        page.get_by_label("API key").fill(wrong)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("That key is not valid")
    page.get_by_label("API key").fill(f" {key_of(client)} ")
    page.get_by_label("Stay signed in").check()
    button(page, "Sign in").click()
    expect(title(page)).to_have_text("Visits")

    page.goto(f"/#key={key_of(other_client)}")
    button(page, "Keep my key").click()
    assert page.evaluate("Object.values(localStorage)") == [key_of(client)]
    button(page, "Sign out").click()
    expect(page.get_by_label("API key")).to_be_focused()
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0


@pytest.mark.parametrize("how", ["revoked", "replaced by a link"])
def test_the_next_clinic_in_the_tab_meets_nothing_of_the_first(page, client, other_client, service, how):
    strand_a_photograph(page)
    go_to(page, "Visits")
    page.get_by_label("Patient", exact=True).fill("secret-search")
    if how == "revoked":
        revoke(service, client)
        expect(page.get_by_text("Your key is no longer valid. Sign in with a new one.")).to_be_visible()
        assert "secret" not in page.locator("body").inner_text()
        type_key(page, other_client)
    else:
        page.goto(f"/#key={key_of(other_client)}")
        button(page, "Use the link's key").click()
    answer(page, "Abandon")
    expect(page.locator("#holder")).to_contain_text("other-")
    for screen in ("Capture", "Visits"):
        go_to(page, screen)
        expect(page.get_by_label("Patient", exact=True)).to_have_value("")
        assert "secret" not in page.content() + page.evaluate("JSON.stringify(sessionStorage)")
    assert other_client.get("/v1/jobs").json()["data"] == []


def test_a_new_key_of_the_same_clinic_sends_what_was_waiting(page, client, service, clinic):
    strand_a_photograph(page)
    revoke(service, client)
    button(page, "Try again").click()
    successor = service.client(clinic)
    type_key(page, successor)
    expect(verdict(page).locator("strong")).to_have_text("Retake")
    assert stored_visits(successor) == [("secret-patient", 1)]


def test_controls_follow_the_role(stranger, client, service, clinic):
    page, exam = stranger, post_visit(client, grey_jpeg(), patient="P-1")
    sign_in(page, service.client(clinic, role="camera"))
    expect(page.get_by_role("navigation", name="Main").get_by_role("link")).to_have_text(["Capture", "Photographs"])
    page.get_by_label("Patient", exact=True).fill("P-2")
    drop(page, {"left.jpg": blurred_jpeg()})
    expect(verdict(page).locator("strong")).to_have_text("Retake")
    expect(title(page)).to_have_text("P-2")
    expect(page.locator("summary:visible")).to_have_count(0)
    page.reload()
    expect(verdict(page).locator("strong")).to_have_text("Retake")
    expect(title(page)).to_have_text("P-2")
    page.goto("/#/visits")
    expect(page.locator("main")).to_contain_text("Your role is camera. A photographer or a grader can do this for you.")

    for role, signs, deletes in (("photographer", 0, 0), ("grader", 1, 0), ("admin", 1, 1)):
        button(page, "Sign out").click()
        type_key(page, service.client(clinic, role=role))
        expect(title(page)).to_have_text("Visits" if role == "grader" else "New visit")
        page.goto(f"/#/exams/{exam['id']}")
        expect(title(page)).to_have_text("P-1")
        page.locator("summary", has_text="Visit").click()
        expect(button(page, "Correct details")).to_be_visible()
        assert (button(page, "Sign and go on").count(), button(page, "Delete visit").count()) == (signs, deletes)
        link(page, "P-1").click()
        expect(button(page, "New visit")).to_be_visible()
        assert button(page, "Erase patient").count() == deletes
