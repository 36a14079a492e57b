"""What the console's tests do as a user would."""

import base64
import re
import time
from contextlib import suppress
from functools import cache

import cv2
import numpy as np
from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import expect
from skimage.data import retina

from testkit.exudative import exudative_retina
from testkit.made_retinas import jpeg
from testkit.programs import wait_until
from testkit.support import finished, post_job, retina_jpeg

MARKUP = '<img src=x onerror="alert(1)">'


def key_of(client):
    return client.headers["Authorization"].removeprefix("Bearer ")


def sign_in(page, client):
    page.goto(str(client.base_url.join(f"/#key={key_of(client)}")))
    expect(page.locator("#holder")).to_be_visible()
    return page


def shrunk(rgb, side=600):
    return jpeg(cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA))


left_jpeg = retina_jpeg


@cache
def right_jpeg():
    return shrunk(retina()[:, ::-1].copy())


@cache
def exudative_jpeg():
    """A left eye with exudates beside its fovea."""
    return shrunk(exudative_retina()[0], 900)


@cache
def blurred_jpeg():
    return jpeg(cv2.GaussianBlur(cv2.resize(retina(), (600, 600), interpolation=cv2.INTER_AREA), (0, 0), 9))


@cache
def grey_jpeg():
    return jpeg(np.full((64, 64, 3), 128, np.uint8))


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def region(scope, name):
    return scope.get_by_role("region", name=name, exact=True)


def link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


def title(page):
    return page.get_by_role("heading", level=1)


def verdict(page):
    return page.get_by_role("status", name="Verdict")


def instruction(page):
    return verdict(page).locator("strong")


def patient_box(page):
    return page.get_by_label("Patient", exact=True)


def tabs(page):
    return page.get_by_role("navigation", name="Main").get_by_role("link")


def announcements(page):
    return page.locator(".announcement")


def go_to(page, tab):
    """A screen is drawn a moment after its address is set. Until then, keys and locators meet the one before."""
    chosen = link(page.get_by_role("navigation", name="Main"), tab)
    chosen.click()
    expect(chosen).to_have_attribute("aria-current", "page")


def from_menu(scope, menu, action):
    scope.locator("summary", has_text=menu).first.click()
    button(scope, action).click()


def answer(page, action):
    button(page.get_by_role("dialog"), action).click()
    expect(page.get_by_role("dialog")).to_be_hidden()


def next_patient(page):
    """Whether or not the console asks first."""
    button(page, "Next patient").click()
    if page.get_by_role("dialog").count():
        answer(page, "Go on to the next patient")


def double_click(control):
    """Both clicks fall on the same spot, whatever the first brings there."""
    control.hover()
    for count in (1, 2):
        control.page.mouse.down(click_count=count)
        control.page.mouse.up(click_count=count)


def double_tap(page, *points):
    """The taps are stamped as a moment apart, however busy the machine is."""
    touch, start = page.context.new_cdp_session(page), time.time()
    for count, (x, y) in enumerate(points):
        for kind, fingers, delay in (("touchStart", [{"x": x, "y": y}], 0), ("touchEnd", [], 0.04)):
            event = {"type": kind, "touchPoints": fingers, "timestamp": start + 0.2 * count + delay}
            touch.send("Input.dispatchTouchEvent", event)


def type_keys(page, keys):
    for key in keys:
        page.keyboard.press(key)


def post_visit(client, *images, **fields):
    """Only the verdict is asked for, unless `analyses` says otherwise."""
    files = [("images", image) for image in images]
    return finished(client, client.post("/v1/exams", files=files, data={"analyses": "quality", **fields}))


def open_visit(page, exam):
    page.goto(f"/#/exams/{exam['id']}")
    expect(region(page, "Suggested triage")).to_be_visible()


def reviews_of(client, exam):
    return client.get(f"/v1/exams/{exam['id']}/reviews").json()["data"]


def sign(client, exam, outcome, **fields):
    address = f"/v1/exams/{exam['id']}"
    review = {"outcome": outcome, "version": client.get(address).json()["version"], **fields}
    return client.post(f"{address}/reviews", json=review).raise_for_status().json()


