"""The route by which a program, or the console, learns who is calling and what they may do."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import Field

from core.values import Frozen
from service.http.access import Authenticated
from store.keys import PERMISSIONS, Permission, Role, may
from store.sites import settings_in_force, site_names

router = APIRouter(tags=["Operations"])


class SettingsInForce(Frozen):
    """At the key's site, or else in its clinic."""

    exam_protocol: str | None
    language: str
    time_zone: str | None = Field(description="An IANA name. Null is the server's own.")
    issuer: str | None = Field(description="Of the patient identifiers that are sent without one.")
    second_reading: bool
    hide_triage: bool


class Key(Frozen):
    id: str = Field(description="How the key begins. It is no secret.")
    name: str | None
    role: Role
    clinic: str
    person: str = Field(description="The same for all of one person's keys.")
    credential: str | None = Field(description="What reports print after the name.")
    site: str | None = Field(description="The only site whose visits the key sees. Null sees all.")
    expires_at: datetime | None
    signed_in: bool = Field(description="Whether the caller signed in at the clinic's provider, and so has a session.")
    permissions: list[Permission]
    may: list[str] = Field(description="The ids of the operations that its role allows.")
    sites: list[str] = Field(description="Those that the key sees.")
    site_protocols: dict[str, str | None] = Field(description="The `exam_protocol` in force at each of them.")
    settings: SettingsInForce


@router.get("/v1/key")
def get_key(caller: Authenticated) -> Key:
    """The key that made this request."""
    key = caller.key
    with caller.store.read() as connection:
        settings = caller.settings(connection)
        sites = [key.site] if key.site else site_names(connection, key.clinic)
        protocols = {site: settings_in_force(connection, key.clinic, site).exam_protocol for site in sites}
    return Key(
        id=key.id,
        name=key.name,
        role=key.role,
        clinic=key.clinic,
        person=key.person,
        credential=key.credential,
        site=key.site,
        expires_at=key.expires_at,
        signed_in=key.login is not None,
        permissions=list(PERMISSIONS[key.role]),
        may=[name for name, needed in caller.request.app.state.permissions.items() if may(key, needed)],
        sites=sites,
        site_protocols=protocols,
        settings=SettingsInForce(
            exam_protocol=settings.exam_protocol,
            language=settings.language,
            time_zone=settings.time_zone,
            issuer=settings.issuer,
            second_reading=settings.second_reading_percent is not None,
            hide_triage=settings.hide_triage,
        ),
    )
