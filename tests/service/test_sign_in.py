"""Signing in at a real OpenID Connect provider, and the sessions that follow."""

import re
import uuid
from datetime import timedelta

import httpx
import pytest
from fastapi.testclient import TestClient
from joserfc import jwt
from joserfc.jwk import KeySet, OctKey, RSAKey

from service.http import openid
from store.access_tables import sessions
from store.clinics import OpenIdProvider, update_clinic
from store.errors import RefusedError
from store.tables import now
from testkit.node import OpenIdServer
from testkit.programme import Programme
from testkit.programs import free_port
from worker.remote.outbound import RemoteError

CONSOLE = "https://console.example.org"
CLINIC, OTHER_CLINIC = "Øye / Süd", "second"
FROM_CONSOLE = {"X-Fundusight-Session": "1"}
SECRET = "a secret: 100%+"


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    uris = {"redirect_uris": [f"{CONSOLE}/signed-in/%C3%98ye%20%2F%20S%C3%BCd", f"{CONSOLE}/signed-in/second"]}
    clients = [
        {"client_id": "confidential", "client_secret": SECRET, **uris},
        {"client_id": "public", "token_endpoint_auth_method": "none", **uris},
    ]
    with OpenIdServer(tmp_path_factory.mktemp("openid"), clients) as server:
        yield server


def set_provider(programme, **provider):
    with programme.store.database.write() as connection:
        update_clinic(connection, programme.clinic, sign_in=provider or None)


@pytest.fixture
def programme(api_in_process, provider):
    programme = Programme(api_in_process, CLINIC)
    set_provider(programme, issuer=provider.url, client_id="confidential", secret=SECRET)
    yield programme
    set_provider(programme)


@pytest.fixture
def login(programme):
    """The account, and the name, of a grader whom the operator has added."""
    name = f"grader-{uuid.uuid4().hex[:8]}"
    programme.run("people", "add", CLINIC, name, "--login", f"{name.title()}@Example.org", "--role", "grader")
    return name


class Browser:
    def __init__(self, programme):
        self.console = TestClient(programme.api.app, base_url=CONSOLE, follow_redirects=False)
        self.outside = httpx.Client(trust_env=False, verify=False)

    def at_provider(self, login, clinic=CLINIC):
        """Goes through the provider's pages, and returns where it sends the browser back to."""
        (start,) = (each["url"] for each in self.console.get("/v1/sign-in").json()["data"] if each["clinic"] == clinic)
        reply, self.asked = self.outside.get(self.console.get(start).headers["Location"]), []
        while not (onward := reply.headers.get("Location", "")).startswith(CONSOLE):
            if onward:
                reply = self.outside.get(reply.url.join(onward))
            else:
                self.asked.append(prompt := re.search('name="prompt" value="(.*?)"', reply.text)[1])
                reply = self.outside.post(reply.url, data={"prompt": prompt, "login": login, "password": "any"})
        return onward

    def come_back(self, url):
        self.reply = self.console.get(url)
        return self.reply.headers["Location"].removeprefix("/?sign_in=")

    def sign_in(self, login, clinic=CLINIC):
        return self.come_back(self.at_provider(login, clinic))

    def who(self):
        return self.console.get("/v1/key", headers=FROM_CONSOLE).json().get("name")


@pytest.fixture
def browser(programme):
    return Browser(programme)


def let_time_pass(programme, **time):
    with programme.store.database.write() as connection:
        for row in connection.execute(sessions.select()).all():
            earlier = {"created_at": row.created_at - timedelta(**time), "active_at": row.active_at - timedelta(**time)}
            connection.execute(sessions.update().filter_by(sha256=row.sha256).values(earlier))


def test_a_person_signs_in_signs_a_review_and_signs_out(programme, browser, login):
    assert browser.sign_in(login) == "ok"
    (cookie,) = (each for each in browser.reply.headers.get_list("Set-Cookie") if "session" in each)
    assert re.fullmatch(r"__Host-fundusight_session=\S+ HttpOnly; Path=/; SameSite=strict; Secure", cookie)
    key = browser.console.get("/v1/key", headers=FROM_CONSOLE).json()
    assert (key["name"], key["role"], key["clinic"], key["signed_in"]) == (login, "grader", CLINIC, True)
    reviews = f"/v1/exams/{programme.exam()['id']}/reviews"
    assert (
        browser.console.post(reviews, json={"outcome": "ungradable"}, headers=FROM_CONSOLE).json()["reviewer"] == login
    )
    assert browser.console.get("/v1/audit", headers=FROM_CONSOLE).status_code == 403

    copied = {"Cookie": cookie.partition(";")[0], **FROM_CONSOLE}
    assert cookie.partition(";")[0].partition("=")[2].encode() not in programme.everything_stored()
    assert browser.console.get("/v1/key", headers=copied).status_code == 200
    assert browser.console.delete("/v1/session", headers=FROM_CONSOLE).status_code == 204
    assert browser.console.get("/v1/key", headers=copied).status_code == 401
    actions = [entry["action"] for entry in programme.audit("--person", login)]
    assert [each for each in actions if each in ("sign_in", "review", "sign_out")] == ["sign_in", "review", "sign_out"]
    browser.at_provider(login)
    assert "login" in browser.asked


def test_only_people_whom_the_operator_added_get_in(programme, browser, login):
    programme.run("people", "add", CLINIC, "Unverified", "--login", "unverified@example.org", "--role", "grader")
    programme.run("people", "add", CLINIC, "K", "--login", "k@example.org", "--role", "grader")
    programme.run("people", "add", CLINIC, "Gone", "--login=gone@example.org", "--role=grader", "--expires=2020-01-01")
    for stranger in ("stranger", "unverified", "\N{KELVIN SIGN}", "gone"):
        browser = Browser(programme)
        assert (browser.sign_in(stranger), browser.who()) == ("refused", None)
    with pytest.raises(RefusedError, match="already"):
        programme.run("people", "add", CLINIC, "Another", "--login", f"{login}@example.org", "--role", "admin")


