"""The lists of visits and photographs, and the comparisons that start from them."""

import re

import numpy as np
from playwright.sync_api import expect
from skimage.data import retina

from testkit.exudative import exudative_retina
from testkit.made_retinas import jpeg, other_eye, photographed
from testkit.support import finished, post_job
from tests.console.driving import (
    MARKUP,
    button,
    exudative_jpeg,
    fact,
    fits_sideways,
    go_to,
    grey_jpeg,
    left_jpeg,
    link,
    painted,
    post_visit,
    region,
    sign,
    tab_to,
    title,
    until,
)


def test_the_queue_is_filtered_and_keeps_its_filters(page, client):
    post_visit(client, grey_jpeg(), patient="old", taken_at="2020-06-15T12:00:00Z", reference=MARKUP)
    sick = post_visit(client, exudative_jpeg(), patient="sick", analyses="exudates")
    signed = post_visit(client, grey_jpeg(), patient="signed")
    sign(client, signed, "ungradable")
    go_to(page, "Visits")
    names, triage = page.locator("tbody strong"), sick["result"]["triage"]
    expect(names).to_have_text(["sick", "old"])
    for label, value in (("Triage", triage["level"]), ("Finding", triage["reasons"][0]["code"])):
        page.get_by_label(label).select_option(value)
        expect(names).to_have_text(["sick"])
        page.get_by_label(label).select_option("")
        expect(names).to_have_count(2)
    for label, value in (("To", "2020-06-16"), ("Reference", MARKUP)):
        page.get_by_label(label, exact=True).fill(value)
        expect(names).to_have_text(["old"])
        page.get_by_label(label, exact=True).clear()
        expect(names).to_have_count(2)

    page.get_by_label("Show").select_option("all")
    page.get_by_label("Patient", exact=True).fill("SI")
    page.reload()
    expect(names).to_have_text(["signed", "sick"])
    assert page.url.endswith("/#/visits")
    page.set_viewport_size({"width": 360, "height": 740})
    assert fits_sideways(page)


def test_photographs_arrive_without_hiding_others_or_moving_the_user(page, client):
    page.route("**/photograph.jpg*", lambda route: route.abort())
    go_to(page, "Photographs")
    expect(link(page, "Start a visit")).to_be_visible()
    rows = page.locator("tbody tr")
    finished(client, post_job(client, left_jpeg(), analyses="quality", reference="oldest"))
    expect(rows.locator(".pill")).to_have_text(["Keep", "Not triaged"])
    expect(rows.locator(".thumbnail .icon-alert")).to_be_visible()
    page.unroute("**/photograph.jpg*")
    expect(rows.locator("img")).to_have_js_property("naturalWidth", 320)

    def arrive(references):
        for reference in references:
            post_job(client, grey_jpeg(), analyses="quality", reference=reference)

    pick = rows.get_by_role("checkbox", name="Left eye")
    tab_to(page, pick)
    page.mouse.move(0, 0)
    arrive(["0"])
    expect(rows).to_have_count(2)
    expect(pick).to_be_focused()
    arrive(range(1, 21))
    expect(page.locator("tbody strong").first).to_have_text("20")
    button(page, "Show more").click()
    expect(rows).to_have_count(22)
    arrive([21])
    button(page, "Show 1 new").click()
    expect(page.locator("tbody strong")).to_have_text([*map(str, range(21, -1, -1)), "oldest"])

    last = page.get_by_role("link", name="oldest")
    last.click()
    expect(title(page)).to_have_text("Left eye, macula field")
    page.go_back()
    expect(last).to_be_in_viewport()
    page.get_by_label("Verdict").select_option("accept")
    expect(rows).to_have_count(1)


def test_a_canceled_photograph_does_not_look_finished(page, client):
    def canceled_after_its_verdict():
        address = post_job(client, exudative_jpeg(), exudate_method="flann", vessel_method="fcm").headers["Location"]
        client.get(address, params={"until": "quality"}, headers={"Prefer": "wait=60"})
        return client.post(f"{address}/cancel").json()["status"] == "canceled"

    until(page, canceled_after_its_verdict)
    go_to(page, "Photographs")
    expect(page.locator("tbody tr").first.locator(".marks .pill")).to_have_text(["Keep", "Canceled"])


def test_two_photographs_are_shown_aligned_and_another_eye_is_not(page, client):
    # This retina's vessel labels are barely sure enough for figures, and at some sizes not.
    later = photographed(exudative_retina()[0], turn_deg=6, shift=(30, 20), side=700)[0]
    shots = {"other": other_eye()[::2, ::2], "before": photographed(retina(), side=700)[0], "after": later}
    patients = {"other": "P-2", "before": "P-1", "after": "P-1"}
    analyses = "vessels,vasculature,exudates"
    jobs = {
        name: finished(client, post_job(client, jpeg(shot), patient=patients[name], analyses=analyses))["id"]
        for name, shot in shots.items()
    }
    ticks = {name: page.locator(f'[data-key="pick {job_id}"]') for name, job_id in jobs.items()}
    picked = region(page, "Picked for comparison")
    page.goto(f"/#/jobs/{jobs['after']}")
    link(page, "Compare with…").click()
    ticks["other"].check()
    expect(picked).to_contain_text("These are two different patients.")
    ticks["before"].check()
    link(page, "Compare").click()
    expect(page.locator(".stage-caption")).to_have_text(["Earlier", "Later, aligned"])
    expect(page.get_by_text("Same eye")).to_be_visible()
    expect(page.locator(".pane header a")).to_have_text(["P-1", "P-1"])
    expect(fact(page, "Rotation")).to_have_text("6.0°")
    expect(region(page, "Change")).to_contain_text(re.compile("Drusen.*: change not measured"))
    expect(region(page, "Change")).to_contain_text(re.compile(r"Central vein equivalent(\d+\S*\sµm){2}[+\u2212]\d"))

    page.get_by_role("application", name="Earlier").focus()
    for key in ("+", "+", "ArrowLeft", "ArrowLeft", "ArrowLeft"):
        page.keyboard.press(key)
    first, second = (painted(canvas)[..., 1].astype(float) for canvas in page.locator("canvas.picture").all())
    assert np.median(np.abs(first - second)) < 2 < first.std()

    page.get_by_label("Show change").check()
    expect(page.locator(".stage-caption").last).to_contain_text("gained")
    page.keyboard.press("Tab")
    page.keyboard.press("0")
    until(page, lambda: (painted(page.locator("canvas.picture").last) == (255, 90, 0, 255)).all(axis=2).any())
    page.set_viewport_size({"width": 360, "height": 740})
    assert fits_sideways(page)
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.get_by_role("application", name="Earlier").bounding_box()["height"] > 500
    page.reload()
    expect(page.get_by_text("Same eye")).to_be_visible()
    assert len(client.get("/v1/comparisons").json()["data"]) == 1

    page.go_back()
    expect(ticks["after"]).to_be_checked()
    ticks["before"].uncheck()
    client.delete(f"/v1/jobs/{jobs['after']}")
    expect(picked).to_be_hidden()

    page.goto(f"/#/compare/{jobs['other']}/{jobs['before']}")
    expect(page.get_by_text("Not aligned, so no change was measured.")).to_be_visible()
    expect(page.get_by_text("filed under two different patients")).to_be_visible()
    expect(page.locator(".stage-caption")).to_have_text(["Earlier", "Later, not aligned"])
    client.delete(f"/v1/jobs/{jobs['other']}")
    expect(title(page)).to_have_text("This pair of photographs is gone")
