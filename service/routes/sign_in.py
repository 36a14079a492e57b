"""Signing in to the console at a clinic's own OpenID Connect provider, and signing out."""

import logging
from functools import partial
from typing import Literal
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import Field

from core.values import Frozen
from service.http.access import Authenticated, shared_of
from service.http.cookies import ATTEMPT, SESSION, session_secret
from service.http.openid import Attempt, Client
from store.audit import Entry, append_entries
from store.clinics import OpenIdProvider, sign_in_providers
from store.sessions import end_session, find_login, note_activity, open_session
from worker.remote.outbound import RemoteError

log = logging.getLogger(__name__)

router = APIRouter(tags=["Signing in"])

Ending = Literal["ok", "refused", "failed", "unavailable"]


class SignIn(Frozen):
    clinic: str
    url: str = Field(description="Send the browser here. It comes back to the console with `sign_in` in the query.")


class SignIns(Frozen):
    data: list[SignIn]


class Session(Frozen):
    idle_s: float = Field(description="The session ends unless it is kept again within this time.")


def callback_path(clinic: str) -> str:
    """Each clinic has its own, so that one provider's code can never be sent to another (RFC 9700, 4.4.2.2)."""
    return f"/signed-in/{quote(clinic, safe='')}"


@router.get("/v1/sign-in")
async def list_sign_ins(request: Request) -> SignIns:
    """The clinics whose people can sign in at a provider. It needs no key."""
    clinics = await shared_of(request).reader.query(sign_in_providers)
    return SignIns(data=[SignIn(clinic=name, url=f"/sign-in?{urlencode({'clinic': name})}") for name in clinics])


@router.get("/sign-in", include_in_schema=False)
async def begin_sign_in(request: Request, clinic: str = "") -> Response:
    shared, attempt = shared_of(request), Attempt.new()
    if (provider := await _provider_of(request, clinic)) is None:
        return _to_console(request, "failed")
    try:
        client = await shared.signing_in.run(clinic, partial(Client.discover, provider), request)
    except RemoteError as error:
        return _to_console(request, _ending_of(error))
    response = RedirectResponse(client.authorization_url(attempt, _redirect_uri(request, clinic)), 303)
    ATTEMPT.write(request, response, ".".join((*attempt, clinic.encode().hex())))
    return response


@router.get("/signed-in/{clinic:path}", include_in_schema=False)
async def finish_sign_in(request: Request, clinic: str, code: str = "", state: str = "") -> Response:
    provider, kept = await _provider_of(request, clinic), (ATTEMPT.read(request) or "").split(".")
    # The state shows that this browser began this sign-in, so that nobody can be signed in as someone else.
    if not (provider and code and state and len(kept) == 4 and (kept[0], kept[3]) == (state, clinic.encode().hex())):
        cause = "It was begun too long ago, or in another browser." if code else "The provider sent no code."
        log.warning("A sign-in failed. %s", cause)
        return _to_console(request, "failed")
    admit = partial(_admit, request, clinic, provider, code, Attempt(*kept[:3]))
    try:
        secret = await shared_of(request).signing_in.run(clinic, admit, request)
    except RemoteError as error:
        return _to_console(request, _ending_of(error))
    response = _to_console(request, "ok" if secret else "refused")
    SESSION.write(request, response, secret)
    return response


@router.post("/v1/session")
def keep_session(caller: Authenticated) -> Session:
    """Say that the person is active. No other request does, so that a page which only polls is signed out."""
    if caller.key.login and (secret := session_secret(caller.request)):
        with caller.store.database.write() as connection:
            note_activity(connection, secret)
    return Session(idle_s=caller.store.settings.session_idle_s)


@router.delete("/v1/session", status_code=204)
def sign_out(caller: Authenticated, response: Response) -> None:
    """End the session. A key has none, and goes on working."""
    if caller.key.login and (secret := session_secret(caller.request)):
        with caller.store.database.write() as connection:
            end_session(connection, secret)
            append_entries(connection, [Entry.about_key(caller.key, "sign_out")])
        SESSION.write(caller.request, response, None)


def _admit(request: Request, clinic: str, provider: OpenIdProvider, code: str, attempt: Attempt) -> str | None:
    """A new session's secret, if the operator has added the person."""
    login = Client.discover(provider).login_for(code, attempt, _redirect_uri(request, clinic))
    with shared_of(request).store.database.write() as connection:
        if earlier := SESSION.read(request):
            end_session(connection, earlier)
        key = find_login(connection, clinic, login, any_case=provider.claim == "email") if login else None
        if key is None:
            cause = "nobody has this login" if login else f"the provider gave no verified `{provider.claim}`"
            log.warning("A sign-in was refused: %s", cause)
            return None
        append_entries(connection, [Entry.about_key(key, "sign_in")])
        return open_session(connection, key)


async def _provider_of(request: Request, clinic: str) -> OpenIdProvider | None:
    return (await shared_of(request).reader.query(sign_in_providers)).get(clinic)


def _redirect_uri(request: Request, clinic: str) -> str:
    return str(request.base_url).rstrip("/") + callback_path(clinic)


def _ending_of(error: RemoteError) -> Ending:
    log.warning("A sign-in failed. %s", error.detail)
    return "unavailable" if error.code in ("unreachable", "timeout") or (error.status or 0) >= 500 else "failed"


def _to_console(request: Request, ending: Ending) -> Response:
    response = RedirectResponse(f"/?sign_in={ending}", 303)
    ATTEMPT.write(request, response, None)
    return response