def restate(page, pattern, change):
    """The service's answers pass through `change`, for a state that no made photograph is sure to give."""

    def changed(route):
        with suppress(PlaywrightError):
            response = route.fetch()
            change(body := response.json())
            route.fulfill(response=response, json=body)

    page.route(pattern, changed)


def stored_visits(client):
    """Each visit's patient and number of photographs."""
    found = client.post("/v1/exams/search", json={"with_patients": True}).json()
    names = {patient_id: each["patient"] for patient_id, each in found["patients"].items()}
    return sorted((names.get(exam["patient_id"], ""), len(exam["jobs"])) for exam in found["data"])


def hold(page, pattern):
    """Requests that match go unanswered, and gather in the list that this returns."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def let_go(page, pattern, held):
    while held:
        held.pop().continue_()
    page.unroute(pattern)


def until(page, condition):
    """Waits while Playwright goes on serving its routes."""
    return wait_until(lambda: page.wait_for_timeout(1) or condition(), 60)


def lose_answers(page, pattern, count):
    """The connection drops after the service has answered, `count` times. Returns the list of all answers."""
    network, answers = page.context.new_cdp_session(page), []

    def lose(paused):
        answers.append(paused["responseStatusCode"])
        if len(answers) <= count:
            network.send("Fetch.failRequest", {"requestId": paused["requestId"], "errorReason": "ConnectionReset"})
        else:
            network.send("Fetch.continueRequest", {"requestId": paused["requestId"]})

    network.on("Fetch.requestPaused", lose)
    network.send("Fetch.enable", {"patterns": [{"urlPattern": pattern, "requestStage": "Response"}]})
    return answers


def fits_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def fact(scope, name):
    return scope.locator(f'dt:text-is("{name}") + dd')


def tab_to(page, control):
    """Reach it with the Tab key alone."""
    expect(control).to_be_visible()
    for _ in range(60):
        if control.evaluate("control => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"The Tab key never reaches {control}")


def choose_file(page, control, name, content):
    with page.expect_file_chooser() as opened:
        control.click()
    opened.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def drop(page, files):
    """Drop {name: content} on the page."""
    page.evaluate(
        """files => {
            const dataTransfer = new DataTransfer();
            for (const [name, text] of files) {
                dataTransfer.items.add(new File([Uint8Array.from(atob(text), (each) => each.charCodeAt(0))], name));
            }
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
        }""",
        [[name, base64.b64encode(content).decode()] for name, content in files.items()],
    )


def pinch(page, stage, factor):
    box, touch = stage.bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for kind, reach in (("touchStart", 50), ("touchMove", 50 * factor)):
        fingers = [{"id": finger, "x": x + side * reach, "y": y} for finger, side in enumerate((-1, 1))]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def open_job(page, client, image=None, **fields):
    job = finished(client, post_job(client, image, **fields))
    page.goto(f"/#/jobs/{job['id']}")
    expect(link(page, "Compare with…")).to_have_attribute("href", f"#/photographs/{job['id']}")
    expect(page.locator(".stage-caption")).to_have_text(re.compile("Colour|As taken"))
    return job


def painted(canvas):
    """Its RGBA pixels, once any repainting that is due has happened."""
    address = canvas.evaluate("canvas => new Promise((done) => requestAnimationFrame(() => done(canvas.toDataURL())))")
    png = np.frombuffer(base64.b64decode(address.partition(",")[2]), np.uint8)
    return cv2.cvtColor(cv2.imdecode(png, cv2.IMREAD_UNCHANGED), cv2.COLOR_BGRA2RGBA)


def fitted(page, job, x, y):
    """Where on the stage a pixel of a square photograph lies, before any zooming."""
    box, side = page.get_by_role("application").bounding_box(), job["result"]["image"]["width"]
    scale = min(box["width"], box["height"]) / side
    return {"x": box["width"] / 2 + (x - (side - 1) / 2) * scale, "y": box["height"] / 2 + (y - (side - 1) / 2) * scale}
