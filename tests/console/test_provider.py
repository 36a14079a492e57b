"""Signing in to the console at a real OpenID provider."""

import pytest
from playwright.sync_api import expect

from store.clinics import update_clinic
from store.people import add_person
from store.sessions import set_login
from store.store import Store
from testkit.browsers import PATIENCE_MS
from testkit.node import OpenIdServer
from tests.console.driving import button, drop, grey_jpeg, instruction, link, patient_box, stored_visits


@pytest.fixture
def provider(service, client, clinic, tmp_path):
    registered = {"client_id": "console", "token_endpoint_auth_method": "none"}
    store = Store(service.settings)
    with OpenIdServer(tmp_path, [registered | {"redirect_uris": [f"{service.url}/signed-in/{clinic}"]}]) as server:
        with store.database.write() as connection:
            update_clinic(connection, clinic, sign_in={"issuer": server.url, "client_id": "console"})
            person = add_person(connection, clinic, "First reader")
            set_login(connection, person, "reader@example.org", role="photographer", site=None, expires_at=None)
        yield server
    with store.database.write() as connection:
        update_clinic(connection, clinic, sign_in=None)
    store.database.close()


@pytest.fixture
def page(browser, service):
    """Not watched for breaches of policy: the provider's own pages ask for a web font, which their policy blocks."""
    with browser.new_context(base_url=service.url, locale="en-GB") as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()


def sign_in_as(page, clinic, login):
    page.goto("/")
    link(page, f"Sign in through {clinic}").click()
    page.locator("[name=login]").fill(login)
    page.locator("[name=password]").fill("any")
    page.keyboard.press("Enter")
    button(page, "Continue").click()


def test_an_added_person_signs_in_works_and_signs_out_and_another_is_refused(page, provider, client, clinic):
    sign_in_as(page, clinic, "someone")
    expect(page.get_by_role("alert")).to_contain_text("you have not been added here")
    page.context.clear_cookies()

    sign_in_as(page, clinic, "reader")
    expect(page.locator("#holder")).to_contain_text("First reader")
    with page.expect_request("**/v1/session"):
        page.keyboard.type("P-1")
    expect(patient_box(page)).to_have_value("P-1")
    drop(page, {"1.jpg": grey_jpeg()})
    expect(instruction(page)).to_have_text("Retake")
    assert stored_visits(client) == [("P-1", 1)]
    button(page, "Sign out").click()
    expect(page.get_by_label("API key")).to_be_visible()
    assert page.request.get("/v1/key", headers={"X-Fundusight-Session": "1"}).status == 401
