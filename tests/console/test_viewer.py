"""The viewer and its workbench."""

import io
import re

import cv2
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from skimage.data import retina

from testkit.exudative import exudative_retina
from testkit.made_dicom import file_bytes, photograph_dataset
from testkit.made_retinas import SOFT_DRUSEN, decoded, jpeg, with_drusen
from testkit.programs import wait_until
from testkit.support import finished, post_job, retina_jpeg
from tests.console.driving import (
    announcements,
    answer,
    blurred_jpeg,
    button,
    choose_file,
    drop,
    exudative_jpeg,
    fact,
    fitted,
    from_menu,
    grey_jpeg,
    hold,
    let_go,
    link,
    open_job,
    painted,
    pinch,
    region,
    sign_in,
    tab_to,
    title,
    until,
)


def marks_centre(page):
    """Waits for something to be drawn over the photograph, and gives its centroid on the stage."""

    def centroid():
        moments = cv2.moments(painted(page.locator("canvas.marks"))[..., 3])
        return moments["m00"] and {"x": moments["m10"] / moments["m00"], "y": moments["m01"] / moments["m00"]}

    return wait_until(centroid, 60)


def downloaded(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    return started.value


def switch(page, overlay, group):
    box = page.get_by_label(overlay, exact=True).and_(page.locator("input"))
    if not box.is_visible():
        page.get_by_label(f"Choose among {group}").click()
    return box


def finding(page, label):
    return page.get_by_role("group", name=label, exact=True)


def test_each_overlay_lies_on_what_it_marks(page, client):
    photograph = jpeg(with_drusen(exudative_retina()[0], SOFT_DRUSEN)[0])
    job = open_job(page, client, photograph, analyses="vessels,vasculature,cup,drusen,exudates")
    declared = client.get("/v1/analyses").json()["data"]
    fovea = job["result"]["anatomy"]["fovea"]
    expected = {("Fovea", "anatomy"): fovea, ("ETDRS grid", "anatomy"): fovea}
    expected["Vessel measuring ring", "anatomy"] = {axis: job["result"]["anatomy"]["disc"][axis] for axis in "xy"}
    for group, layer in ((each["group"], layer) for each in declared for layer in each["layers"]):
        address = job["artifacts"].get(layer["artifact"])
        if address and (mask := decoded(client.get(address).content)).any():
            drawn = mask if layer["style"] == "fill" else cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3)))
            rows, columns = np.nonzero(drawn)
            expected[layer["label"], group] = {"x": columns.mean(), "y": rows.mean()}
    assert {"Vessels", "Arteries", "Veins", "Disc", "Cup", "Exudates"} < {label for label, _ in expected}
    for overlay in expected:
        switch(page, *overlay).uncheck()
    assert not painted(page.locator("canvas.marks")).any()
    for overlay, point in expected.items():
        switch(page, *overlay).check()
        assert marks_centre(page) == pytest.approx(fitted(page, job, **point), abs=3), overlay
        switch(page, *overlay).uncheck()

    vasculature = job["result"]["vasculature"]
    finding(page, "Arteries and veins").get_by_text(re.compile(r"Artery-to-vein ratio 0\.\d\d")).first.click()
    equivalent = fact(finding(page, "Arteries and veins"), "Central vein equivalent").inner_text()
    assert float(equivalent.removesuffix("\u00a0µm")) == vasculature["crve_um"]

    finding(page, "Optic cup").locator("summary").click()
    area_ratio = fact(finding(page, "Optic cup"), "Area cup-to-disc ratio").inner_text()
    assert float(area_ratio) == pytest.approx(job["result"]["cup"]["area_ratio"], abs=0.006)

    exudates = job["result"]["exudates"]
    finding(page, "Exudates").get_by_text(f"{exudates['count']} found").click()
    nearest = fact(finding(page, "Exudates"), "Nearest to the fovea").inner_text().removesuffix("\u00a0DD")
    assert float(nearest) == pytest.approx(exudates["fovea_distance_dd"], abs=0.01)
    button(finding(page, "Exudates"), "Show the candidates").click()
    tour = page.locator(".tour")
    expect(tour).to_contain_text(f"Exudates1 of {exudates['count']}")
    button(page, "Previous candidate").click()
    expect(tour).to_contain_text(f"{exudates['count']} of {exudates['count']}")
    page.keyboard.press(".")
    page.keyboard.press(".")
    expect(tour).to_contain_text(f"2 of {exudates['count']}")
    page.get_by_role("checkbox", name="Lesions").uncheck()
    box = page.get_by_role("application").bounding_box()
    assert marks_centre(page) == pytest.approx({"x": box["width"] / 2, "y": box["height"] / 2}, abs=2), "the ring"


