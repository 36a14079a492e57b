"""The route that searches exams, and so gives graders their queue."""

from contextlib import suppress
from datetime import date, datetime, time
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import BeforeValidator, ConfigDict, Field

from clinical.fields import Reference
from clinical.filing import Identifier, Moment
from core.pipeline.triage import Level
from core.values import Frozen
from service.http.access import Authenticated
from service.http.envelope import Paging, json_response
from service.routes.patients import Patient
from service.views.exams import Exam
from store import worklist
from store.kinds import EXAM
from store.patients import get_patients
from store.records import get_records, require_record

router = APIRouter(prefix="/v1/exams", tags=["Exams"])

_Triage = Level | Literal["none"]


def _end_of_day(value: Any) -> Any:
    with suppress(TypeError, ValueError):
        return datetime.combine(date.fromisoformat(value), time.max)
    return value


class ExamSearch(Paging):
    """An exam must match all that is sent."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"reviewed": False, "order": "worst"}]})

    patient: Identifier | None = Field(default=None, description="How the identifier begins, in any case.")
    patient_id: str | None = Field(default=None, max_length=64)
    reference: Reference | None = None
    triage: _Triage | Annotated[list[_Triage], Field(min_length=1, max_length=5)] | None = Field(
        default=None, description="A level or several. `none` is a null triage."
    )
    finding: str | None = Field(
        default=None, max_length=64, description="A triage reason's code, `different_eye` or `disputed_patient`."
    )
    reviewed: bool | None = Field(default=None, description="Whether it has a review that is not outdated.")
    taken_from: Moment | None = None
    taken_to: Annotated[Moment, BeforeValidator(_end_of_day)] | None = Field(
        default=None, description="A date takes in the whole of that day."
    )
    order: Literal["newest", "worst"] = Field(
        default="newest", description="`newest` goes by `taken_at`. `worst` goes by triage, and then oldest first."
    )
    with_patients: bool = Field(default=False, description="Add the identifiers of the page's patients.")

    @property
    def query(self) -> worklist.ExamQuery:
        filters = self.model_dump(exclude={*Paging.model_fields, "with_patients", "triage"})
        return worklist.ExamQuery(**filters, triage=[self.triage] if isinstance(self.triage, str) else self.triage)


class FoundExams(Frozen):
    data: list[Exam]
    has_more: bool
    patients: dict[str, Patient] = Field(description="By `patient_id`. Empty unless `with_patients` was sent.")


@router.post("/search", response_model=FoundExams)
def search_exams(caller: Authenticated, search: ExamSearch) -> Response:
    """With `{"reviewed": false, "order": "worst"}`, this is the graders' queue."""
    with caller.store.read() as connection:
        after_id = search.starting_after and require_record(connection, caller.clinic, EXAM, search.starting_after).id
        ids = worklist.search_exams(connection, caller.clinic, search.query, limit=search.limit + 1, after_id=after_id)
        exams = get_records(connection, ids[: search.limit])
        named = get_patients(connection, [e.patient_id for e in exams if e.patient_id]) if search.with_patients else {}
        page = FoundExams(
            data=Exam.present_all(connection, exams),
            has_more=len(ids) > search.limit,
            patients={patient_id: Patient.of(patient) for patient_id, patient in named.items()},
        )
    for exam in exams:
        caller.note(exam)
    return json_response(page.model_dump_json())
