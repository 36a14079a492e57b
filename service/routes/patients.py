"""The routes that find, show and erase patients. Identifiers travel in bodies, never in addresses."""

from datetime import datetime
from typing import Self

import sqlalchemy as sa
from fastapi import APIRouter
from pydantic import ConfigDict, Field

from clinical.erasure import erase_patient
from clinical.filing import Identifier
from core.values import Frozen
from service.http.access import Authenticated
from service.http.envelope import Id, Paging
from service.views.exams import Exam
from store import patients
from store.kinds import JOB
from store.records import get_records
from store.tables import records
from store.worklist import ExamQuery, search_exams

router = APIRouter(prefix="/v1/patients", tags=["Patients"])

_MAX_VISITS = 100


class Patient(Frozen):
    id: str = Field(description="Opaque. Records show it as their `patient_id`.")
    patient: str = Field(description="The clinic's own identifier.")
    issuer: str | None
    created_at: datetime

    @classmethod
    def of(cls, patient: patients.Patient, **more: object) -> Self:
        named = {"patient": patient.identifier, "issuer": patient.issuer or None}
        return cls.model_validate({"id": patient.id, "created_at": patient.created_at} | named | more)


class PatientWithVisits(Patient):
    visits: list[Exam] = Field(description=f"In the order taken: the latest {_MAX_VISITS}.")
    has_earlier: bool = Field(description="Search the exams by `patient_id` for the rest.")
    jobs: list[str] = Field(description=f"The ids of the latest {_MAX_VISITS} jobs that are in no exam.")


class Patients(Frozen):
    """In the order of their identifiers."""

    data: list[Patient]
    has_more: bool


class PatientSearch(Paging):
    model_config = ConfigDict(json_schema_extra={"examples": [{"patient": "P-1042"}]})

    patient: Identifier = Field(description="How the identifier begins, in any case.")


@router.post("/search")
def search_patients(caller: Authenticated, search: PatientSearch) -> Patients:
    with caller.store.read() as connection:
        after = None
        if search.starting_after:
            after = patients.require_patient(connection, caller.clinic, search.starting_after)
        found = patients.search_patients(connection, caller.clinic, search.patient, limit=search.limit + 1, after=after)
    shown = found[: search.limit]
    for patient in shown:
        caller.note_patient(patient.id)
    return Patients(data=[Patient.of(each) for each in shown], has_more=len(found) > len(shown))


@router.get("/{id}")
def get_patient(caller: Authenticated, patient_id: Id) -> PatientWithVisits:
    with caller.store.read() as connection:
        patient = patients.require_patient(connection, caller.clinic, patient_id)
        exam_ids = search_exams(connection, caller.clinic, ExamQuery(patient_id=patient.id), limit=_MAX_VISITS + 1)
        exams = get_records(connection, exam_ids[:_MAX_VISITS][::-1])
        visits, jobs = Exam.present_all(connection, exams), _jobs_in_no_exam(connection, patient)
    caller.note_patient(patient.id)
    for exam in exams:
        caller.note(exam)
    return PatientWithVisits.of(patient, visits=visits, has_earlier=len(exam_ids) > _MAX_VISITS, jobs=jobs)


@router.delete("/{id}", status_code=204)
def delete_patient(caller: Authenticated, patient_id: Id) -> None:
    """Erase for good every photograph, rerun, exam, review, comparison and delivery, and the identifier."""
    with caller.transaction() as transaction:
        erase_patient(transaction, patients.require_patient(transaction.connection, caller.clinic, patient_id))
    caller.store.database.drop_old_pages()


def _jobs_in_no_exam(connection: sa.Connection, patient: patients.Patient) -> list[str]:
    theirs = sa.select(records.c.id).filter_by(patient_id=patient.id, clinic=patient.clinic, kind=JOB)
    loose = theirs.where(sa.func.coalesce(records.c.parent_id, records.c.superseded_by).is_(None))
    return list(connection.scalars(loose.order_by(records.c.taken_at.desc()).limit(_MAX_VISITS)))[::-1]
