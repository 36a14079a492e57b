"""A photographer's and a grader's main paths."""

import re

import numpy as np
from playwright.sync_api import expect

from testkit.made_visits import pages_of
from tests.console.driving import (
    announcements,
    button,
    drop,
    exudative_jpeg,
    go_to,
    left_jpeg,
    lose_answers,
    next_patient,
    painted,
    post_visit,
    region,
    right_jpeg,
    sign_in,
    stored_visits,
    title,
    type_keys,
    until,
    verdict,
)


def test_a_patient_is_photographed(stranger, client, service, clinic):
    page = sign_in(stranger, service.client(clinic, role="photographer"))
    page.keyboard.type("P-1")
    drop(page, {"right.jpg": right_jpeg(), "left.jpg": exudative_jpeg()})
    expect(verdict(page)).to_contain_text(
        re.compile("May leaveA referral is likely|Keep the patientThis may be urgent")
    )
    expect(region(page, "Left eye").locator("img")).to_have_js_property("naturalWidth", 320)
    next_patient(page)
    expect(title(page)).to_have_text("New visit")
    go_to(page, "Photographs")
    page.get_by_role("link", name="Left eye").click()
    expect(region(page, "Triage")).to_contain_text("Macular exudates")
    assert stored_visits(client) == [("P-1", 2)]


def test_the_queue_is_graded_by_keyboard(stranger, client, service, clinic):
    waiting = post_visit(client, left_jpeg(), patient="waiting")
    sick = post_visit(client, exudative_jpeg(), right_jpeg(), patient="sick", analyses="exudates")
    page = sign_in(stranger, service.client(clinic, role="grader", name="First reader"))
    expect(button(page, "Start grading")).to_be_visible()
    page.keyboard.press("s")
    expect(title(page)).to_have_text("sick")
    expect(page.locator(".stage-caption")).to_have_text(["Colour", "Colour"])

    names = page.locator(".shows-evidence").evaluate_all("all => all.map((each) => each.ariaLabel)")
    type_keys(page, "e" * (1 + next(at for at, name in enumerate(names) if "Left eye: Exudate" in name)))
    left = region(page, "Left eye")
    expect(left.locator(".tour")).to_contain_text("Exudates1 of")
    layers = [layer for each in client.get("/v1/analyses").json()["data"] for layer in each["layers"]]
    (colour,) = (layer["colour"] for layer in layers if layer["name"] == "exudates")

    def is_outlined_at_the_centre():
        marks = painted(left.locator("canvas.marks")).astype(int)
        row, column = np.array(marks.shape[:2]) // 2
        return (np.abs(marks[row - 20 : row + 20, column - 20 : column + 20, :3] - colour) < 4).all(axis=2).any()

    until(page, is_outlined_at_the_centre)
    page.keyboard.press("c")
    expect(page.locator(".stage-caption")).to_have_text(["Red-free", "Red-free"])
    grey = painted(left.locator("canvas.picture"))[..., :3]
    assert np.ptp(grey, axis=2).max() <= 2 < grey.std()

    lose_answers(page, "*/v1/exams/next", count=1)
    type_keys(page, [*"0n2y", "Enter"])
    expect(title(page)).to_have_text("waiting")
    expect(announcements(page)).to_contain_text("You have just signed sick")
    with page.expect_download() as started:
        page.keyboard.press("d")
    (text,) = pages_of(started.value.path().read_bytes())
    assert "sick" in text and "First reader" in text
    with page.expect_popup() as opened:
        page.keyboard.press("p")
    until(page, lambda: opened.value.url.startswith("blob:"))
    assert opened.value.evaluate("document.contentType") == "application/pdf"
    opened.value.close()
    type_keys(page, [*"0n", "Enter"])
    expect(page.get_by_text("Nothing waits to be graded")).to_be_visible()
    first, second = (client.get(f"/v1/exams/{exam['id']}").json()["review"] for exam in (sick, waiting))
    assert (first["outcome"], first["reviewer"], second["outcome"]) == ("refer", "First reader", "ungradable")
    assert first["eyes"] == {
        "right": {"retinopathy_grade": 0, "maculopathy": False, "gradable": True, "findings": []},
        "left": {"retinopathy_grade": 2, "maculopathy": True, "gradable": True, "findings": []},
    }
