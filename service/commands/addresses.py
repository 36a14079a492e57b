"""`fundusight clinics pacs` and `fundusight clinics webhook`: the only way that these addresses are set."""

import base64
import re
import secrets
import sys
from typing import Annotated

import httpx
import typer

from service.commands.opening import opened_store
from store.clinics import clinic_settings, update_clinic
from store.errors import RefusedError
from store.records import UNFINISHED, list_records
from store.transaction import Transaction

_SECRET_BYTES = 32
_MAX_HASTENED = 100_000

Address = Annotated[str, typer.Argument(metavar="URL", help="The address, or `none` to remove it.")]


def pacs(
    clinic: str,
    url: Address,
    authorization: Annotated[
        str | None,
        typer.Option(help="The Authorization header, such as `Bearer TOKEN`; `-` reads it from standard input."),
    ] = None,
    user: Annotated[str | None, typer.Option(help="A user for Basic authentication. Asks for the password.")] = None,
    follow_orthanc: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Orthanc's REST root. Every photograph stored there from now on is fetched."),
    ] = None,
) -> None:
    """Set the DICOMweb root that results go to and imports come from. Replaces all of the clinic's PACS settings."""
    from worker.kinds.orthanc import newest_change, start_following, stop_following
    from worker.remote.dicomweb import Pacs
    from worker.remote.outbound import RemoteError

    root = header = feed = None
    if url != "none":
        address = _parse(url)
        root, header = _root(address), _authorization(address, authorization, user)
        if follow_orthanc:
            feed_url = _root(_parse(follow_orthanc))
            try:
                feed = feed_url, newest_change(Pacs(root, header), feed_url)
            except RemoteError as error:
                raise RefusedError(error.code, f"Orthanc's changes cannot be followed. {error.detail}") from None
    with opened_store() as store, store.transaction() as transaction:
        update_clinic(transaction.connection, clinic, pacs_url=root, pacs_authorization=header)
        if feed:
            start_following(transaction, clinic, *feed)
        else:
            stop_following(transaction, clinic)
        _hasten_deliveries(transaction, clinic, "pacs")


def webhook(
    clinic: str,
    url: Address,
    new_secret: Annotated[bool, typer.Option("--new-secret", help="Replace the signing secret.")] = False,
) -> None:
    """Set where events go. Prints the signing secret, and nothing else, when it is first made or replaced."""
    address = None if url == "none" else str(_parse(url))
    with opened_store() as store, store.transaction() as transaction:
        earlier = clinic_settings(transaction.connection, clinic).webhook_secret
        fresh = f"whsec_{base64.b64encode(secrets.token_bytes(_SECRET_BYTES)).decode()}"
        secret = address and (fresh if new_secret or not earlier else earlier)
        update_clinic(transaction.connection, clinic, webhook_url=address, webhook_secret=secret)
        _hasten_deliveries(transaction, clinic, "webhook")
    if secret == fresh:
        print(secret)


def _parse(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host and 0 < (address.port or 1) < 65536:
            return address
    except httpx.InvalidURL:
        pass
    raise RefusedError("invalid_address", "An address starts with http:// or https:// and names a host.")


def _root(address: httpx.URL) -> str:
    """Without credentials, since this is shown in the clinic's settings."""
    if address.query or address.fragment:
        raise RefusedError(
            "invalid_address", "A PACS address has no query or fragment. Use --authorization for a token."
        )
    return str(address.copy_with(userinfo=b"")).rstrip("/")


def _authorization(address: httpx.URL, header: str | None, user: str | None) -> str | None:
    if sum(map(bool, (address.userinfo, header, user))) > 1:
        raise RefusedError("invalid_address", "Give credentials once: in the address, by --user or by --authorization.")
    if user or address.userinfo:
        password = typer.prompt("Password", hide_input=True, err=True) if user else address.password
        return "Basic " + base64.b64encode(f"{user or address.username}:{password}".encode()).decode()
    header = sys.stdin.readline().strip() if header == "-" else header
    if header is not None and not re.fullmatch(r"[!-~]+( [!-~]+)*", header):
        raise RefusedError("invalid_address", "An Authorization header is one line of ASCII, such as `Bearer TOKEN`.")
    return header


def _hasten_deliveries(transaction: Transaction, clinic: str, target: str) -> None:
    """What was waiting on the old address need not wait out its delay."""
    for status in UNFINISHED:
        for delivery in list_records(transaction.connection, clinic, "delivery", limit=_MAX_HASTENED, status=status):
            if delivery.input["target"] == target and not delivery.worker:
                transaction.schedule(delivery.id)
