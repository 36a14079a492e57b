"""The routes that find, show and erase patients. Identifiers travel in bodies, never in addresses."""

import sqlalchemy as sa
from fastapi import APIRouter, Response
from pydantic import ConfigDict, Field

from clinical.erasure import erase_patient
from clinical.filing import Identifier
from clinical.patients import require_patient, require_whole_patient
from clinical.reporting import SentReport
from clinical.scope import audience_of
from core.values import Frozen
from service.http.access import Authenticated
from service.http.envelope import Id, Paging, json_response
from service.views.exams import Exam
from service.views.patients import Patient
from store import patients
from store.database import lock_clinic
from store.kinds import JOB
from store.records import get_records
from store.tables import records
from store.worklist import ExamQuery, search_exams

router = APIRouter(prefix="/v1/patients", tags=["Patients"])

_MAX_VISITS = 100


class PatientWithVisits(Patient):
    visits: list[Exam] = Field(description=f"In the order taken: the latest {_MAX_VISITS}.")
    has_earlier: bool = Field(description="Search the exams by `patient_id` for the rest.")
    jobs: list[str] = Field(description=f"The ids of the latest {_MAX_VISITS} jobs that are in no exam.")


class Patients(Frozen):
    """An exact match first, and then in the order of their identifiers."""

    data: list[Patient]
    has_more: bool


class PatientSearch(Paging):
    model_config = ConfigDict(json_schema_extra={"examples": [{"patient": "P-1042"}]})

    patient: Identifier = Field(description="Any part of the identifier or the name, whatever its case and accents.")


class Erased(Frozen):
    reports_sent: list[SentReport] = Field(description="Copies that remain in other systems.")


@router.post("/search")
def search_patients(caller: Authenticated, search: PatientSearch) -> Patients:
    with caller.store.read() as connection:
        after = require_patient(connection, caller.key, search.starting_after) if search.starting_after else None
        found = patients.search_patients(
            connection, caller.clinic, caller.site, search.patient, limit=search.limit + 1, after=after
        )
        shown = Patient.all_of(connection, found[: search.limit], caller.key)
    for patient in shown:
        caller.note_patient(patient.id)
    return Patients(data=shown, has_more=len(found) > len(shown))


@router.get("/{id}")
def get_patient(caller: Authenticated, patient_id: Id) -> PatientWithVisits:
    key = caller.key
    with caller.store.read() as connection:
        patient = require_patient(connection, key, patient_id)
        exam_ids = search_exams(connection, audience_of(key), ExamQuery(patient_id=patient.id), limit=_MAX_VISITS + 1)
        exams = get_records(connection, exam_ids[:_MAX_VISITS][::-1])
        visits, jobs = Exam.present_all(connection, exams, key), _jobs_in_no_exam(connection, patient, key.site)
        has_earlier = len(exam_ids) > _MAX_VISITS
        (shown,) = PatientWithVisits.all_of(
            connection, [patient], key, visits=visits, has_earlier=has_earlier, jobs=jobs
        )
    caller.note_patient(patient.id)
    for exam in exams:
        caller.note(exam)
    return shown


@router.delete(
    "/{id}", status_code=204, responses={200: {"model": Erased, "description": "Erased, but reports had been sent."}}
)
def delete_patient(caller: Authenticated, patient_id: Id) -> Response:
    """Erase for good every photograph, rerun, exam, review, comparison and delivery, and the identifier."""
    with caller.transaction() as transaction:
        lock_clinic(transaction.connection, caller.clinic)
        patient = require_whole_patient(transaction.connection, caller.key, patient_id)
        sent = erase_patient(transaction, patient)
    caller.store.database.drop_old_pages()
    return json_response(Erased(reports_sent=sent).model_dump_json()) if sent else Response(status_code=204)


def _jobs_in_no_exam(connection: sa.Connection, patient: patients.Patient, site: str | None) -> list[str]:
    theirs = sa.select(records.c.id).filter_by(patient_id=patient.id, clinic=patient.clinic, kind=JOB)
    loose = theirs.where(sa.func.coalesce(records.c.parent_id, records.c.superseded_by).is_(None))
    loose = loose.where(records.c.site + "" == site) if site else loose
    return list(connection.scalars(loose.order_by(records.c.taken_at.desc()).limit(_MAX_VISITS)))[::-1]
