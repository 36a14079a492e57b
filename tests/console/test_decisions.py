"""No decision is lost, and no key does what the grader did not mean."""

import re

import pytest
from playwright.sync_api import expect

from tests.console.driving import (
    announcements,
    answer,
    button,
    from_menu,
    go_to,
    grey_jpeg,
    hold,
    left_jpeg,
    link,
    open_visit,
    painted,
    patient_box,
    post_visit,
    region,
    restate,
    reviews_of,
    right_jpeg,
    sign,
    title,
    type_keys,
    until,
)


@pytest.fixture
def exam(client):
    return post_visit(client, left_jpeg(), right_jpeg(), patient="P-1", taken_at="2024-06-15T12:00:00Z")


def expect_grades(page, *titles):
    checked = region(page, "Grades").locator("label:has(:checked)")
    expect(checked).to_have_text(list(titles))


def test_the_slower_of_two_graders_is_told_and_keeps_what_they_typed(grader, client, exam):
    page = grader
    open_visit(page, exam)
    type_keys(page, "0n3nw")
    page.keyboard.type("New vessels?")
    held = hold(page, "**/reviews")
    page.keyboard.press("Control+Enter")
    until(page, lambda: held)
    sign(client, exam, "routine", note="Looks clear")
    held.pop().continue_()
    page.unroute("**/reviews")
    for _ in range(2):
        expect(region(page, "Decision")).to_contain_text("Someone else signed this visit while you had it open.")
        expect(region(page, "Earlier decisions")).to_contain_text(re.compile("Routine.*Looks clear"))
        expect_grades(page, "0", "No", "3", "No")
        expect(page.get_by_label("Note")).to_have_value("New vessels?")
        page.reload()
    button(page, "Sign and go on").click()
    answer(page, "Sign")
    link(announcements(page), "Open").click()
    expect(region(page, "Signed")).to_contain_text(re.compile("Urgent.*New vessels"))
    expect(region(page, "Earlier decisions")).to_contain_text("Looks clear")

    button(page, "Sign again").click()
    expect_grades(page, "0", "No", "3", "No")
    expect(page.get_by_label("Note")).to_have_value("New vessels?")
    button(page, "Cancel").click()
    expect(region(page, "Signed")).to_be_visible()
    assert sorted(review["outcome"] for review in reviews_of(client, exam)) == ["routine", "urgent"]


def test_keys_go_where_the_grader_looks(grader, exam):
    page = grader
    page.set_viewport_size({"width": 1366, "height": 768})
    open_visit(page, exam)
    expect(button(region(page, "Left eye"), "Actual pixels, 1:1")).to_be_visible()
    type_keys(page, "12")
    expect_grades(page, "2")
    type_keys(page, ["Backspace", *"vv3y"])
    expect(page.get_by_role("radiogroup", name="Left eye: retinopathy").get_by_label("3: Severe")).to_be_checked()
    expect_grades(page, "3", "Yes")

    picture = page.locator("canvas.picture")
    expect(page.locator(".stage-caption")).to_have_text("Colour")
    page.get_by_role("radiogroup", name="Left eye: retinopathy").get_by_label("1: Mild").click()
    before = painted(picture)
    page.keyboard.press("ArrowRight")
    until(page, lambda: (painted(picture) != before).any())
    expect_grades(page, "1", "Yes")

    page.locator("summary", has_text="Tone").click()
    page.get_by_label("Brightness").press("ArrowRight")
    expect(picture).to_have_css("filter", "brightness(1.05) contrast(1)")
    page.keyboard.press("c")
    expect(page.locator(".stage-caption")).to_have_text("Red-free")
    button(page, "Reset").click()
    expect(picture).to_have_css("filter", "brightness(1) contrast(1)")


def test_an_urgent_visit_is_not_signed_routine_without_a_question(grader, client, exam):
    page = grader
    restate(page, "**/v1/exams/*?until=*", lambda shown: shown["standing"].update(level="urgent"))
    open_visit(page, exam)
    type_keys(page, ["t", "Enter"])
    expect(page.get_by_role("dialog")).to_contain_text("stands at “urgent”, and your outcome is “routine”")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert reviews_of(client, exam) == []


def test_other_disease_an_absent_eye_and_a_due_date_are_signed(grader, client):
    page, exam = grader, post_visit(client, left_jpeg(), patient="P-1", taken_at="2024-06-15T12:00:00Z")
    open_visit(page, exam)
    from_menu(page, "Visit", "Correct details")
    page.get_by_label("Missing an eye").select_option("right")
    page.get_by_label("Name").fill("Ruiz, José")
    answer(page, "Save")
    expect(region(page, "Right eye")).to_contain_text("The patient lacks this eye")
    expect(page.locator(".page-head")).to_contain_text("Ruiz, José")
    # The visit is summed up again, and cannot be graded meanwhile.
    expect(page.get_by_role("button", name="Sign and go on")).to_be_visible()
    type_keys(page, "0nm")
    page.get_by_label("Left eye: Retinal detachment").check()
    answer(page, "Done")
    expect(page.get_by_role("radio", name="Urgent")).to_be_checked()
    button(page, "Due date").click()
    page.get_by_label("Due", exact=True).fill("2030-01-02")
    answer(page, "Done")
    button(page, "Sign and go on").click()
    with page.expect_download() as started:
        button(announcements(page), "Download").click()
    assert started.value.suggested_filename == f"P-1 2024-06-15 {exam['id'][-6:]} report.pdf"
    (review,) = reviews_of(client, exam)
    assert (review["due_on"], review["eyes"]["right"]) == ("2030-01-02", None)
    assert review["eyes"]["left"]["findings"] == ["detachment"]


