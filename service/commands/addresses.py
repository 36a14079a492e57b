"""`fundusight clinics pacs`, `record` and `webhook`: the only way that these addresses are set."""

import base64
import secrets
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from service.commands.endpoints import certificate_in, endpoint, mllp_address, root_of, web_address
from service.commands.opening import opened_store
from store.clinics import clinic_settings, update_clinic
from store.database import lock_clinic
from store.errors import RefusedError
from store.records import UNFINISHED, list_records
from store.sites import update_settings
from store.transaction import Transaction

if TYPE_CHECKING:
    from worker.kinds.orthanc import Position
    from worker.remote.dicomweb import Pacs

_SECRET_BYTES = 32
_MAX_HASTENED = 100_000

Address = Annotated[str, typer.Argument(metavar="URL", help="The address, or `none` to remove it.")]
Authorization = Annotated[
    str | None, typer.Option(help="The Authorization header, such as `Bearer TOKEN`; `-` reads it from standard input.")
]
User = Annotated[str | None, typer.Option(help="A user for Basic authentication. Asks for the password.")]
TokenUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Where to get OAuth tokens by client credentials. Asks for the secret."),
]
ClientId = Annotated[str | None, typer.Option(help="With --token-url.")]
ServiceAccount = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="A Google service account's JSON key file.")
]
Scope = Annotated[str | None, typer.Option(help="With --token-url or --service-account.")]


def pacs(
    clinic: str,
    url: Address,
    site: Annotated[
        str | None, typer.Option(help="Set this site's own PACS. With `none` it has none, not even the clinic's.")
    ] = None,
    authorization: Authorization = None,
    user: User = None,
    token_url: TokenUrl = None,
    client_id: ClientId = None,
    service_account: ServiceAccount = None,
    scope: Scope = None,
    follow_orthanc: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Orthanc's REST root. Every photograph stored there from now on is fetched."),
    ] = None,
) -> None:
    """Set the DICOMweb root that results go to and imports come from. Replaces the earlier address and credentials."""
    from worker.kinds.orthanc import start_following, stop_following
    from worker.remote.dicomweb import Pacs

    if site and follow_orthanc:
        raise RefusedError(
            "invalid_address", "Only a clinic's Orthanc can be followed. Have a site's store by STOW-RS."
        )
    root = header = oauth = feed = None
    with opened_store() as store:
        if url != "none":
            root, header, oauth = endpoint(url, authorization, user, token_url, client_id, service_account, scope)
            feed = _try_out(Pacs(root, header, oauth), follow_orthanc and root_of(web_address(follow_orthanc)))
        with store.transaction() as transaction:
            changes = {"pacs_url": root, "pacs_authorization": header, "pacs_oauth": oauth}
            update_settings(transaction.connection, clinic, site, **changes)
            if feed:
                start_following(transaction, clinic, *feed)
            elif site is None:
                stop_following(transaction, clinic)
            _hasten_deliveries(transaction, clinic, "pacs")


def record(
    clinic: str,
    url: Address,
    authorization: Authorization = None,
    user: User = None,
    token_url: TokenUrl = None,
    client_id: ClientId = None,
    service_account: ServiceAccount = None,
    scope: Scope = None,
    authority: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="A PEM certificate to trust, instead of the system's."),
    ] = None,
    application: Annotated[str, typer.Option(help="The receiving application of HL7 messages (MSH-5).")] = "",
    facility: Annotated[str, typer.Option(help="The receiving facility of HL7 messages (MSH-6).")] = "",
) -> None:
    """Set where signed reports are filed: a FHIR base, or mllp://HOST:PORT for HL7 v2, which is mllps:// with TLS."""
    from worker.remote.mllp import is_mllp

    credentials = authorization, user, token_url, client_id, service_account, scope
    root = header = oauth = None
    if is_mllp(url):
        root = mllp_address(url)
        if any(credentials):
            raise RefusedError("invalid_address", "MLLP has no credentials. They are for a FHIR server.")
    elif url != "none":
        if not url.lower().startswith(("http://", "https://")):
            raise RefusedError("invalid_address", "The address starts with https://, http://, mllps:// or mllp://.")
        root, header, oauth = endpoint(url, *credentials)
    if authority and not str(root).startswith(("https://", "mllps://")):
        raise RefusedError("invalid_address", "--authority needs an address that starts with https:// or mllps://.")
    with opened_store() as store, store.transaction() as transaction:
        update_clinic(
            transaction.connection,
            clinic,
            record_url=root,
            record_authorization=header,
            record_oauth=oauth,
            record_authority=authority and certificate_in(authority),
            record_application=application,
            record_facility=facility,
        )
        _hasten_deliveries(transaction, clinic, "record")


def webhook(
    clinic: str,
    url: Address,
    events: Annotated[
        list[str] | None,
        typer.Option(metavar="TYPES", help="The only event types to send, joined by commas, or `all`. They are kept."),
    ] = None,
    new_secret: Annotated[bool, typer.Option("--new-secret", help="Replace the signing secret.")] = False,
) -> None:
    """Set where events go. Prints the signing secret, and nothing else, when it is first made or replaced."""
    address = None if url == "none" else str(web_address(url))
    chosen = {"webhook_events": _event_types(events)} if events else {}
    with opened_store() as store, store.transaction() as transaction:
        lock_clinic(transaction.connection, clinic)
        earlier = clinic_settings(transaction.connection, clinic).webhook_secret
        fresh = f"whsec_{base64.b64encode(secrets.token_bytes(_SECRET_BYTES)).decode()}"
        secret = address and (fresh if new_secret or not earlier else earlier)
        update_clinic(transaction.connection, clinic, webhook_url=address, webhook_secret=secret, **chosen)
        _hasten_deliveries(transaction, clinic, "webhook")
    if secret == fresh:
        print(secret)


def _event_types(given: list[str]) -> tuple[str, ...] | None:
    from clinical.deliveries import EventType

    named, known = {name.strip() for each in given for name in each.split(",")}, get_args(EventType)
    if named == {"all"}:
        return None
    if not named <= set(known):
        raise RefusedError("invalid_events", f"--events takes `all`, or some of {', '.join(known)}.")
    return tuple(name for name in known if name in named)


def _try_out(pacs: "Pacs", orthanc_url: str | None) -> "tuple[str, Position] | None":
    """Where to follow Orthanc from. Any other PACS may be down just now, or only store, so it gets a warning."""
    from worker.kinds.orthanc import Position
    from worker.remote.orthanc import Orthanc
    from worker.remote.outbound import RemoteError

    try:
        feed = (orthanc_url, Position.at_end_of(Orthanc(orthanc_url, pacs).newest_change())) if orthanc_url else None
    except RemoteError as error:
        raise RefusedError(error.code, f"Orthanc's changes cannot be followed. {error.detail}") from None
    try:
        pacs.try_searching()
    except RemoteError as error:
        trouble = f"A search at the DICOMweb root failed. {error.detail}"
        if feed:
            raise RefusedError(error.code, f"{trouble} Orthanc's usual root ends in /dicom-web.") from None
        print(f"Warning: {trouble} The address is set all the same.", file=sys.stderr)
    return feed


def _hasten_deliveries(transaction: Transaction, clinic: str, target: str) -> None:
    """What was waiting on the old address need not wait out its delay."""
    for status in UNFINISHED:
        for delivery in list_records(transaction.connection, clinic, "delivery", limit=_MAX_HASTENED, status=status):
            if delivery.input["target"] == target and not delivery.worker:
                transaction.schedule(delivery.id)
