"""A clinic's sites. Each takes from its clinic every setting that it does not have for itself."""

import hashlib
from typing import Any, NamedTuple

import sqlalchemy as sa

from store.access_tables import logos, sites
from store.clinics import ClinicSettings, add_clinic, clinic_settings, update_clinic
from store.database import lock_clinic, upsert
from store.errors import RefusedError
from store.names import checked, same_name

# These go together, or the clinic's credentials would be sent to a site's own PACS.
_PACS = ("pacs_url", "pacs_authorization", "pacs_oauth")
SITE_SETTINGS = (
    *("exam_protocol", "camera_inverts", "issuer", "identifier_system", "time_zone", "calibration"),
    *("language", "paper", "letterhead_name", "address", "telephone", "logo"),
    *(*_PACS, "pacs_priority", "pacs_signed_only"),
)


class Letterhead(NamedTuple):
    name: str
    address: str | None
    telephone: str | None
    logo: bytes | None
    """A PNG."""


def add_site(connection: sa.Connection, clinic: str, site: str, **settings: Any) -> str:
    """The site's name as it is stored. Makes the clinic if it is new."""
    site = checked(site, "A site's name")
    lock_clinic(connection, clinic)
    add_clinic(connection, clinic)
    if any(same_name(site, other) for other in site_names(connection, clinic)):
        raise RefusedError("conflict", "The clinic already has this site. `fundusight sites set` changes it.")
    connection.execute(sites.insert().values(clinic=clinic, name=site, settings={}))
    update_settings(connection, clinic, site, **settings)
    return site


def site_names(connection: sa.Connection, clinic: str) -> list[str]:
    return sorted(connection.scalars(sa.select(sites.c.name).filter_by(clinic=clinic)))


def require_site(connection: sa.Connection, clinic: str, site: str) -> None:
    own_settings(connection, clinic, site)


def own_settings(connection: sa.Connection, clinic: str, site: str) -> dict[str, Any]:
    """What the site does not take from its clinic."""
    own: dict[str, Any] | None = connection.scalar(sa.select(sites.c.settings).filter_by(clinic=clinic, name=site))
    if own is None:
        raise RefusedError("unknown_site", "The clinic has no such site. `fundusight sites list` shows them.")
    return own


def settings_in_force(connection: sa.Connection, clinic: str, site: str | None) -> ClinicSettings:
    """With no site, the clinic's own."""
    settings = clinic_settings(connection, clinic)
    if site is None:
        return settings
    return ClinicSettings.model_validate(dict(settings) | own_settings(connection, clinic, site))


def update_settings(connection: sa.Connection, clinic: str, site: str | None, **changes: Any) -> ClinicSettings:
    """Change the site's own settings, or with no site the clinic's. Returns those then in force."""
    if site is None:
        return update_clinic(connection, clinic, **changes)
    if others := changes.keys() - SITE_SETTINGS:
        raise ValueError(f"Only a clinic has {sorted(others)}")
    lock_clinic(connection, clinic)
    own = own_settings(connection, clinic, site) | changes
    if own.keys() & _PACS:
        own = dict.fromkeys(_PACS) | own
    return _replace(connection, clinic, site, own)


def inherit(connection: sa.Connection, clinic: str, site: str, *names: str) -> ClinicSettings:
    """Have the site take these settings from its clinic again."""
    dropped = {*names, *(_PACS if set(names) & set(_PACS) else ())}
    lock_clinic(connection, clinic)
    kept = {name: value for name, value in own_settings(connection, clinic, site).items() if name not in dropped}
    return _replace(connection, clinic, site, kept)


def keep_logo(connection: sa.Connection, png: bytes) -> str:
    """The value for the setting `logo`."""
    digest = hashlib.sha256(png).hexdigest()
    connection.execute(upsert(connection, logos).values(sha256=digest, png=png).on_conflict_do_nothing())
    return digest


def letterhead_of(connection: sa.Connection, clinic: str, site: str | None) -> Letterhead:
    settings = settings_in_force(connection, clinic, site)
    logo = connection.scalar(sa.select(logos.c.png).filter_by(sha256=settings.logo)) if settings.logo else None
    return Letterhead(settings.letterhead_name or site or clinic, settings.address, settings.telephone, logo)


def _replace(connection: sa.Connection, clinic: str, site: str, own: dict[str, Any]) -> ClinicSettings:
    stored = ClinicSettings.model_validate(own).model_dump(mode="json", include=set(own))
    connection.execute(sites.update().filter_by(clinic=clinic, name=site).values(settings=stored))
    return settings_in_force(connection, clinic, site)
