"""Chromium on the real service. A test fails if its page throws, breaks the content security policy or calls out."""

import pytest
from playwright.sync_api import expect

from testkit.browsers import PATIENCE_MS, chromium
from testkit.support import require_program
from tests.console.driving import sign_in


# Not for the whole session: Playwright holds the thread's event loop while it runs.
@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium(require_program("chromium")) as launched:
        yield launched


@pytest.fixture
def new_page(browser, service):
    """Opens a page in a browser of its own, as another person has. Keywords are Playwright's, such as `locale`."""
    contexts, faults = [], []

    def opened(**options):
        usual = {"base_url": service.url, "viewport": {"width": 1280, "height": 720}, "locale": "en-GB"}
        contexts.append(context := browser.new_context(**usual | options))
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda thrown: faults.append(thrown.error.stack or thrown.error.message))
        context.on("console", lambda message: "Security" in message.text and faults.append(message.text))
        page = context.new_page()
        page.on("request", lambda request: "://127.0.0.1:" in request.url or faults.append(request.url))
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def stranger(new_page):
    """A page that has not signed in."""
    return new_page()


@pytest.fixture
def grader(stranger, service, clinic):
    return sign_in(stranger, service.client(clinic, role="grader", name="First reader"))


@pytest.fixture
def page(stranger, client):
    """Signed in to the same clinic as `client`, with its admin's key."""
    return sign_in(stranger, client)
