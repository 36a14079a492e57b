"""Clinics, and what the operator sets for each."""

from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import sqlalchemy as sa
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from store.database import lock_clinic, upsert
from store.errors import RefusedError
from store.tables import clinics


class OAuthClient(BaseModel):
    """Who asks for a PACS's tokens. It proves that by `secret` or by `private_key`."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    token_url: str
    client_id: str
    scope: str | None = None
    secret: str | None = Field(default=None, repr=False)
    private_key: str | None = Field(default=None, repr=False)


class OpenIdProvider(BaseModel):
    """Where a clinic's people sign in. `claim` is the one that is matched with their logins."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    issuer: str
    client_id: str
    secret: str | None = Field(default=None, repr=False)
    claim: str = "email"


class TriageCalibration(BaseModel):
    """A limit for `routine` that was fitted to a clinic's or a site's own visits."""

    model_config = ConfigDict(frozen=True)

    name: str
    routine_below: float = Field(ge=0, le=1)


def _known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("this is no IANA time zone, such as Europe/Madrid") from None


_Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, pattern=r"^[^\p{Cc}]*$")]
_Lines = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, pattern=r"^([^\p{Cc}]|\n)*$")]
_Days = Annotated[int, Field(ge=0, le=730)]


class ClinicSettings(BaseModel):
    """A site may have its own of `store.sites.SITE_SETTINGS`. Fields kept out of the repr are secrets, never shown."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    exam_protocol: str | None = None
    camera_inverts: bool = False
    issuer: _Line | None = Field(default=None, max_length=64)
    """Of the patient identifiers that come without one."""
    time_zone: Annotated[str, AfterValidator(_known_zone)] | None = None
    calibration: TriageCalibration | None = None

    language: str = "en"
    paper: Literal["a4", "letter"] = "a4"
    letterhead_name: _Line | None = Field(default=None, max_length=100)
    address: _Lines | None = Field(default=None, max_length=300)
    telephone: _Line | None = Field(default=None, max_length=60)
    logo: str | None = None
    """Its digest in the table `logos`."""

    second_reading_percent: float | None = Field(default=None, ge=0, le=100)
    """Of the routine first readings. None switches second reading off."""
    hide_triage: bool = False
    recall_months: int = Field(default=12, ge=1, le=60)
    urgent_days: _Days = 14
    refer_days: _Days = 90
    ungradable_days: _Days = 90

    pacs_url: str | None = None
    pacs_authorization: str | None = Field(default=None, repr=False)
    pacs_oauth: OAuthClient | None = Field(default=None, repr=False)
    pacs_priority: Literal["capture", "batch"] = "capture"
    pacs_signed_only: bool = False

    record_url: str | None = None
    record_authorization: str | None = Field(default=None, repr=False)
    record_oauth: OAuthClient | None = Field(default=None, repr=False)
    record_application: str = ""
    """With `record_facility`, what HL7 messages are addressed to."""
    record_facility: str = ""
    record_authority: str | None = Field(default=None, repr=False)
    """The PEM certificate that the record system's is checked against."""
    identifier_system: str | None = Field(default=None, max_length=200, pattern=r"^[A-Za-z][A-Za-z0-9+.-]*:[!-~]+$")
    hedis_codes: bool = False

    webhook_url: str | None = Field(default=None, repr=False)
    webhook_secret: str | None = Field(default=None, repr=False)
    webhook_events: tuple[str, ...] | None = None
    """None stands for all."""

    sign_in: OpenIdProvider | None = Field(default=None, repr=False)

    @property
    def zone(self) -> ZoneInfo | None:
        """None is the machine's own, as `datetime.astimezone` takes it."""
        return ZoneInfo(self.time_zone) if self.time_zone else None


def add_clinic(connection: sa.Connection, name: str) -> None:
    if not (0 < len(name) <= 100 and name.isprintable() and name == name.strip()):
        raise RefusedError("invalid_clinic", "A clinic's name is 1 to 100 printable characters, with no outer spaces.")
    connection.execute(upsert(connection, clinics).values(name=name, settings={}).on_conflict_do_nothing())


def clinic_settings(connection: sa.Connection, name: str) -> ClinicSettings:
    stored = connection.scalar(sa.select(clinics.c.settings).where(clinics.c.name == name))
    if stored is None:
        raise RefusedError("not_found", "There is no such clinic. `fundusight keys create CLINIC` makes one.")
    return ClinicSettings.model_validate(stored)


def update_clinic(connection: sa.Connection, name: str, **changes: Any) -> ClinicSettings:
    lock_clinic(connection, name)
    settings = ClinicSettings.model_validate(clinic_settings(connection, name).model_dump() | changes)
    connection.execute(clinics.update().where(clinics.c.name == name).values(settings=settings.model_dump(mode="json")))
    return settings


def clinic_names(connection: sa.Connection) -> list[str]:
    return list(connection.scalars(sa.select(clinics.c.name).order_by(clinics.c.name)))


def sign_in_providers(connection: sa.Connection) -> dict[str, OpenIdProvider]:
    """By the names of the clinics that have one."""
    rows = connection.execute(sa.select(clinics.c.name, clinics.c.settings["sign_in"]).order_by(clinics.c.name))
    return {name: OpenIdProvider.model_validate(provider) for name, provider in rows if provider}