def test_an_analysis_that_the_console_has_never_heard_of_appears(stranger, with_toy_analysis, clinic):
    client = with_toy_analysis.client(clinic)
    page, job = sign_in(stranger, client), finished(client, post_job(client, analyses="highlights"))
    page.goto(f"{with_toy_analysis.url}/#/jobs/{job['id']}")
    expect(fact(page, "Bright share")).to_have_text(f"{job['result']['highlights']['share']:.1%}")
    switch(page, "Highlights", "anatomy").check()
    until(page, lambda: (painted(page.locator("canvas.marks"))[..., :3] == (0, 0, 255)).all(axis=2).sum() > 1000)
    page.get_by_role("tab", name="Workbench").click()
    expect(page.get_by_label("Highlight method").locator("option")).to_have_text(["Top", "Broken"])
    expect(page.get_by_label("Mask of")).to_contain_text("Highlights")
    page.get_by_role("tab", name="Files").click()
    assert downloaded(page, "Highlights").suggested_filename.endswith(f"{job['id'][-6:]} highlights.png")


def test_what_is_slow_or_fails_says_so_and_is_tried_again(page, client):
    job = finished(client, post_job(client, exudative_jpeg(), analyses="exudates,spectral"))
    files, legend = "**/artifacts/**", page.get_by_role("list", name="Overlays shown")
    held = hold(page, files)
    page.goto(f"/#/jobs/{job['id']}")
    expect(legend).to_contain_text("Exudates: loading")
    until(page, lambda: len(held) == 3)
    while held:
        held.pop().abort()
    expect(legend).to_contain_text("Exudates: not drawn yet")
    expect(page.locator(".stage")).to_contain_text("The picture has not come")
    let_go(page, files, held)
    expect(legend).to_have_text("Exudates")
    expect(page.locator(".stage-caption")).to_have_text("Colour")

    held = hold(page, files)
    page.get_by_label("View", exact=True).select_option("band")
    expect(page.locator(".stage-caption")).to_have_text("Loading")
    page.get_by_role("tab", name="Files").click()
    button(page, "As uploaded").click()
    expect(announcements(page)).to_contain_text("Fetching As uploaded")
    page.route("**/original", lambda route: route.abort())
    until(page, lambda: [each for each in held if each.request.url.endswith("original")])[0].abort()
    expect(announcements(page)).to_contain_text("Could not fetch As uploaded")
    expect(announcements(page)).to_be_in_viewport()
    page.unroute("**/original")
    let_go(page, files, [each for each in held if "band" in each.request.url])
    assert downloaded(page, "Try again").path().read_bytes() == exudative_jpeg()
    expect(page.locator(".stage-caption")).to_contain_text("550 nm")

    drop(page, {"left.jpg": retina_jpeg()})
    expect(announcements(page)).to_contain_text("That file was not sent")
    assert len(client.get("/v1/jobs").json()["data"]) == 1


def test_the_retina_stays_round_on_paper_and_grey_in_red_free(page, client):
    open_job(page, client, jpeg(retina()[300:1001, 300:1103]), analyses="quality")
    page.get_by_label("View", exact=True).select_option("red-free")
    expect(page.locator(".stage-caption")).to_have_text("Red-free")
    assert np.ptp(painted(page.locator("canvas.picture"))[..., :3], axis=2).max() <= 2

    open_job(page, client, analyses="quality")
    # Printing lays the page out again without running its scripts.
    page.evaluate("() => { window.requestAnimationFrame = () => 1 }")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 500, "height": 900})
    red, green, _ = np.moveaxis(decoded(page.locator("canvas.picture").screenshot()).astype(int), 2, 0)
    rows, columns = np.nonzero(red > green + 40)
    assert np.ptp(rows) == pytest.approx(np.ptp(columns), rel=0.04)


