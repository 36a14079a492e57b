"""The route that searches exams, and so gives graders their queue."""

from contextlib import suppress
from datetime import date, datetime, time
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, get_args

import sqlalchemy as sa
from fastapi import APIRouter, Response
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from clinical import cautions
from clinical.fields import Reference, Site
from clinical.filing import Day, Identifier, Moment, in_zone
from clinical.scope import audience_of
from clinical.standing import Stage
from clinical.visits import grades_unaided
from core.pipeline.triage import Level
from core.values import Frozen
from service.http.access import Authenticated, Caller
from service.http.downloads import streamed
from service.http.envelope import Paging, json_response
from service.http.spreadsheets import CSV_MEDIA_TYPE, CSV_RESPONSE, wants_csv
from service.views.exams import Exam
from service.views.patients import Patient
from service.views.spreadsheet import MAX_ROWS, exams_as_csv
from store import worklist
from store.errors import RefusedError
from store.follow_ups import FollowUpFilter
from store.keys import Key
from store.kinds import EXAM
from store.patients import get_patients
from store.records import get_records
from store.reviews import Outcome
from store.sites import settings_in_force

router = APIRouter(prefix="/v1/exams", tags=["Exams"])

T = TypeVar("T")
_OneOrMore: TypeAlias = T | Annotated[list[T], Field(min_length=1, max_length=10)] | None
_Level = Literal[Level, "none"]
_LISTS = ("stage", "level", "triage", "outcome", "follow_up")


def _end_of_day(value: Any) -> Any:
    with suppress(TypeError, ValueError):
        return datetime.combine(date.fromisoformat(value), time.max)
    return value


class ExamFilters(BaseModel):
    """An exam must match all that is sent, and any one value of a list."""

    model_config = ConfigDict(extra="forbid")

    patient: Identifier | None = Field(
        default=None, description="Any part of the identifier or the name, whatever its case and accents."
    )
    patient_id: str | None = Field(default=None, max_length=64)
    reference: Reference | None = None
    site: Site | None = None
    stage: _OneOrMore[Stage] = None
    level: _OneOrMore[_Level] = Field(default=None, description="That of its `standing`. `none` is null.")
    triage: _OneOrMore[_Level] = Field(default=None, description="The software's own level. `none` is null.")
    finding: str | None = Field(default=None, max_length=64, description="The code of a triage reason or a warning.")
    reviewed: bool | None = Field(default=None, description="Whether its stage is `signed`.")
    outcome: _OneOrMore[Outcome] = Field(default=None, description="Only a signed exam has one.")
    reviewer: Identifier | None = Field(default=None, description="The name or `person_id` of its final signer.")
    follow_up: _OneOrMore[FollowUpFilter] = Field(
        default=None, description="States, `pending` or `overdue`. A kind, `recall` or `referral`, narrows them."
    )
    due_before: Day | None = None
    taken_from: Moment | None = None
    taken_to: Annotated[Moment, BeforeValidator(_end_of_day)] | None = Field(
        default=None, description="A date takes in the whole of that day."
    )

    def query(self, connection: sa.Connection, key: Key) -> worklist.ExamQuery:
        asks_for_triage = self.level or self.triage or self.finding not in (None, *get_args(cautions.Code))
        if asks_for_triage and not self.reviewed and grades_unaided(connection, key):
            raise RefusedError("triage_hidden", "The clinic hides the triage, so only signed exams can be found by it.")
        filters = self.model_dump(include=set(ExamFilters.model_fields))
        filters |= {name: [filters[name]] for name in _LISTS if isinstance(filters[name], str)}
        if times := {name: moment for name in ("taken_from", "taken_to") if (moment := filters[name])}:
            zone = settings_in_force(connection, key.clinic, key.site or self.site).zone
            filters |= {name: in_zone(moment, zone) for name, moment in times.items()}
        return worklist.ExamQuery(**filters)


class ExamSearch(ExamFilters, Paging):
    """An exam must match all that is sent, and any one value of a list."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"reviewed": False, "order": "worst"}]})

    order: worklist.Order = Field(
        default="newest",
        description="`newest` goes by `taken_at`, and `worst` by level, then score, then oldest first. `signed` lists"
        " signed exams, the latest first, and `due` those with a follow-up, the soonest first.",
    )
    with_patients: bool = Field(default=False, description="Add the identifiers of the page's patients.")


class FoundExams(Frozen):
    data: list[Exam]
    has_more: bool
    patients: dict[str, Patient] = Field(description="By `patient_id`. Empty unless `with_patients` was sent.")


@router.post("/search", response_model=FoundExams, responses=CSV_RESPONSE)
def search_exams(caller: Authenticated, search: ExamSearch) -> Response:
    """With `{"reviewed": false, "order": "worst"}`, this is the graders' queue.

    With `Accept: text/csv` it is a spreadsheet, which has every match unless `limit` is sent.
    """
    if not wants_csv(caller.request):
        return json_response(page_of(caller, search).model_dump_json())
    with caller.store.read() as connection:
        ids = _ids_of(connection, caller, search, search.limit if "limit" in search.model_fields_set else MAX_ROWS + 1)
    if len(ids) > MAX_ROWS:
        raise RefusedError(
            "too_many_rows", f"A spreadsheet holds {MAX_ROWS:,} exams. Narrow the search.", limit=MAX_ROWS
        )
    return streamed(caller, exams_as_csv(caller, ids), CSV_MEDIA_TYPE, "exams.csv")


def page_of(caller: Caller, search: ExamSearch) -> FoundExams:
    with caller.store.read() as connection:
        ids = _ids_of(connection, caller, search, search.limit + 1)
        exams = get_records(connection, ids[: search.limit])
        named = get_patients(connection, [e.patient_id for e in exams if e.patient_id]) if search.with_patients else {}
        page = FoundExams(
            data=Exam.present_all(connection, exams, caller.key),
            has_more=len(ids) > search.limit,
            patients={each.id: each for each in Patient.all_of(connection, list(named.values()), caller.key)},
        )
    for exam in exams:
        caller.note(exam)
    return page


def _ids_of(connection: sa.Connection, caller: Caller, search: ExamSearch, limit: int) -> list[str]:
    after_id = search.starting_after and caller.require_unnoted(connection, EXAM, search.starting_after).id
    query, audience = search.query(connection, caller.key), audience_of(caller.key)
    return worklist.search_exams(connection, audience, query, search.order, limit=limit, after_id=after_id)
