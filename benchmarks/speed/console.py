"""How long the console's screens take in Chromium."""

import shutil
import statistics

import httpx
from playwright.sync_api import Page, sync_playwright

from benchmarks.speed import calls
from benchmarks.speed.measures import Row, one_f_s, require
from benchmarks.speed.photographs import jpegs, opened, saved
from testkit.browsers import PATIENCE_MS, chromium

_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
_LAST_REPLY_MS = "Math.max(...performance.getEntriesByType('resource').map((each) => each.responseEnd))"

_SIGNINGS = 5
_LOOKING_MS = 5000
_DELAY_MS = 50
_BYTES_PER_S = 10e6 / 8
_LINK = {"offline": False, "latency": _DELAY_MS, "downloadThroughput": _BYTES_PER_S, "uploadThroughput": _BYTES_PER_S}
# A canvas is transparent until a photograph is painted on it.
_BOTH_EYES_SHOWN = """() => [...document.querySelectorAll("canvas.picture")].filter((canvas) =>
    canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data[3]).length === 2"""
_TIME_THE_NEXT_KEY = f"""() => {{
    const [patient, isShown] = [() => document.querySelector("h1").textContent, {_BOTH_EYES_SHOWN}];
    const signed = patient();
    window.elapsedMs = null;
    addEventListener("keydown", async ({{ timeStamp }}) => {{
        do await new Promise(requestAnimationFrame); while (patient() === signed || !isShown());
        window.elapsedMs = performance.now() - timeStamp;
    }}, {{ once: true, capture: true }});
}}"""


def screen_f(client: httpx.Client, screen: str) -> float:
    """From opening its address, signed in, until the last of its data and pictures has arrived."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS).new_page()
        page.add_init_script("performance.setResourceTimingBufferSize(10000)")
        key = client.headers["Authorization"].removeprefix("Bearer ")
        for address in (f"{client.base_url}/#key={key}", "about:blank", f"{client.base_url}/#/{screen}"):
            page.goto(address, wait_until="networkidle")
        if page.get_by_text("Nothing to show").count() or not page.url.endswith(screen):
            raise RuntimeError(f"The console did not show {screen}")
        return float(page.evaluate(_LAST_REPLY_MS)) / 1000 / one_f_s()


def signing_to_next_visit(client: httpx.Client) -> Row:
    """From the key that signs until both eyes of the next visit are painted, after five seconds of looking."""
    for number, image in enumerate(jpegs(_SIGNINGS + 1)):
        calls.examined(client, [image, saved(opened(image)[:, ::-1])], patient=f"WAITING-{number}")
    with chromium(shutil.which("chromium")) as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900}, locale="en-GB")
        page.set_default_timeout(PATIENCE_MS)
        page.goto(f"{client.base_url}/#key={client.headers['Authorization'].removeprefix('Bearer ')}")
        page.get_by_role("link", name="Visits", exact=True).click()
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        network.send("Network.emulateNetworkConditions", _LINK)
        page.get_by_role("button", name="Start grading").click()
        page.locator(".stage-caption", has_text="Colour").nth(1).wait_for()
        times_ms = [_signed_ms(page) for _ in range(_SIGNINGS)]
    signed = sum(bool(exam["review"]) for exam in client.get("/v1/exams").json()["data"])
    require(signed == _SIGNINGS, f"{signed} visits were signed")
    require(min(times_ms) > _DELAY_MS, "the link had no delay")
    what = "From signing to the next visit's photographs on screen, 12 MP, over 10 Mbit/s with 50 ms of delay"
    return Row(what, statistics.median(times_ms) / 1000 / one_f_s(), "F", 0.15)


def _signed_ms(page: Page) -> float:
    page.wait_for_timeout(_LOOKING_MS)
    # Urgent is the one outcome that is never questioned.
    page.keyboard.press("u")
    page.evaluate(_TIME_THE_NEXT_KEY)
    page.keyboard.press("Enter")
    return float(page.wait_for_function("() => window.elapsedMs", polling=200).json_value())
