"""The main paths in Firefox: a patient is photographed and graded, and the report is saved and shown."""

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from testkit.browsers import firefox
from testkit.made_retinas import decoded
from testkit.made_visits import pages_of
from testkit.programs import wait_until
from testkit.support import require_program
from tests.console.driving import exudative_jpeg, key_of, right_jpeg, stored_visits


@pytest.fixture
def driver(tmp_path):
    with firefox(require_program("firefox"), require_program("geckodriver"), tmp_path) as running:
        running.set_window_size(1280, 850)
        yield running


def test_a_patient_is_photographed_graded_and_reported(driver, service, clinic, tmp_path):
    client = service.client(clinic, name="First reader")

    def shows(selector, text):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent).join()"
        wait_until(lambda: text in driver.execute_script(script, selector), 60)

    def click(text):
        driver.find_element(By.XPATH, f'//*[self::a or self::button][normalize-space() = "{text}"]').click()

    def press(*keys):
        ActionChains(driver).send_keys(*keys).perform()

    def colours_of_the_left_eye():
        pixels = decoded(driver.find_element(By.CSS_SELECTOR, '[aria-label="Left eye"] .stage').screenshot_as_png)
        row, column = pixels.shape[0] // 2, pixels.shape[1] // 2
        return pixels[row - 60 : row + 60, column - 60 : column + 60, -3:].astype(int).T

    driver.get(f"{service.url}/#key={key_of(client)}")
    shows("h1", "New visit")
    press("P-1")
    files = {tmp_path / "right.jpg": right_jpeg(), tmp_path / "left.jpg": exudative_jpeg()}
    for path, content in files.items():
        path.write_bytes(content)
    click("Choose files")
    driver.find_element(By.CSS_SELECTOR, "body > input").send_keys("\n".join(map(str, files)))
    shows(".verdict", "2 of 2 photographs will do")
    assert stored_visits(client) == [("P-1", 2)]

    wait_until(lambda: client.get("/v1/exams").json()["data"][0]["status"] == "succeeded", 60)
    click("Visits")
    shows(".page-head", "Start grading")
    press("s")
    shows(".stage-caption", "Colour,Colour")
    shows(".reasons", "Macular exudates")
    driver.find_element(By.XPATH, '//button[contains(@aria-label, "Left eye: Exudate")]').click()
    shows(".tour", "Exudates1 of")

    def is_outlined():
        red, green, _ = colours_of_the_left_eye()
        return (green > red + 100).any() and (red > green + 50).any()

    wait_until(is_outlined, 60)
    press("c")
    shows(".stage-caption", "Red-free,Red-free")
    wait_until(lambda: np.median(np.ptp(colours_of_the_left_eye(), axis=0)) <= 2, 60)

    press("0n2yu", Keys.ENTER)
    shows(".announcement", "You have just signed P-1")
    (exam,) = client.get("/v1/exams").json()["data"]
    assert exam["review"]["eyes"]["left"] == {
        "retinopathy_grade": 2,
        "maculopathy": True,
        "gradable": True,
        "findings": [],
    }
    press("p")
    driver.switch_to.window(wait_until(lambda: driver.window_handles[1:], 60)[0])
    shows(".textLayer", "First reader")
    driver.switch_to.window(driver.window_handles[0])
    press("d")
    (report,) = wait_until(lambda: list(tmp_path.glob("P-1 *report.pdf")), 60)
    wait_until(lambda: report.read_bytes().rstrip().endswith(b"%%EOF"), 60)
    assert "P-1" in pages_of(report.read_bytes())[0]
