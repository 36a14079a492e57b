"""Correcting a decision, erasing a patient, and what a grader is shown while the triage is hidden."""

import re

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from store.clinics import update_clinic
from store.sites import add_site
from store.store import Store
from testkit.support import finished, post_job
from tests.console.driving import (
    announcements,
    answer,
    button,
    choose_file,
    drop,
    exudative_jpeg,
    from_menu,
    go_to,
    grey_jpeg,
    instruction,
    left_jpeg,
    open_job,
    open_visit,
    patient_box,
    post_visit,
    region,
    sign,
    sign_in,
    type_keys,
    until,
)


@pytest.mark.parametrize(("key", "due_on"), [("r", "2031-01-02"), ("u", None)])
def test_signing_again_keeps_a_due_date_only_with_its_outcome(grader, client, key, due_on):
    page, exam = grader, post_visit(client, grey_jpeg(), patient="P-1")
    sign(client, exam, "refer", due_on="2031-01-02")
    open_visit(page, exam)
    button(page, "Sign again").click()
    expect(button(page, "Due 2 Jan 2031")).to_be_visible()
    type_keys(page, [key, "Enter"])
    expect(announcements(page)).to_contain_text("You have just signed")
    assert client.get(f"/v1/exams/{exam['id']}").json()["review"]["due_on"] == due_on


@pytest.mark.parametrize("width", [360, 1280])
def test_the_correction_dialog_holds_all_of_its_fields(page, client, width):
    page.set_viewport_size({"width": width, "height": 720})
    open_visit(page, post_visit(client, grey_jpeg(), patient="P-1"))
    from_menu(page, "Visit", "Correct details")
    edge = "each => each.getBoundingClientRect().right"
    dialog = page.get_by_role("dialog")
    fields = [each.evaluate(edge) for each in dialog.locator("input, select").all()]
    assert max(fields) <= button(dialog, "Save").evaluate(edge) + 1


def test_an_erasure_lists_each_report_with_what_is_known_of_it(page, client):
    exam = post_visit(client, grey_jpeg(), patient="P-1")
    sent = [
        {"target": "pacs", "address": None, "report": "withdrawn", "sent_at": "2024-06-15T12:00:00Z"},
        {"target": "record", "address": "mllp://records:2575", "report": "final", "sent_at": None},
    ]
    page.goto(f"/#/patients/{exam['patient_id']}")
    button(page, "Erase patient").click()
    page.route(
        "**/v1/patients/*",
        lambda route: route.fulfill(json={"reports_sent": sent}) if route.request.method == "DELETE" else route.abort(),
    )
    page.get_by_label("to confirm").fill("P-1")
    answer(page, "Erase")
    expect(page.locator("main li")).to_have_text(
        [re.compile("PACS.*Jun 2024.*Withdrawn since"), re.compile("Record system.*2575.*Arrival not confirmed")]
    )


def test_hidden_findings_do_not_read_as_never_assessed(stranger, service, client, clinic):
    store = Store(service.settings)
    with store.database.write() as connection:
        update_clinic(connection, clinic, hide_triage=True)
    store.database.close()
    exam = post_visit(client, left_jpeg(), patient="P-1", analyses="retinopathy")
    page = sign_in(stranger, service.client(clinic, role="grader", name="First reader"))
    go_to(page, "Photographs")
    expect(page.locator("tbody")).to_contain_text("Hidden until graded")
    page.goto(f"/#/jobs/{exam['jobs'][0]}")
    expect(region(page, "Triage")).to_contain_text("Hidden until graded")
    expect(region(page, "Disease")).to_have_count(0)
    sign(client, exam, "urgent")
    page.reload()
    expect(region(page, "Disease")).to_be_visible()


