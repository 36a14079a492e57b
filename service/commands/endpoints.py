"""The addresses and credentials of other systems, as the operator types them."""

import base64
import json
import re
import ssl
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import typer

from store.clinics import OAuthClient
from store.errors import RefusedError

_CREDENTIALS_ONCE = (
    "Give credentials once: in the address, by --user, --authorization, --token-url or --service-account."
)
_GOOGLE_SCOPE = "https://www.googleapis.com/auth/cloud-platform"


def endpoint(
    url: str,
    authorization: str | None,
    user: str | None,
    token_url: str | None,
    client_id: str | None,
    service_account: Path | None,
    scope: str | None,
) -> tuple[str, str | None, OAuthClient | None]:
    """The root, and the Authorization header or the client that gets one."""
    address = web_address(url)
    if sum(map(bool, (address.userinfo, authorization, user, token_url, service_account))) > 1:
        raise RefusedError("invalid_address", _CREDENTIALS_ONCE)
    root, header = root_of(address), _authorization(address, authorization, user)
    return root, header, _oauth_client(token_url, client_id, service_account, scope)


def mllp_address(url: str) -> str:
    with suppress(httpx.InvalidURL):
        address = httpx.URL(url)
        more = address.userinfo or address.raw_path != b"/" or address.fragment
        if address.host and 0 < (address.port or 0) < 65536 and not more:
            return str(address).rstrip("/")
    raise RefusedError("invalid_address", "An MLLP address has a host and a port, and no more: mllp://HOST:PORT.")


def certificate_in(path: Path) -> str:
    """Only the certificates, since such a file may also hold a private key."""
    pem = "".join(re.findall(r"-+BEGIN CERTIFICATE-+[^-]+-+END CERTIFICATE-+\n?", path.read_text("latin-1")))
    with suppress(ssl.SSLError, ValueError, TypeError):
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
        return pem
    raise RefusedError("invalid_address", f"{path} holds no PEM certificate.")


def web_address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host and 0 < (address.port or 1) < 65536:
            return address
    except httpx.InvalidURL:
        pass
    raise RefusedError("invalid_address", "An address starts with http:// or https:// and names a host.")


def root_of(address: httpx.URL) -> str:
    """Without credentials, since this is shown in the clinic's settings."""
    if address.query or address.fragment:
        raise RefusedError("invalid_address", "The address has no query or fragment. Use --authorization for a token.")
    return str(address.copy_with(userinfo=b"")).rstrip("/")


def _authorization(address: httpx.URL, header: str | None, user: str | None) -> str | None:
    if user or address.userinfo:
        password = typer.prompt("Password", hide_input=True, err=True) if user else address.password
        return "Basic " + base64.b64encode(f"{user or address.username}:{password}".encode()).decode()
    header = sys.stdin.readline().strip() if header == "-" else header
    if header is not None and not re.fullmatch(r"[!-~]+( [!-~]+)*", header):
        raise RefusedError("invalid_address", "An Authorization header is one line of ASCII, such as `Bearer TOKEN`.")
    return header


def _oauth_client(
    token_url: str | None, client_id: str | None, key_file: Path | None, scope: str | None
) -> OAuthClient | None:
    if bool(token_url) != bool(client_id) or (scope and not (token_url or key_file)):
        raise RefusedError("invalid_address", "--token-url and --client-id go together, and --scope needs them.")
    if token_url and client_id:
        address = str(web_address(token_url))
        secret = typer.prompt("Client secret", hide_input=True, err=True)
        return OAuthClient(token_url=address, client_id=client_id, secret=secret, scope=scope)
    return _service_account(key_file, scope or _GOOGLE_SCOPE) if key_file else None


def _service_account(key_file: Path, scope: str) -> OAuthClient:
    from joserfc.errors import JoseError
    from joserfc.jwk import RSAKey

    try:
        account = json.loads(key_file.read_bytes())
        address, key = str(web_address(account["token_uri"])), account["private_key"]
        RSAKey.import_key(key)
        return OAuthClient(token_url=address, client_id=account["client_email"], private_key=key, scope=scope)
    except (ValueError, TypeError, KeyError, JoseError):
        raise RefusedError("invalid_address", f"{key_file} is not a service account's JSON key file.") from None
