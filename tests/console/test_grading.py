"""The grader's screens: a visit, its signing, and a patient's page."""

import re

from playwright.sync_api import expect
from skimage.data import retina

from testkit.programs import wait_until
from testkit.support import finished
from tests.console.driving import (
    MARKUP,
    announcements,
    answer,
    button,
    exudative_jpeg,
    fact,
    fits_sideways,
    go_to,
    grey_jpeg,
    left_jpeg,
    link,
    lose_answers,
    open_visit,
    post_visit,
    region,
    restate,
    reviews_of,
    right_jpeg,
    shrunk,
    sign,
    stored_visits,
    title,
    type_keys,
)


def test_the_previous_visit_stands_beside_this_one_and_moves_with_it(grader, client):
    page, fields = grader, {"patient": MARKUP, "analyses": "vessels,exudates"}
    earlier = post_visit(client, shrunk(retina(), 900), absent_eye="right", taken_at="2020-06-15T12:00:00Z", **fields)
    grades = {"left": {"retinopathy_grade": 1, "maculopathy": False}}
    sign(client, earlier, "routine", eyes=grades)
    exam = post_visit(client, exudative_jpeg(), right_jpeg(), **fields)
    wait_until(lambda: (client.get(f"/v1/exams/{exam['id']}").json()["history"]["left"] or {}).get("result"))
    open_visit(page, exam)
    expect(title(page)).to_have_text(MARKUP)
    previous = region(page, "Previous visit")
    expect(previous).to_contain_text("Signed routine (mild retinopathy, no maculopathy)")
    expect(previous).to_contain_text("Candidates gained: exudates")
    expect(previous).to_contain_text(re.compile("Not compared: .*drusen"))
    region(page, "Left eye").get_by_role("button", name="Previous").click()
    expect(page.locator(".eye-pane h2")).to_have_text([re.compile("Previous: .*2020"), "Left eye"])
    page.get_by_role("button", name="Exudates, left eye").click()
    scales = page.locator(".stage-scale")
    expect(scales.last).to_have_text(re.compile(r"1\d\d%"))
    expect(scales.first).to_have_text(scales.last.text_content())

    client.delete(f"/v1/exams/{earlier['id']}")
    expect(page.locator(".eye-pane h2")).to_have_text(["Left eye"])
    for size in ((1024, 768), (768, 1024), (360, 740)):
        page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        assert fits_sideways(page)
    client.delete(f"/v1/exams/{exam['id']}")
    expect(title(page)).to_have_text("This visit is gone")


def test_no_milder_outcome_is_signed_by_a_slip_of_the_keys(grader, client):
    page, exam = grader, post_visit(client, left_jpeg(), right_jpeg(), patient="P-1")
    open_visit(page, exam)
    expect(region(page, "Findings")).not_to_contain_text("None found")
    type_keys(page, [*"0n0n", "Enter"])
    expect(region(page, "Decision")).to_contain_text("Pick an outcome.")
    type_keys(page, [*"4t", "Enter"])
    expect(region(page, "Decision")).to_contain_text("The outcome is milder than your grades allow.")
    assert reviews_of(client, exam) == []

    answers = lose_answers(page, "*/reviews", count=1)
    type_keys(page, ["Backspace", *"x3yw"])
    page.keyboard.type("0 or 1 new vessels")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("Nothing waits to be graded")).to_be_visible()
    (review,) = reviews_of(client, exam)
    assert (len(answers), review["outcome"], review["note"]) == (2, "urgent", "0 or 1 new vessels")
    assert review["eyes"] == {
        "right": {"retinopathy_grade": None, "maculopathy": None, "gradable": False, "findings": []},
        "left": {"retinopathy_grade": 3, "maculopathy": True, "gradable": True, "findings": []},
    }
    link(announcements(page), "Open").click()
    expect(fact(page, "Left eye")).to_have_text("severe retinopathy, maculopathy")
    expect(fact(page, "Right eye")).to_have_text("cannot be graded")
    expect(region(page, "Signed")).to_contain_text("First reader")
    expect(announcements(page)).to_have_count(0)


def test_only_what_was_seen_is_signed(grader, client):
    page, exam = grader, post_visit(client, left_jpeg(), patient="P-1")
    open_visit(page, exam)
    type_keys(page, "0ng")
    link(page, "Macula field").click()
    expect(title(page)).to_have_text("Left eye, macula field")
    page.go_back()
    expect(page.get_by_role("radio", name="Ungradable")).to_be_checked()

    page.route("**/v1/exams/*?until=*", lambda route: route.abort())
    finished(client, client.post(f"/v1/exams/{exam['id']}/images", files={"images": right_jpeg()}))
    page.keyboard.press("Enter")
    expect(region(page, "Decision")).to_contain_text("The visit changed")
    page.unroute("**/v1/exams/*?until=*")
    expect(page.get_by_role("application")).to_have_count(2)
    expect(page.get_by_role("radio", name="Ungradable")).not_to_be_checked()
    assert reviews_of(client, exam) == []

    sign(client, exam, "refer", note="Seen by another")
    button(page, "Cancel").click()
    expect(region(page, "Signed")).to_contain_text("Refer")
    client.patch(f"/v1/exams/{exam['id']}", json={"patient": "P-2"}).raise_for_status()
    expect(title(page)).to_have_text("P-2")
    expect(region(page, "Earlier decisions")).to_contain_text(re.compile("another patient.*it needs signing again"))


def test_a_patients_page_shows_the_history_and_erases_it(page, client):
    for year in (2020, 2021):
        post_visit(client, grey_jpeg(), patient="P-1", taken_at=f"{year}-06-15T12:00:00Z")
    post_visit(client, grey_jpeg(), patient="P-10")
    go_to(page, "Visits")
    page.keyboard.press("/")
    page.keyboard.type("p-1")
    link(page.get_by_role("navigation", name="Patients"), "P-1").click()
    expect(page.locator("tbody strong")).to_contain_text(["2021", "2020"])
    button(page, "New visit").click()
    expect(page.get_by_label("Patient", exact=True)).to_have_value("P-1")
    page.go_back()

    button(page, "Erase patient").click()
    page.get_by_label("to confirm").fill("P-10")
    button(page, "Erase").click()
    expect(page.get_by_role("dialog")).to_contain_text("That is not this patient's identifier.")
    page.get_by_label("to confirm").fill("P-1")
    answer(page, "Erase")
    expect(title(page)).to_have_text(re.compile("erased|gone"))
    assert stored_visits(client) == [("P-10", 1)]


def test_the_findings_are_the_services_own(grader, client):
    page, exam = grader, post_visit(client, left_jpeg(), right_jpeg(), patient="P-1")
    states = {"glaucoma": "not_found", "cataract": "undetermined", "detachment": "suspected"}

    def with_findings(shown):
        shown["result"]["eyes"]["left"]["findings"] = shown["result"]["eyes"]["right"]["findings"] = [
            {"code": f"conditions.{name}.present", "value": state == "suspected", "state": state, "job_id": None}
            for name, state in states.items()
        ]

    restate(page, "**/v1/exams/*?until=*", with_findings)
    open_visit(page, exam)
    findings = region(page, "Findings")
    expect(button(findings, "Retinal detachment, left eye: Suspected")).to_be_visible()
    expect(findings).to_contain_text("Cannot tell in either eye: cataract.")
    expect(findings).to_contain_text("None found in either eye: glaucoma.")