def test_a_dicom_photograph_zooms_to_its_own_pixels_in_each_view(page, client):
    dataset = photograph_dataset(retina())
    dataset.AcquisitionDateTime = "20190615120000"
    upload = file_bytes(dataset)
    job = open_job(page, client, upload, analyses="drusen,spectral")
    expect(page.locator(".page-head")).to_contain_text("2019")
    stage, picture = page.get_by_role("application"), page.locator("canvas.picture")
    tab_to(page, stage)
    with page.expect_response(re.compile(r"photograph.jpg\?max_side=1411")):
        page.keyboard.press("1")
    expect(page.locator(".stage-scale")).to_have_text("100%")
    stage.hover()
    page.mouse.down()
    box = stage.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2 + 200, box["y"] + box["height"] / 2)
    page.mouse.up()
    page.keyboard.press("ArrowUp")

    def centre_of(pixels):
        row, column = np.array(pixels.shape[:2]) // 2
        return pixels[row - 100 : row + 100, column - 100 : column + 100, :3].astype(int)

    wanted = retina()[705 - 40 - 100 : 705 - 40 + 100, 705 - 200 - 100 : 705 - 200 + 100]
    until(page, lambda: np.abs(centre_of(painted(picture)) - wanted).mean() < 2)
    view = page.get_by_label("View", exact=True)
    view.select_option("red-free")
    until(page, lambda: np.abs(centre_of(painted(picture)) - wanted[..., 1:2]).mean() < 2)
    view.select_option(label="Drusen-enhanced")
    expect(page.locator(".stage-caption")).to_have_text("Drusen-enhanced")
    view.select_option(label="Spectral band")
    page.get_by_role("slider", name="Wavelength").press("ArrowRight")
    expect(page.locator(".stage-caption")).to_have_text("560 nm: estimated, not measured")

    stage.press("Enter")
    expect(page.locator(".legend li")).to_have_text(["A (505, 665)"])
    expect(region(page, "Spectrum")).to_contain_text("Estimate, not measured")
    expect(fact(page, "Model trained on")).to_have_text("Simulated spectra")
    page.get_by_text("Values").click()
    spectrum = client.get(f"/v1/jobs/{job['id']}/spectrum", params={"x": 505, "y": 665}).json()["reflectance"]
    assert region(page, "Spectrum").locator("tbody td").all_inner_texts() == [f"{each:.2%}" for each in spectrum]
    button(page, "Fit").click()
    stage.click(position=fitted(page, job, 20, 200))
    expect(region(page, "Spectrum")).to_contain_text("outside the field of view")
    stage.dblclick(position=fitted(page, job, 230, 640))
    stage.click(position=fitted(page, job, 900, 640))
    expect(page.locator(".legend li")).to_have_count(3)
    expect(page.locator(".legend li").first).to_have_text("A (505, 665)")
    pinch(page, stage, factor=2)
    expect(page.locator(".stage-scale")).to_have_text(f"{2 * box['height'] / 1411:.0%}")

    page.get_by_role("tab", name="Spectrum").press("End")
    original = downloaded(page, "As uploaded")
    assert "2019-06-15 Left eye" in original.suggested_filename
    assert original.path().read_bytes() == upload
    expect(button(page, "Structured report")).to_be_visible()
    page.get_by_label("Longer side").select_option("512")
    assert np.load(downloaded(page, "NumPy").path(), mmap_mode="r").shape == (512, 512, 31)