def test_a_visit_that_is_being_checked_does_not_say_that_it_has_no_photograph(grader, exam):
    restate(grader, "**/v1/exams/*?until=*", lambda shown: shown.update(result=None, ended_at=None))
    open_visit(grader, exam)
    expect(grader.locator(".vacant-stage")).to_have_text(["The photographs are still being checked"] * 2)


def test_the_next_visit_opens_with_nothing_more_to_fetch(grader, client, exam):
    page, following = grader, post_visit(client, left_jpeg(), right_jpeg(), patient="P-2")
    fetched = []  # Not the thumbnails.
    page.on("requestfinished", lambda request: request.url.endswith("=320") or fetched.append(request.url))
    button(page, "Start grading").click()
    expect(title(page)).to_have_text("P-1")
    until(page, lambda: all(any(f"{job}/artifacts/photo" in url for url in fetched) for job in following["jobs"]))
    until(page, lambda: client.get(f"/v1/exams/{exam['id']}").json()["hold"])
    assert client.get(f"/v1/exams/{following['id']}").json()["hold"] is None

    page.route("**/v1/**", lambda route: route.continue_() if route.request.method == "POST" else route.abort())
    type_keys(page, ["r", "Enter"])
    expect(title(page)).to_have_text("P-2")
    expect(page.locator(".stage-caption")).to_have_text(["Colour", "Colour"])
    page.unroute("**/v1/**")
    go_to(page, "Visits")
    until(page, lambda: client.get(f"/v1/exams/{following['id']}").json()["hold"] is None)


def test_signed_visits_sort_by_signature_and_filter_by_outcome(grader, client, exam):
    page, newer = grader, post_visit(client, grey_jpeg(), patient="P-2")
    sign(client, newer, "ungradable")
    sign(client, exam, "refer")
    page.get_by_label("Show").select_option("signed")
    expect(page.locator("tbody strong")).to_have_text(["P-1", "P-2"])
    page.get_by_label("Outcome").select_option("ungradable")
    expect(page.locator("tbody strong")).to_have_text(["P-2"])


def test_an_erased_patient_leaves_the_other_tabs(stranger, client):
    exam = post_visit(client, grey_jpeg(), patient="secret-7")
    tabs = [stranger, *(stranger.context.new_page() for _ in range(2))]
    for page in tabs:
        page.goto(f"/#key={client.headers['Authorization'].removeprefix('Bearer ')}")
        patient_box(page).fill("secret-7")
    erasing, capture, queue = tabs
    go_to(queue, "Visits")
    patient_box(queue).fill("secret")
    queue.get_by_role("link", name="1 photograph").click()
    expect(button(queue, "Sign and go on")).to_be_visible()
    type_keys(queue, ["g", "Enter"])
    expect(announcements(queue)).to_contain_text("secret-7")

    erasing.goto(f"/#/patients/{exam['patient_id']}")
    button(erasing, "Erase patient").click()
    erasing.get_by_label("to confirm").fill("secret-7")
    answer(erasing, "Erase")
    for page in (capture, queue):
        expect(patient_box(page)).to_have_value("")
    for page in tabs:
        until(page, lambda page=page: "secret" not in page.content() + page.evaluate("JSON.stringify(sessionStorage)"))


def sign_slowly(page, exam):
    open_visit(page, exam)
    held = hold(page, "**/reviews")
    type_keys(page, ["3", "n", "u", "Enter"])
    until(page, lambda: held)
    return held.pop()


def test_a_signature_goes_on_when_its_screen_is_left(grader, exam):
    signature = sign_slowly(grader, exam)
    go_to(grader, "Follow-up")
    signature.continue_()
    expect(announcements(grader)).to_contain_text("You have just signed P-1")
    expect(title(grader)).to_have_text("Follow-up")
    link(announcements(grader), "Open").click()
    expect(region(grader, "Signed")).to_contain_text("Urgent")


def test_a_signature_that_is_refused_after_its_screen_was_left_is_announced(grader, client, exam):
    signature = sign_slowly(grader, exam)
    go_to(grader, "Follow-up")
    sign(client, exam, "routine")
    signature.continue_()
    expect(announcements(grader)).to_contain_text("Signing P-1 failed.")
    link(announcements(grader), "Open").click()
    expect(region(grader, "Decision")).to_contain_text("Someone else signed")
    expect_grades(grader, "3", "No")


def test_a_signature_whose_answer_a_reload_cuts_off_is_not_taken_for_anothers(grader, exam):
    assert sign_slowly(grader, exam).fetch().ok
    grader.reload()
    expect(region(grader, "Signed")).to_contain_text("Urgent")
    expect(region(grader, "Decision")).not_to_contain_text("Someone else signed")
