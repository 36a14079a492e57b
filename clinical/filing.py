"""A photograph's patient, details and time: checking what a request says, and reading what a file says."""

import hashlib
import unicodedata
from datetime import date, datetime, timedelta, tzinfo
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from core.imaging.provenance import Provenance
from core.values import Frozen
from store.errors import RefusedError
from store.patients import Identity
from store.tables import now

_MAX_IDENTIFIER = 128
_MAX_NAME = 256
# A time zone that was left out, or a clock that is a day ahead, accounts for this much.
_MOST_AHEAD = timedelta(days=2)
# A clock that has lost its battery starts again from 2000, or from some later round year.
_LAST_RESET_YEAR = 2000
_OLDEST_CAPTURE = timedelta(days=3653)

Sex = Literal["female", "male", "other", "unknown"]
_DICOM_SEXES: dict[str, Sex] = {"F": "female", "M": "male", "O": "other"}


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it must be one line of printable characters")
    return text


def _from_iso(value: Any) -> datetime:
    """Left to itself, pydantic takes 20260105 for a count of seconds."""
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    except (TypeError, ValueError):
        raise ValueError("it must be an ISO 8601 date or time, such as 2026-01-05T09:30:00Z") from None
    if not 1900 <= moment.year < 2200:
        raise ValueError("its year must lie between 1900 and 2199")
    return moment


def _one_line(text: str) -> str:
    """Unlike `isprintable`, this lets through the joiners and wide spaces that some scripts need."""
    if any(unicodedata.category(each) in ("Cc", "Cs", "Zl", "Zp") for each in text):
        raise ValueError("it must be one line of text")
    return unicodedata.normalize("NFC", text)


def _iso_day(value: Any) -> date:
    try:
        return value if type(value) is date else date.fromisoformat(value)
    except (TypeError, ValueError):
        raise ValueError("it must be an ISO 8601 date, such as 2026-01-05") from None


def _is_birth_date(day: date) -> bool:
    return date(1880, 1, 1) <= day <= (now() + _MOST_AHEAD).date()


def _born(day: date) -> date:
    if not _is_birth_date(day):
        raise ValueError("it must lie between 1880 and today")
    return day


Identifier = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=_MAX_IDENTIFIER), AfterValidator(_printable)
]
Moment = Annotated[datetime, BeforeValidator(_from_iso)]
"""It may lack a zone, which `in_zone` gives it."""
Day = Annotated[date, BeforeValidator(_iso_day)]
_Line = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=_MAX_NAME), AfterValidator(_one_line)
]


class Details(Frozen):
    """Who the patient is, and why they came."""

    patient_name: _Line | None = Field(default=None, repr=False, description='Best as "Family, Given".')
    birth_date: Annotated[Day, AfterValidator(_born)] | None = Field(default=None, repr=False)
    sex: Sex | None = Field(default=None, repr=False)
    accession: _Line | None = Field(default=None, repr=False, description="The order's accession number.")
    referrer: _Line | None = Field(default=None, repr=False, description="The doctor who asked for the visit.")


DETAILS = tuple(Details.model_fields)
PERSONAL = ("reference", "patient_name", "birth_date", "sex", "accession")
"""The fields that must not pass from one patient to another."""


def merged(*statements: Details) -> Details:
    """Each detail from the first that gives it."""
    given = {name: [getattr(each, name) for each in statements] for name in DETAILS}
    return Details.model_construct(None, **{name: next(filter(None, each), None) for name, each in given.items()})


class Filing(Frozen):
    """The patient's identifier is kept apart, and is never part of a record's `input`."""

    patient: Identifier | None = Field(default=None, repr=False, description="The clinic's own identifier.")
    issuer: Identifier | None = Field(
        default=None, repr=False, description="Who issued the identifier, as in DICOM's IssuerOfPatientID."
    )
    taken_at: Moment | None = Field(
        default=None, description="An ISO 8601 date or time, by default in the site's time zone."
    )

    @model_validator(mode="after")
    def _issuer_needs_patient(self) -> Self:
        if self.issuer and not self.patient:
            raise ValueError("`issuer` needs a `patient`")
        return self

    @property
    def identity(self) -> Identity | None:
        return Identity(self.patient, self.issuer or "") if self.patient else None


def identity_in(file: Provenance) -> Identity | None:
    return Identity(_bounded(file.patient), _bounded(file.issuer)) if file.patient else None


def details_in(file: Provenance) -> Details:
    return Details(
        patient_name=file.name[:_MAX_NAME].strip() or None,
        birth_date=file.birth_date if file.birth_date and _is_birth_date(file.birth_date) else None,
        sex=_DICOM_SEXES.get(file.sex),
        accession=file.accession[:_MAX_NAME].strip() or None,
        referrer=file.referrer[:_MAX_NAME].strip() or None,
    )


def in_zone(moment: datetime, zone: tzinfo | None) -> datetime:
    """Give a time that has no zone this one, or with None the machine's."""
    return moment if moment.tzinfo else moment.replace(tzinfo=zone).astimezone(zone)


def stated_time(moment: datetime, zone: tzinfo | None) -> datetime:
    """A request's `taken_at`, with a zone. A time in the future is refused."""
    if in_zone(moment, zone) > now() + _MOST_AHEAD:
        raise RefusedError("future_time", "`taken_at` lies in the future.")
    return in_zone(moment, zone)


def is_credible(file_time: datetime, received_at: datetime, *, capture: bool) -> bool:
    """Whether the camera's clock can have been right. An archive's photographs may be old, but a capture is not."""
    too_old = file_time.year <= _LAST_RESET_YEAR or (capture and file_time < received_at - _OLDEST_CAPTURE)
    return not too_old and file_time <= received_at + _MOST_AHEAD


def one_patient(*stated: Identity | None, known: Identity | None = None) -> Identity | None:
    """The patient whom all the statements describe. That must be the `known` one, if there is one."""
    identities = [each for each in stated if each]
    patient = known or max(identities, key=lambda each: each.issuer, default=None)
    if patient and not all(each.describes(patient) for each in identities):
        raise RefusedError(
            "patient_mismatch",
            "The request, the DICOM headers and the exam do not all name one patient and issuer. Send each patient's"
            " photographs separately. If a header is wrong, send that file without `patient`, then correct its record.",
        )
    return patient


def _bounded(text: str) -> str:
    """DICOM allows 64 characters. A far longer text is shortened with its digest, so that two still differ."""
    if len(text) <= _MAX_IDENTIFIER:
        return text
    return text[: _MAX_IDENTIFIER // 2] + hashlib.sha256(text.encode()).hexdigest()
