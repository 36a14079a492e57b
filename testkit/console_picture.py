"""Takes the picture of the grader's screen in README.md: `python -m testkit.console_picture`.

Both eyes are made from the CC0 photograph: the right is its mirror image, and the left has exudates painted on.
"""

import io
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import httpx
from PIL import Image
from playwright.sync_api import expect
from skimage.data import retina

from core.values import Array
from testkit.browsers import PATIENCE_MS, chromium
from testkit.exudative import exudative_retina
from testkit.made_retinas import jpeg
from testkit.programs import Service, wait_until

_PICTURE = Path(__file__).parents[1] / "docs" / "console.jpg"
_CLEAR = {"retinopathy_grade": 0, "maculopathy": False}


def _visit(client: httpx.Client, left: Array, days_ago: int) -> dict[str, Any]:
    """A visit of both eyes, once it has been analysed and compared."""
    files = [("images", jpeg(rgb)) for rgb in (retina()[:, ::-1], left)]
    fields = {"patient": "SAMPLE-1", "taken_at": (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()}
    address = client.post("/v1/exams", files=files, data=fields).raise_for_status().headers["Location"]
    wait_until(lambda: client.get(address).json()["ended_at"], 600)
    wait_until(lambda: all(each["ended_at"] for each in client.get("/v1/comparisons").json()["data"]), 600)
    exam: dict[str, Any] = client.get(address).json()
    return exam


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder)) as service:
        client = service.client("demo", name="First reader", role="grader")
        earlier = _visit(client, retina(), days_ago=371)
        review = {"outcome": "routine", "eyes": {"left": _CLEAR, "right": _CLEAR}}
        client.post(f"/v1/exams/{earlier['id']}/reviews", json=review).raise_for_status()
        _visit(client, exudative_retina()[0], days_ago=0)

        with chromium(shutil.which("chromium")) as browser:
            page = browser.new_page(viewport={"width": 1440, "height": 830}, locale="en-GB")
            page.set_default_timeout(PATIENCE_MS)
            expect.set_options(timeout=PATIENCE_MS)
            page.goto(f"{service.url}/#key={client.headers['Authorization'].removeprefix('Bearer ')}")
            page.get_by_role("button", name="Start grading").press("Enter")
            expect(page.get_by_role("region", name="Previous visit")).to_be_visible()
            page.keyboard.type("0n2y")
            expect(page.locator(".icon-waiting")).to_have_count(0)
            Image.open(io.BytesIO(page.screenshot())).convert("RGB").save(_PICTURE, quality=88, subsampling=0)


if __name__ == "__main__":
    main()