def test_the_workbench_scores_measures_and_runs_again(page, client):
    rgb, truth = exudative_retina()
    job = open_job(page, client, jpeg(rgb), analyses="exudates")
    page.get_by_role("tab", name="Workbench").click()
    scores, load = region(page, "Ground truth"), button(page, "Load a mask")
    choose_file(page, load, "small.png", cv2.imencode(".png", truth[::2, ::2] * np.uint8(255))[1].tobytes())
    expect(scores).to_contain_text("Export the mask at the photograph's size.")
    missed = cv2.circle(truth * np.uint8(255), (500, 1000), 20, 255, -1)
    Image.fromarray(missed).save(tiff := io.BytesIO(), "TIFF")
    choose_file(page, load, "truth.tif", tiff.getvalue())
    wanted = client.post(f"/v1/jobs/{job['id']}/evaluations", files={"mask": tiff.getvalue()}).json()["lesions"]
    for row, kind, ratio in (
        ("Yours that were found", "true", "sensitivity"),
        ("Found that are yours", "found", "ppv"),
    ):
        some, every = wanted[f"{kind}_matched"], wanted[f"{kind}_lesions"]
        assert wanted[ratio] == some / every
        expect(scores.get_by_role("row", name=row).get_by_role("cell")).to_have_text(
            f"{some} of {every}, {some / every:.1%}"
        )
    button(page, "Largest miss").click()
    marks = painted(page.locator("canvas.marks"))
    rows, columns = np.nonzero((marks[..., :3] == (255, 0, 255)).all(axis=2))
    radii = np.hypot(rows - marks.shape[0] / 2, columns - marks.shape[1] / 2)
    assert np.count_nonzero(np.abs(radii - 20 * 3 * marks.shape[0] / 1411) < 3) > 100, "the user's circle"

    button(page, "Draw a region").click()
    stage = page.get_by_role("application")
    for x, y in ((200, 200), (300, 200), (300, 300), (301, 301)):
        stage.click(position={"x": x, "y": y})
    expect(region(page, "Region")).to_contain_text("Measured, with 3 corners.")

    button(page, "Fit").click()
    button(page, "Actual pixels, 1:1").click()
    button(page, "Draw a region").press("Enter")
    for key in ["Enter", "ArrowRight", "Enter", "Backspace", "Enter", "ArrowDown", "Enter", "Enter"]:
        page.keyboard.press(key)
    expect(fact(region(page, "Region"), "Area")).to_contain_text("800\u00a0px")
    corners = [{"x": 705, "y": 705}, {"x": 745, "y": 705}, {"x": 745, "y": 745}]
    features = client.post(f"/v1/jobs/{job['id']}/regions", json={"polygon": corners}).json()["features"]
    assert float(fact(page, "Mean green").inner_text()) == pytest.approx(features["mean_green"], abs=0.01)
    expect(region(page, "Region").locator("dl").last.locator("dd")).to_have_count(13)

    page.get_by_label("Exudate method").select_option("flann")
    button(page, "Run again").click()
    expect(link(page, "Earlier run")).to_be_visible()
    expect(page.get_by_text("Trial run")).to_be_visible()
    expect(load).to_be_visible()
    rerun = client.get("/v1/jobs").json()["data"][0]
    assert (rerun["result"]["exudates"]["method"], rerun["input"]["rerun_of"]) == ("flann", job["id"])
    assert client.get(f"/v1/jobs/{job['id']}").json()["superseded_by"] is None


def test_a_superseded_run_says_so_and_deleting_erases_every_run(page, client):
    job = open_job(page, client, analyses="quality")
    rerun = finished(client, client.post(f"/v1/jobs/{job['id']}/reruns"))
    expect(page.get_by_text("Superseded")).to_be_visible()
    link(page, "Open the run that counts").click()
    expect(link(page, "Earlier run")).to_be_visible()
    assert page.url.endswith(rerun["id"])
    from_menu(page, "Correct", "Delete photograph")
    answer(page, "Delete")
    expect(page.get_by_text("No photographs yet")).to_be_visible()
    assert client.get("/v1/jobs").json()["data"] == []


def test_what_could_not_be_assessed_never_reads_as_normal(page, client):
    findings = page.get_by_role("tabpanel", name="Findings")
    open_job(page, client, blurred_jpeg(), analyses="exudates")
    expect(finding(page, "Exudates").locator(".pill")).to_have_text("Cannot tell")
    expect(finding(page, "Drusen").locator(".pill")).to_have_text("Not assessed")
    expect(findings).not_to_contain_text(re.compile("None|Absent|Routine"))
    expect(switch(page, "Drusen", "lesions")).to_be_disabled()

    job = open_job(page, client, grey_jpeg())
    assert set(region(page, "Lesions").locator(".pill").all_inner_texts()) == {"Not assessed"}
    client.delete(f"/v1/jobs/{job['id']}")
    expect(title(page)).to_have_text("This photograph is gone")
    expect(page.locator("canvas")).to_have_count(0)

    png = cv2.imencode(".png", decoded(retina_jpeg()))[1].tobytes()
    job = finished(client, post_job(client, png[:5000] + bytes(5000) + png[10_000:]))
    page.goto(f"/#/jobs/{job['id']}")
    expect(page.get_by_text("The analysis failed.")).to_be_visible()
    expect(button(page, "Run again")).to_be_visible()
