"""Whose photographs they are and when they were taken: what a caller says, and how that meets what a file says."""

import hashlib
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from core.imaging.provenance import Provenance
from core.values import Frozen
from store.errors import RefusedError
from store.patients import Identity

_MAX_IDENTIFIER = 128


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
    return moment if moment.tzinfo else moment.astimezone()


Identifier = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=_MAX_IDENTIFIER), AfterValidator(_printable)
]
Moment = Annotated[datetime, BeforeValidator(_from_iso)]


class Filing(Frozen):
    """The patient's identifier is kept apart, and is never part of a record's `input`."""

    patient: Identifier | None = Field(default=None, repr=False, description="The clinic's own identifier.")
    issuer: Identifier | None = Field(
        default=None, repr=False, description="Who issued the identifier, as in DICOM's IssuerOfPatientID."
    )
    taken_at: Moment | None = Field(
        default=None, description="An ISO 8601 date or time, by default in the service's time zone."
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
    """DICOM allows 64 characters. A far longer text gives way to its digest, so that two still differ."""
    if len(text) <= _MAX_IDENTIFIER:
        return text
    return text[: _MAX_IDENTIFIER // 2] + hashlib.sha256(text.encode()).hexdigest()
