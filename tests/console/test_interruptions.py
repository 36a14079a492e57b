"""News that arrives while the user is in the middle of something takes nothing from under their hands."""

import pytest
from playwright.sync_api import expect

from testkit.support import finished
from tests.console.driving import (
    announcements,
    answer,
    button,
    double_click,
    double_tap,
    drop,
    from_menu,
    go_to,
    grey_jpeg,
    hold,
    left_jpeg,
    let_go,
    open_visit,
    patient_box,
    post_visit,
    region,
    restate,
    sign,
    sign_in,
    title,
    type_keys,
    until,
)


def test_a_menu_stays_open_and_stays_its_photographs_while_another_arrives(page, client):
    exam = post_visit(client, grey_jpeg(), patient="P-1")
    open_visit(page, exam)
    from_menu(page, "Visit", "Add or move photographs")
    rows = page.get_by_role("list", name="Photographs").get_by_role("listitem")
    rows.locator("summary").click()
    more = client.post(f"/v1/exams/{exam['id']}/images", files={"images": left_jpeg()})
    _, added = finished(client, more)["jobs"]
    expect(region(page, "Left eye")).to_contain_text("Done")
    button(page, "Delete photograph").click()
    answer(page, "Delete")
    assert [job["id"] for job in client.get("/v1/jobs").json()["data"]] == [added]
    expect(rows.locator("strong")).to_have_text(["Left eye, macula field"])


def test_a_row_that_changes_between_press_and_release_is_still_opened(page, client):
    exam = post_visit(client, grey_jpeg(), patient="P-1")
    go_to(page, "Visits")
    page.get_by_role("link", name="1 photograph").hover()
    page.mouse.down()
    client.patch(f"/v1/exams/{exam['id']}", json={"patient_name": "Ruiz, José"}).raise_for_status()
    # The list is asked for again only once the answer before has been dealt with.
    for _ in range(2):
        page.wait_for_event("request", lambda request: request.url.endswith("/exams/search"))
    page.mouse.up()
    expect(title(page)).to_have_text("P-1")


def test_a_note_goes_on_while_the_visit_is_analysed_again(grader, client):
    page, exam = grader, post_visit(client, grey_jpeg(), patient="P-1")
    open_visit(page, exam)
    type_keys(page, "wHazy")

    def reopened(shown):
        shown.update(may_sign=False, version="later")
        shown["standing"]["stage"] = "analysing"

    restate(page, "**/v1/exams/*?until=*", reopened)
    expect(region(page, "Decision")).to_contain_text("This visit changed while you had it open.")
    page.keyboard.type(" lens")
    expect(page.get_by_label("Note")).to_have_value("Hazy lens")


def test_a_double_click_discards_one_file(page):
    drop(page, {f"{number}.jpg": grey_jpeg() for number in range(3)})
    expect(button(page, "Discard")).to_have_count(3)
    double_click(button(page, "Discard").first)
    expect(region(page, "Waiting files").locator("strong")).to_have_text(["1.jpg", "2.jpg"])


def test_a_double_click_dismisses_the_news_of_one_patient(page):
    held = hold(page, "**/v1/exams")
    for patient in ("P-1", "P-2"):
        patient_box(page).fill(patient)
        drop(page, {"1.jpg": grey_jpeg()})
        button(page, "Next patient").click()
    until(page, lambda: len(held) == 2)
    let_go(page, "**/v1/exams", held)
    expect(announcements(page)).to_have_count(2)
    unread = announcements(page).last.text_content()
    double_click(button(announcements(page), "Dismiss").first)
    expect(announcements(page)).to_have_text([unread])


def test_a_double_click_on_sign_again_signs_nothing(grader, client):
    page, exam = grader, post_visit(client, grey_jpeg(), patient="P-1")
    sign(client, exam, "refer")
    open_visit(page, exam)
    held = hold(page, "**/reviews")
    double_click(button(page, "Sign again"))
    button(page, "Cancel").click()
    expect(region(page, "Signed")).to_be_visible()
    assert held == []


@pytest.fixture
def phone(new_page, client):
    return sign_in(new_page(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True), client)


def test_a_grade_is_corrected_by_a_quick_tap_on_its_neighbour(phone, client):
    open_visit(phone, post_visit(client, grey_jpeg(), patient="P-1"))
    meant = phone.get_by_role("radiogroup", name="Right eye: retinopathy").locator("label").nth(3)
    meant.scroll_into_view_if_needed()
    box = meant.bounding_box()
    double_tap(phone, *((box["x"] + aside, box["y"] + box["height"] / 2) for aside in (-7, 7)))
    expect(meant.get_by_role("radio")).to_be_checked()


def test_an_unsteady_double_tap_discards_one_file(phone):
    drop(phone, {f"{number}.jpg": grey_jpeg() for number in range(3)})
    expect(button(phone, "Discard")).to_have_count(3)
    box = button(phone, "Discard").first.bounding_box()
    double_tap(phone, *((box["x"] + aside, box["y"] + box["height"] / 2) for aside in (20, 30)))
    expect(region(phone, "Waiting files").locator("strong")).to_have_text(["1.jpg", "2.jpg"])


def test_a_tick_is_taken_back_at_once_though_its_row_was_drawn_again(page, client):
    post_visit(client, left_jpeg(), patient="P-1")
    go_to(page, "Photographs")
    tick = page.get_by_role("checkbox")
    first = tick.element_handle()
    tick.click()
    until(page, lambda: not first.evaluate("box => box.isConnected"))
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(tick).not_to_be_checked()
    expect(region(page, "Picked for comparison")).to_have_count(0)


def test_an_unsteady_double_tap_on_a_menu_chooses_nothing_from_it(phone, client):
    open_visit(phone, post_visit(client, grey_jpeg(), patient="P-1"))
    menu = phone.locator("summary", has_text="Visit")
    box = menu.bounding_box()
    x, bottom = box["x"] + box["width"] - 15, box["y"] + box["height"]
    double_tap(phone, (x, bottom - 2), (x, bottom + 17))
    button(phone, "Correct details").tap()
    expect(phone.get_by_role("dialog")).to_be_visible()
