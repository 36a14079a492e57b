"""The client's side of OpenID Connect: the code flow with PKCE. Each function blocks, and raises `RemoteError`."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import httpx
from authlib.oauth2 import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from authlib.oidc.discovery import get_well_known_url
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from store.clinics import OpenIdProvider
from store.tables import now
from worker.remote.outbound import RemoteError, exchange, read_json, require_success, understanding

# Only those with a public key, so that nothing but the provider can sign.
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512")
_CLOCK_SKEW_S = 120
_SCOPE_OF_CLAIM = {"sub": "openid", "email": "openid email"}


class Attempt(NamedTuple):
    """The secrets of one sign-in, which the browser that began it keeps."""

    state: str
    nonce: str
    verifier: str

    @classmethod
    def new(cls) -> Self:
        return cls(*(secrets.token_urlsafe(32) for _ in cls._fields))


@dataclass(frozen=True)
class Client:
    provider: OpenIdProvider
    metadata: Mapping[str, Any]

    @classmethod
    def discover(cls, provider: OpenIdProvider) -> Self:
        metadata = _ask("GET", get_well_known_url(provider.issuer, external=True))
        with understanding():
            if metadata["issuer"] != provider.issuer:
                raise RemoteError("wrong_issuer", "The provider gives another `issuer`. It must match to the letter.")
            for endpoint in ("authorization_endpoint", "token_endpoint", "jwks_uri"):
                require_private(metadata[endpoint])
        return cls(provider, metadata)

    def authorization_url(self, attempt: Attempt, redirect_uri: str) -> str:
        url: str = prepare_grant_uri(
            self.metadata["authorization_endpoint"],
            self.provider.client_id,
            "code",
            redirect_uri,
            scope=_SCOPE_OF_CLAIM.get(self.provider.claim, "openid profile"),
            state=attempt.state,
            nonce=attempt.nonce,
            code_challenge=create_s256_code_challenge(attempt.verifier),
            code_challenge_method="S256",
            # Clinics share computers. Without this, the provider would let the next person in as the last.
            prompt="login",
        )
        return url

    def login_for(self, code: str, attempt: Attempt, redirect_uri: str) -> str | None:
        """Who signed in, by the provider's claim. An email address counts only if the provider has verified it."""
        name = self.provider.claim
        with understanding():
            tokens = self._redeem(code, attempt, redirect_uri)
            claims = self._verified_claims(tokens, attempt)
            if name not in claims and "userinfo_endpoint" in self.metadata:
                claims = self._user_info(tokens["access_token"], claims["sub"])
            is_verified = name != "email" or claims.get("email_verified") in (True, "true")
            return claims[name] if is_verified and isinstance(claims.get(name), str) else None

    def _redeem(self, code: str, attempt: Attempt, redirect_uri: str) -> Any:
        offered = self.metadata.get("token_endpoint_auth_methods_supported", ["client_secret_basic"])
        method = "client_secret_basic" if "client_secret_basic" in offered else "client_secret_post"
        client = ClientAuth(self.provider.client_id, self.provider.secret, method if self.provider.secret else "none")
        url, headers, body = client.prepare(
            "POST",
            self.metadata["token_endpoint"],
            {"Content-Type": "application/x-www-form-urlencoded"},
            prepare_token_request("authorization_code", "", redirect_uri, code=code, code_verifier=attempt.verifier),
        )
        return _ask("POST", url, headers=headers, content=body)

    def _verified_claims(self, tokens: Mapping[str, Any], attempt: Attempt) -> Mapping[str, Any]:
        try:
            public_keys = KeySet.import_key_set(_ask("GET", self.metadata["jwks_uri"]))
            registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
            token = jwt.decode(tokens["id_token"], public_keys, registry=registry)
            claims = CodeIDToken(
                token.claims,
                token.header,
                {"iss": {"essential": True, "value": self.provider.issuer}},
                {"client_id": self.provider.client_id, "nonce": attempt.nonce, "access_token": tokens["access_token"]},
            )
            claims.validate(int(now().timestamp()), _CLOCK_SKEW_S)
        except JoseError as error:
            raise RemoteError("invalid_token", f"The provider's ID token is not valid: {error.error}.") from None
        return dict(claims)

    def _user_info(self, access_token: str, subject: str) -> Any:
        require_private(url := self.metadata["userinfo_endpoint"])
        claims = _ask("GET", url, headers={"Authorization": f"Bearer {access_token}"})
        if claims["sub"] != subject:
            raise RemoteError("invalid_token", "The provider's user information is about someone else.")
        return claims


def require_private(url: str) -> None:
    """Secrets and signing keys must not cross a network unencrypted."""
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    is_local = address.scheme == "http" and address.host in ("127.0.0.1", "::1", "localhost")
    if not (is_local or (address.scheme == "https" and address.host)):
        raise RemoteError("invalid_address", "A provider's addresses start with https://, unless they are loopback.")


def _ask(method: str, url: str, **request: Any) -> Any:
    with exchange(method, url, **request) as response:
        require_success(response)
        return read_json(response)
