"""Patients. This is the one place that knows who an opaque `patient_id` is."""

import hashlib
import json
import secrets
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

import sqlalchemy as sa

from store.tables import now, patients, records, worklist

# Folding can lengthen a text many times over, and an index takes only so much.
_MAX_FOLDED = 128
# Unicode does not take these for a letter and an accent, but whoever types a name does.
_PLAIN_LETTERS = str.maketrans("\u00f8\u0142\u0111\u0127\u0131", "oldhi")
_PATIENTS = sa.select(*patients.c["id", "clinic", "identifier", "issuer", "created_at"])


@dataclass(frozen=True, repr=False)
class Identity:
    """Two are one patient only if they are equal. An empty issuer is none."""

    identifier: str
    issuer: str = ""

    def __post_init__(self) -> None:
        # An accented letter can be one code point or two, which print alike.
        for name in ("identifier", "issuer"):
            object.__setattr__(self, name, unicodedata.normalize("NFC", getattr(self, name)))

    def issued_by(self, usual_issuer: str | None) -> "Identity":
        return Identity(self.identifier, self.issuer or usual_issuer or "")

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([self.identifier, self.issuer]).encode()).hexdigest()

    def describes(self, other: "Identity") -> bool:
        """Whether it equals the other, or does but for a missing issuer."""
        return self.identifier == other.identifier and self.issuer in ("", other.issuer)


@dataclass(frozen=True)
class Patient:
    id: str
    clinic: str
    identifier: str = field(repr=False)
    issuer: str = field(repr=False)
    created_at: datetime

    @property
    def identity(self) -> Identity:
        return Identity(self.identifier, self.issuer)


def enrol(connection: sa.Connection, clinic: str, identity: Identity) -> str:
    """The patient's id, new or not. Hold the clinic's lock."""
    named = {"clinic": clinic, "identifier": identity.identifier, "issuer": identity.issuer}
    if known := connection.scalar(sa.select(patients.c.id).filter_by(**named)):
        return str(known)
    patient_id = f"patient_{secrets.token_hex(12)}"
    row = {**named, "id": patient_id, "folded": fold(identity.identifier), "created_at": now()}
    connection.execute(patients.insert(), row)
    return patient_id


def forget_unless_used(connection: sa.Connection, patient_id: str | None) -> None:
    """An identifier is kept only as long as something is filed under it."""
    if patient_id:
        used = sa.exists().where(records.c.patient_id == patient_id)
        connection.execute(patients.delete().where(patients.c.id == patient_id, ~used))


def get_patient(connection: sa.Connection, patient_id: str | None) -> Patient | None:
    return get_patients(connection, [patient_id]).get(patient_id) if patient_id else None


def get_patients(connection: sa.Connection, patient_ids: Collection[str]) -> dict[str, Patient]:
    return {row.id: Patient(*row) for row in connection.execute(_PATIENTS.where(patients.c.id.in_(patient_ids)))}


def patients_named(connection: sa.Connection, identifier: str, clinic: str | None) -> list[Patient]:
    """Those with exactly this identifier, of any issuer."""
    query = _PATIENTS.where(patients.c.identifier == Identity(identifier.strip()).identifier)
    return [Patient(*row) for row in connection.execute(query.filter_by(clinic=clinic) if clinic else query)]


def namesakes(connection: sa.Connection, patient: Patient) -> list[Patient]:
    """The issuer's other patients whose identifiers differ from this one's only in case or accents."""
    alike = _PATIENTS.filter_by(clinic=patient.clinic, folded=fold(patient.identifier), issuer=patient.issuer)
    return [Patient(*row) for row in connection.execute(alike.where(patients.c.id != patient.id))]


def sites_of(connection: sa.Connection, patient_id: str) -> set[str | None]:
    return set(connection.scalars(sa.select(records.c.site).filter_by(patient_id=patient_id).distinct()))


def matching_patient_ids(clinic: str, site: str | None, part: str) -> sa.Select[str]:
    """The ids of the patients with this part in their identifier, or in a name on a visit that the site may see."""
    visits = sa.select(worklist.c.patient_id).where(worklist.c.clinic == clinic, has_part(worklist.c.names, part))
    named = patients.c.id.in_(visits.where(worklist.c.site == site) if site else visits)
    found = sa.select(patients.c.id).where(patients.c.clinic == clinic, has_part(patients.c.folded, part) | named)
    filed = records.alias()
    is_known_here = sa.exists().where(filed.c.patient_id == patients.c.id, filed.c.site + "" == site)
    return found.where(is_known_here) if site else found


def search_patients(
    connection: sa.Connection, clinic: str, site: str | None, part: str, *, limit: int, after: Patient | None = None
) -> list[Patient]:
    """An exact match first, and the rest in the order of their identifiers."""
    place = patients.c.folded != fold(part), patients.c.folded, patients.c.id
    query = matching_patient_ids(clinic, site, part).with_only_columns(*_PATIENTS.selected_columns).order_by(*place)
    if after:
        query = query.where(
            sa.tuple_(*place) > (fold(after.identifier) != fold(part), fold(after.identifier), after.id)
        )
    return [Patient(*row) for row in connection.execute(query.limit(limit))]


def names_of(connection: sa.Connection, patient_ids: Collection[str], site: str | None) -> dict[str, str]:
    """Each patient's name, from their latest visit that has one and that the site may see."""
    named = sa.select(*worklist.c["patient_id", "patient_name"]).where(
        worklist.c.patient_id.in_(patient_ids), worklist.c.patient_name.is_not(None)
    )
    return dict(connection.execute((named.filter_by(site=site) if site else named).order_by(worklist.c.taken_at)).all())


def first_filed(connection: sa.Connection, patient_ids: Collection[str], site: str) -> dict[str, datetime]:
    """For each patient, when the site created its oldest record of them."""
    theirs = sa.select(records.c.patient_id, sa.func.min(records.c.created_at)).group_by(records.c.patient_id)
    return dict(
        connection.execute(theirs.where(records.c.patient_id.in_(patient_ids), records.c.site + "" == site)).all()
    )


def fold(text: str) -> str:
    """The form that searches compare.

    >>> fold("JOSÉ Müller-Łęcka")
    'jose muller-lecka'
    """
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_LETTERS)
    return "".join(each for each in letters if not unicodedata.combining(each))[:_MAX_FOLDED]


def words_of(text: str) -> list[str]:
    """The folded words of a name, which spaces, commas or DICOM's carets may separate."""
    return fold(text).replace(",", " ").replace("^", " ").split()


def has_part(folded: sa.ColumnElement[str], part: str) -> sa.ColumnElement[bool]:
    """Whether the column has each word of `part`. `%` and `_` are plain characters."""
    return sa.and_(*(folded.contains(word, autoescape=True) for word in words_of(part) or [part]))
