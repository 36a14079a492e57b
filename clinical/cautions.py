"""Signs that a visit is filed under the wrong patient or date. Clients see them as `warnings`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import Field

from clinical.filing import Details
from clinical.history import EyeHistory
from clinical.runs import Run
from core.values import Eye, Frozen
from store.patients import get_patient, namesakes, sites_of, words_of
from store.records import Record
from store.tables import worklist

Code = Literal[
    "different_eye",
    "disputed_patient",
    "different_name",
    "different_birth_date",
    "similar_patient",
    "doubtful_date",
    "one_eye_two_patients",
]
_DETAILS: dict[Code, str] = {
    "different_eye": "The {eye} eye is not the one photographed at the last accepted visit. Check the patient of both.",
    "disputed_patient": "Since the patient was corrected, a DICOM header has named another."
    " Correct or confirm the patient.",
    "different_name": "Two different names are filed under this identifier. Check the patient of each photograph.",
    "different_birth_date": "Two different birth dates are filed under this identifier."
    " Check the patient of each photograph.",
    "similar_patient": "Another patient's identifier differs from this one only in case or accents."
    " If they are one person, correct one of them.",
    "doubtful_date": "The camera's clock seems wrong, so the time received is used. Set the clock, and check the date.",
    "one_eye_two_patients": "One eye is filed under two patients.",
}


class Caution(Frozen):
    """A sign that a photograph is filed under the wrong patient or date."""

    code: Code
    eye: Eye | None = None
    detail: str

    @classmethod
    def of(cls, code: Code, eye: Eye | None = None) -> "Caution":
        return cls(code=code, eye=eye, detail=_DETAILS[code].format(eye=eye))


class StoredCaution(Frozen):
    """A caution as it is stored in a visit's state, without its sentence."""

    code: Code
    eye: Eye | None = None
    from_elsewhere: bool = Field(default=False, description="It rests on another site's records.")


def cautions_about(
    connection: sa.Connection, exam: Record, given: Details, runs: Sequence[Run], history: Mapping[Eye, EyeHistory]
) -> Iterator[StoredCaution]:
    """Only the visit and earlier ones are looked at, so that a new visit never outdates an old one's review."""
    for eye, each in sorted(history.items()):
        if each.is_different_eye:
            yield StoredCaution(code="different_eye", eye=eye, from_elsewhere=each.previous_site != exam.site)
    if any(run.state.disputed for run in runs):
        yield StoredCaution(code="disputed_patient")
    if any(run.state.doubtful_date for run in runs):
        yield StoredCaution(code="doubtful_date")
    statements = statements_in(given, runs)
    fields: dict[Code, str] = {"different_name": "patient_name", "different_birth_date": "birth_date"}
    for code, name in fields.items():
        values = [value for each in statements if (value := getattr(each, name))]
        if disagree(values):
            yield StoredCaution(code=code)
        elif values and (last := _last_stated(connection, exam, name)) and disagree([last[0], *values]):
            yield StoredCaution(code=code, from_elsewhere=last.site != exam.site)
    if patient := get_patient(connection, exam.patient_id):
        filed_at = max(exam.created_at, patient.created_at)
        if earlier := [each for each in namesakes(connection, patient) if each.created_at < filed_at]:
            is_here = any(exam.site in sites_of(connection, each.id) for each in earlier)
            yield StoredCaution(code="similar_patient", from_elsewhere=not is_here)


def statements_in(given: Details, runs: Sequence[Run]) -> list[Details]:
    """All that a visit's requests and headers say of the patient, the most trusted first."""
    return [given, *(run.given for run in runs), *(run.state.believed_details for run in runs)]


def disagree(values: Sequence[object]) -> bool:
    """Whether names or birth dates conflict. Case, accents, the order of a name's parts and a missing part are ignored.

    >>> disagree(["Núñez, Ana María", "ana nunez"]), disagree(["Núñez, Ana", "Núñez, Eva"])
    (False, True)
    """
    words = {frozenset(words_of(str(value))) for value in values}
    return any(not (first <= second or second <= first) for first, second in combinations(words, 2))


def _last_stated(connection: sa.Connection, exam: Record, column: str) -> sa.Row[Any, Any] | None:
    """What the nearest earlier visit that gives this detail says, and its site."""
    if exam.patient_id is None:
        return None
    order = worklist.c["taken_at", "created_at"]
    stated = sa.select(worklist.c[column], worklist.c.site).filter_by(patient_id=exam.patient_id)
    earlier = sa.tuple_(*order) < (exam.taken_at, exam.created_at), worklist.c.exam_id != exam.id
    stated = stated.where(worklist.c[column].is_not(None), *earlier)
    return connection.execute(stated.order_by(*(each.desc() for each in order)).limit(1)).first()