def test_polling_does_not_keep_a_session_and_nothing_keeps_it_past_twelve_hours(programme, browser, login):
    browser.sign_in(login)
    for expected in (login, None):
        let_time_pass(programme, minutes=20)
        assert browser.who() == expected
    assert browser.console.post("/v1/session", headers=FROM_CONSOLE | programme.headers).status_code == 200
    assert browser.console.post("/v1/session", headers=FROM_CONSOLE).status_code == 401

    browser.sign_in(login)
    statuses = []
    for _ in range(25):
        let_time_pass(programme, minutes=29)
        statuses.append(browser.console.post("/v1/session", headers=FROM_CONSOLE).status_code)
    assert statuses == [200] * 24 + [401]


@pytest.mark.parametrize("change", ["people remove", "people add", "clinics sign-in"])
def test_a_session_ends_with_its_person_login_or_provider(programme, browser, login, change):
    browser.sign_in(login)
    assert browser.who() == login
    rest = {
        "people remove": [login],
        "people add": [login, "--login", f"{login}@example.org", "--role", "photographer"],
        "clinics sign-in": ["none"],
    }
    programme.run(*change.split(), CLINIC, *rest[change])
    assert browser.who() is None


def test_another_pages_request_does_not_ride_on_the_cookie(browser, login):
    browser.sign_in(login)
    assert browser.console.post("/v1/exams/search", json={}).status_code == 401
    asking = {"Origin": "https://other.example.org", "Access-Control-Request-Method": "POST"}
    assert "Access-Control-Allow-Origin" not in browser.console.options("/v1/exams/search", headers=asking).headers


def test_a_reply_counts_once_and_only_in_the_browser_and_clinic_that_asked(programme, provider, browser, login):
    second, another = Programme(programme.api, OTHER_CLINIC), Browser(programme)
    reply = browser.at_provider(login)
    kept = dict(browser.console.cookies)
    assert another.come_back(reply) == "failed"
    another.at_provider(login)
    assert (another.come_back(reply), another.who()) == ("failed", None)

    set_provider(second, issuer=provider.url, client_id="confidential", secret=SECRET)
    assert browser.come_back(f"{CONSOLE}/signed-in/second?{reply.partition('?')[2]}") == "failed"
    assert another.sign_in(login, OTHER_CLINIC) == "refused"
    set_provider(second)

    for expected in ("ok", "failed"):
        browser.console.cookies = kept
        assert browser.come_back(reply) == expected


def test_the_command_sets_a_public_client_whose_logins_are_subjects(programme, provider, browser):
    printed = programme.run("clinics", "sign-in", CLINIC, provider.url, "--client-id=public", "--public", "--claim=sub")
    assert printed.endswith("/signed-in/%C3%98ye%20%2F%20S%C3%BCd\n")
    programme.run("people", "add", CLINIC, "By subject", "--login", "Subject-1", "--role", "officer")
    assert Browser(programme).sign_in("subject-1") == "refused"
    assert (browser.sign_in("Subject-1"), browser.who()) == ("ok", "By subject")
    with pytest.raises(RefusedError, match="to the letter"):
        programme.run("clinics", "sign-in", CLINIC, f"{provider.url}/", "--client-id=public", "--public")


def test_plain_http_is_for_loopback_only():
    openid.require_private("https://id.example.org")
    for url in ("http://id.example.org", "http://127.0.0.1.example.org", "id.example.org", "https://", "https://a:b"):
        with pytest.raises(RemoteError):
            openid.require_private(url)


def test_without_a_provider_there_is_no_sign_in_and_with_one_away_a_clear_answer(programme, browser):
    set_provider(programme, issuer=f"http://127.0.0.1:{free_port()}", client_id="any", secret=SECRET)
    assert SECRET not in programme.run("clinics", "list")
    (offered,) = browser.console.get("/v1/sign-in").json()["data"]
    assert browser.come_back(offered["url"]) == "unavailable"
    set_provider(programme)
    assert browser.console.get("/v1/sign-in").json() == {"data": []}
    assert browser.come_back(offered["url"]) == "failed"


def test_an_id_token_must_be_the_providers_and_for_this_client_and_attempt(monkeypatch):
    """A real provider makes no bad tokens, so its replies are made here."""
    key, attempt = RSAKey.generate_key(2048, {"kid": "1"}), openid.Attempt.new()
    provider = OpenIdProvider(issuer="issuer", client_id="client", claim="sub")
    client, moment = openid.Client(provider, {"token_endpoint": "token", "jwks_uri": "keys"}), int(now().timestamp())
    good = {"iss": "issuer", "sub": "me", "aud": "client", "iat": moment, "exp": moment + 60, "nonce": attempt.nonce}

    def login(signer=key, alg="RS256", **changes):
        tokens = {"access_token": "a", "id_token": jwt.encode({"alg": alg, "kid": "1"}, good | changes, signer)}
        replies = {"token": tokens, "keys": KeySet([key]).as_dict(private=False)}
        monkeypatch.setattr(openid, "_ask", lambda _, url, **__: replies[url])
        return client.login_for("code", attempt, CONSOLE)

    assert login() == "me"
    for fault in (
        *({"iss": "other"}, {"aud": "other"}, {"nonce": "other"}, {"exp": moment - 600}),
        *({"signer": RSAKey.generate_key(2048)}, {"signer": OctKey.generate_key(256), "alg": "HS256"}),
    ):
        with pytest.raises(RemoteError, match="not valid"):
            login(**fault)
