"""The installed browsers, started so that they call nobody."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright
from selenium import webdriver

PATIENCE_MS = 60_000

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--force-prefers-reduced-motion",
]
_FIREFOX_PREFERENCES: dict[str, str | int | bool] = {
    # The service is reached by its number, so no name need ever be looked up.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
    "ui.prefersReducedMotion": 1,
    # Downloads go to the folder that is named, and are not opened.
    "browser.download.folderList": 2,
    "browser.download.open_pdf_attachments_inline": False,
    "browser.download.alwaysOpenPanel": False,
}


@contextmanager
def chromium(program: str | None) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS, timeout=PATIENCE_MS)


def firefox(program: str, geckodriver: str, downloads: Path) -> webdriver.Firefox:
    """By Selenium, since Playwright drives only its own build. Given both paths, Selenium downloads nothing."""
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    for name, value in (_FIREFOX_PREFERENCES | {"browser.download.dir": str(downloads)}).items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(geckodriver))
