"""Finding a photograph, keeping one's place among the rows, and reading their figures."""

import re

from playwright.sync_api import expect

from testkit.support import finished, post_job
from tests.console.driving import (
    button,
    exudative_jpeg,
    go_to,
    grey_jpeg,
    open_job,
    patient_box,
    post_visit,
    region,
    restate,
    title,
)


def test_photographs_are_found_by_patient_and_their_runs_told_apart(page, client):
    post_visit(client, grey_jpeg(), patient="P-2")
    (job,) = post_visit(client, grey_jpeg(), patient="P-1005")["jobs"]
    finished(client, client.post(f"/v1/jobs/{job}/reruns", json={"quality_method": "symmetry"}))
    go_to(page, "Photographs")
    patient_box(page).fill("1005")
    expect(page.locator("tbody th")).to_have_text(
        [re.compile("P-1005.*Run again .*Quality method: Symmetry"), re.compile("P-1005.*First run")]
    )


def test_arrivals_move_no_row_under_the_pointer_and_back_finds_the_row_and_its_tick(page, client):
    def arrive(references):
        for reference in references:
            finished(client, post_job(client, grey_jpeg(), analyses="quality", reference=f"#{reference}"))

    arrive(range(20))
    go_to(page, "Photographs")
    row = page.locator("tbody tr").filter(has=page.get_by_text("#1", exact=True))
    row.get_by_role("checkbox").check()
    place = row.bounding_box()
    arrive(range(20, 23))
    expect(button(page, "Show 3 new")).to_be_in_viewport()
    assert row.bounding_box() == place

    row.get_by_role("link").click()
    expect(title(page)).to_have_text("Not a fundus photograph")
    arrive(range(23, 26))
    page.go_back()
    expect(row.get_by_role("link")).to_be_focused()
    expect(row.get_by_role("checkbox")).to_be_checked()
    assert abs(row.bounding_box()["y"] - place["y"]) < 2


def test_a_zero_has_no_sign(page):
    text = page.evaluate(
        """async () => {
            const { changeSummary } = await import("/console/comparison/summary.js");
            const alignment = { shared: 1, rotation_deg: -0.01, error_px: 0 };
            const figures = { "vasculature.avr": { first: 0.7, second: 0.7, change: 0 } };
            return changeSummary({ alignment, figures, omitted: {}, evidence: { vessel_agreement: 1 } }).textContent;
        }"""
    )
    assert "Rotation0.0°" in text and "Artery-to-vein ratio0.700.700" in text


def test_a_suspected_condition_opens_to_what_is_suspected(page, client):
    def with_another_abnormality(job):
        conditions = job["result"]["conditions"]
        for name, answer in conditions.items():
            if isinstance(answer, dict):
                conditions[name] = {"present": name == "abnormal", "probability": 0.9 * (name == "abnormal")}

    restate(page, re.compile(r"/v1/jobs/\w+(\?.*)?$"), with_another_abnormality)
    open_job(page, client, analyses="conditions")
    conditions = region(page, "Disease").get_by_role("group", name="Other conditions")
    conditions.locator("summary").click()
    expect(conditions.locator(".facts > div")).to_have_text(["Any abnormality90% Suspected"])
    expect(conditions).to_contain_text(re.compile("None found: .*glaucoma"))


def test_a_suspicion_shows_where_it_lies(page, client):
    open_job(page, client, exudative_jpeg(), analyses="conditions")
    legend = page.locator(".stage-legend li")
    page.get_by_role("checkbox", name="Disease").uncheck()
    expect(legend).to_have_count(0)
    region(page, "Disease").get_by_text("Other conditions").click()
    button(page, "Show where").click()
    expect(legend).to_have_text("Suspected area")


def test_on_a_phone_a_photographs_tick_is_named_and_stands_beside_its_findings(page, client):
    finished(client, post_job(client, exudative_jpeg(), analyses="exudates,retinopathy"))
    page.set_viewport_size({"width": 390, "height": 844})
    go_to(page, "Photographs")
    cells = page.locator("tbody td")
    expect(cells.last.get_by_text("Compare")).to_be_visible()
    assert len({*cells.evaluate_all("all => all.map((each) => each.getBoundingClientRect().top)")}) == 1
