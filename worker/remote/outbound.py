"""Requests to a clinic's own systems. Errors never quote an address, a credential or a reply."""

import json
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpx

from store.tables import now

CONNECT_S, SILENCE_S = 5, 30

_TIMEOUT = httpx.Timeout(SILENCE_S, connect=CONNECT_S)
_PORTS = {"http": 80, "https": 443}
_MAX_REPLY_S = 120
_MAX_JSON_BYTES = 16_000_000


@dataclass
class RemoteError(Exception):
    """The other system is away, or refuses. Someone may yet put it right, so trying again is worthwhile."""

    code: str
    detail: str
    status: int | None = None
    retry_after_s: float = 0

    @property
    def is_rejection(self) -> bool:
        """It answered no, and not that it is busy or broken."""
        return self.code == "refused" and (self.status is None or (self.status < 500 and self.status != 429))


@contextmanager
def exchange(method: str, url: str, *, authority: str | None = None, **request: Any) -> Iterator[httpx.Response]:
    """A reply whose body is still to be read. Redirects and proxy variables are not followed."""
    try:
        with (
            httpx.Client(timeout=_TIMEOUT, verify=certificates(authority), trust_env=False) as client,
            client.stream(method, url, **request) as response,
        ):
            yield response
    except httpx.TimeoutException:
        raise timed_out() from None
    except httpx.RequestError as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise untrusted() from None
        raise unreachable() from None


def require_listening(url: str) -> None:
    """Fail as a request would if nothing is there, without the cost of making its body."""
    address = httpx.URL(url)
    try:
        socket.create_connection((address.host, address.port or _PORTS[address.scheme]), CONNECT_S).close()
    except OSError:
        raise unreachable() from None


def require_success(response: httpx.Response) -> None:
    status = response.status_code
    if 300 <= status < 400:
        raise RemoteError("redirected", f"The server answered {status}, and redirects are not followed.", status)
    if not response.is_success:
        raise RemoteError("refused", f"The server answered {status}.", status, _retry_after_s(response))


def chunks_of(response: httpx.Response, max_bytes: int) -> Iterator[bytes]:
    """The body, held to a size and a time, so that one system cannot occupy a worker."""
    deadline, size = time.monotonic() + _MAX_REPLY_S, 0
    for chunk in response.iter_bytes():
        size += len(chunk)
        if size > max_bytes:
            raise RemoteError("reply_too_large", f"The server's reply is over the limit of {max_bytes / 1e6:g} MB.")
        if time.monotonic() > deadline:
            raise timed_out()
        yield chunk


def read_json(response: httpx.Response) -> Any:
    body = b"".join(chunks_of(response, _MAX_JSON_BYTES))
    with understanding():
        return json.loads(body) if body else None


@contextmanager
def understanding(*parser_errors: type[Exception]) -> Iterator[None]:
    """Around code that picks a reply apart."""
    errors: tuple[type[Exception], ...] = (ValueError, TypeError, LookupError, AttributeError, *parser_errors)
    try:
        yield
    except errors:
        raise not_understood() from None


def not_understood() -> RemoteError:
    return RemoteError("not_understood", "The server's reply could not be understood. Check the address.")


def unreachable() -> RemoteError:
    return RemoteError("unreachable", "The server could not be reached, or closed the connection.")


def untrusted() -> RemoteError:
    return RemoteError("untrusted_certificate", "The server's TLS certificate could not be verified.")


def timed_out() -> RemoteError:
    return RemoteError("timeout", "The server did not answer in time.")


def _retry_after_s(response: httpx.Response) -> float:
    value = response.headers.get("retry-after", "")
    with suppress(ValueError, TypeError):
        return float(value) if value.isdecimal() else (parsedate_to_datetime(value) - now()).total_seconds()
    return 0


@cache
def certificates(authority: str | None) -> ssl.SSLContext:
    """Trusts the PEM certificate given, or else the system's authorities, where a hospital's own is installed."""
    return ssl.create_default_context(cadata=authority)