def test_the_next_visit_opens_with_its_pictures_decoded_and_its_masks_traced(grader, client):
    page, first = grader, post_visit(client, left_jpeg(), patient="P-1", taken_at="2024-06-15T12:00:00Z")
    following = post_visit(client, exudative_jpeg(), patient="P-2", analyses="exudates")
    files = client.get(f"/v1/jobs/{following['jobs'][0]}").json()["artifacts"]
    paths = (f"{files['photograph.jpg']}?max_side=900", f"{files['exudates.png']}?max_side=2048")
    sizes = [len(client.get(path).raise_for_status().content) for path in paths]
    page.evaluate("""() => {
        const decode = createImageBitmap;
        window.sizes = [];
        window.createImageBitmap = (source) => (sizes.push(source.size), decode(source));
    }""")

    def decodings():
        return [page.evaluate("sizes").count(size) for size in sizes]

    open_visit(page, first)
    until(page, lambda: decodings() == [1, 1])
    type_keys(page, ["u", "Enter"])
    expect(page.get_by_role("heading", level=1)).to_have_text("P-2")
    expect(page.locator(".stage-caption")).to_have_text("Colour")
    expect(page.locator(".stage-legend li:has(.swatch)", has_text="Exudates")).to_have_count(1)
    assert decodings() == [1, 1]


@pytest.mark.parametrize("in_capture", [False, True])
def test_a_corrected_visit_is_followed_into_the_one_that_it_joins(page, client, in_capture):
    kept = post_visit(client, grey_jpeg(), patient="P-1")
    mistyped = {"id": finished(client, post_job(client, grey_jpeg(), patient="Q-77", analyses="quality"))["exam_id"]}
    open_visit(page, mistyped)
    page.get_by_label("Note").fill("Hazy")
    if in_capture:
        from_menu(page, "Visit", "Add or move photographs")
        expect(button(page, "Next patient")).to_be_visible()
    from_menu(page, "Visit", "Correct details")
    page.get_by_role("dialog").get_by_label("Patient", exact=True).fill("P-1")
    answer(page, "Save")
    expect(page.get_by_role("heading", level=1)).to_have_text("P-1")
    if in_capture:
        expect(page.get_by_role("list", name="Photographs").get_by_role("listitem")).to_have_count(2)
    else:
        assert page.url.endswith(kept["id"])
        expect(page.get_by_label("Note")).to_have_value("Hazy")


def test_a_new_visit_shows_the_protocol_of_the_site_that_is_picked(stranger, service, client, clinic):
    store = Store(service.settings)
    with store.database.write() as connection:
        add_site(connection, clinic, "north", exam_protocol="two-field")
    store.database.close()
    page = sign_in(stranger, client)
    expect(page.locator(".field")).to_have_text(["Any fieldNot taken"] * 2)
    page.get_by_label("Site").select_option("north")
    expect(page.locator(".field")).to_have_text(["DiscNot taken", "MaculaNot taken"] * 2)


def test_a_mask_of_several_classes_is_scored_by_those_that_are_ticked(page, client):
    job = open_job(page, client, left_jpeg(), analyses="exudates")
    mask = np.zeros([job["result"]["image"][side] for side in ("height", "width")], np.uint8)
    mask[200:210, 200:210], mask[250:270, 250:270], mask[300:330, 300:330] = 1, 2, 3
    page.get_by_role("tab", name="Workbench").click()
    choose_file(page, button(page, "Load a mask"), "classes.png", cv2.imencode(".png", mask)[1].tobytes())
    scores = region(page, "Ground truth")
    scores.get_by_label("2", exact=True).check()
    button(scores, "Score these").click()
    counts = [
        scores.get_by_role("row", name=name).get_by_role("cell") for name in ("True positives", "False negatives")
    ]
    assert sum(int(each.inner_text()) for each in counts) == 20 * 20


@pytest.mark.parametrize(("typed", "name"), [("P-2", None), ("P-1", "Sample, One")])
def test_a_new_visit_keeps_a_patients_details_only_with_their_identifier(page, client, typed, name):
    known = {"patient_name": "Sample, One", "birth_date": "1950-01-02", "sex": "female"}
    earlier = post_visit(client, grey_jpeg(), patient="P-1", issuer="North", taken_at="2020-06-15T12:00:00Z", **known)
    page.goto(f"/#/patients/{earlier['patient_id']}")
    button(page, "New visit").click()
    expect(patient_box(page)).to_have_value("P-1")
    page.reload()
    patient_box(page).fill("P-")
    patient_box(page).fill(typed)
    expect(page.get_by_label("Name")).to_have_value(name or "")
    drop(page, {"1.jpg": grey_jpeg()})
    expect(instruction(page)).to_have_text("Retake")
    exam = client.get("/v1/exams").json()["data"][0]
    assert {each: exam[each] for each in known} == (known if name else dict.fromkeys(known))
    assert (exam["patient_id"] == earlier["patient_id"]) == bool(name)
