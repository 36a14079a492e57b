"""OAuth 2 access tokens: by client credentials (RFC 6749) or a signed assertion (RFC 7523)."""

import re
import time
from dataclasses import replace
from typing import Any

from authlib.oauth2 import ClientAuth
from authlib.oauth2.rfc7523 import JWTBearerGrant
from joserfc.jwk import RSAKey

from store.clinics import OAuthClient
from store.tables import now
from worker.remote.outbound import RemoteError, exchange, read_json, require_success, understanding

# A token that does not say how long it lasts is kept until the server refuses it, or for this long.
_USUAL_LIFE_S = 3600
_RENEW_AFTER_SHARE = 0.8

_tokens: dict[OAuthClient, tuple[str, float]] = {}


def access_token(client: OAuthClient) -> str:
    """Each process keeps its own until shortly before it expires."""
    if client not in _tokens or time.monotonic() > _tokens[client][1]:
        asked_at = time.monotonic()
        try:
            token, life_s = _request_token(client)
        except RemoteError as error:
            # Without its status, which would be taken for that of the server that wants the token.
            detail = f"The token server gave no token. {error.detail}"
            raise replace(error, code="no_token", detail=detail, status=None) from None
        _tokens[client] = token, asked_at + life_s * _RENEW_AFTER_SHARE
    return _tokens[client][0]


def forget_token(client: OAuthClient) -> None:
    _tokens.pop(client, None)


def _request_token(client: OAuthClient) -> tuple[str, float]:
    with exchange("POST", client.token_url, **_grant(client)) as response:
        require_success(response)
        reply = read_json(response)
    with understanding():
        if not re.fullmatch("[!-~]+", reply["access_token"]):
            raise ValueError
        return reply["access_token"], float(reply.get("expires_in", _USUAL_LIFE_S))


def _grant(client: OAuthClient) -> dict[str, Any]:
    scope = {"scope": client.scope} if client.scope else {}
    if client.private_key:
        assertion = JWTBearerGrant.sign(
            RSAKey.import_key(client.private_key),
            issuer=client.client_id,
            audience=client.token_url,
            issued_at=int(now().timestamp()),
            claims=scope,
            alg="RS256",
        )
        return {"data": {"grant_type": JWTBearerGrant.GRANT_TYPE, "assertion": assertion}}
    _, headers, _ = ClientAuth(client.client_id, client.secret).prepare("POST", client.token_url, {}, "")
    return {"data": {"grant_type": "client_credentials", **scope}, "headers": headers}
