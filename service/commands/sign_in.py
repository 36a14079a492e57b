"""`fundusight clinics sign-in`."""

from typing import Annotated

import typer

from service.commands.opening import opened_store
from store.clinics import OpenIdProvider, clinic_settings, update_clinic
from store.errors import RefusedError
from store.sessions import end_sessions_of


def sign_in(
    clinic: str,
    issuer: Annotated[str, typer.Argument(metavar="URL", help="The provider's issuer, or `none` to remove it.")],
    client_id: Annotated[str | None, typer.Option(help="What the provider calls this service.")] = None,
    public: Annotated[bool, typer.Option("--public", help="The client has no secret, so do not ask for one.")] = False,
    claim: Annotated[
        str, typer.Option(help="The claim that holds a person's login. It must be one that people cannot choose.")
    ] = "email",
) -> None:
    """Let the clinic's people sign in to the console by OpenID Connect. Ends every session that is open."""
    from service.routes.sign_in import callback_path

    with opened_store() as store:
        with store.read() as connection:
            clinic_settings(connection, clinic)
        provider = None if issuer == "none" else _tried_out(issuer, client_id, claim, public=public)
        with store.database.write() as connection:
            update_clinic(connection, clinic, sign_in=provider)
            end_sessions_of(connection, clinic)
    if provider:
        print(f"At the provider, allow redirects to the console's address followed by {callback_path(clinic)}")


def _tried_out(issuer: str, client_id: str | None, claim: str, *, public: bool) -> OpenIdProvider:
    from service.http.openid import Client, require_private
    from worker.remote.outbound import RemoteError

    if not client_id:
        raise RefusedError("invalid_request", "A provider needs --client-id.")
    try:
        require_private(issuer)
        secret = None if public else typer.prompt("Client secret", hide_input=True, err=True)
        return Client.discover(OpenIdProvider(issuer=issuer, client_id=client_id, secret=secret, claim=claim)).provider
    except RemoteError as error:
        raise RefusedError(error.code, f"The provider cannot be used. {error.detail}") from None
