"""The routes that gather a visit's photographs into an exam."""

from dataclasses import replace
from typing import Annotated

import sqlalchemy as sa
from fastapi import Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from clinical import corrections
from clinical.adding import add_photographs, draft_jobs, file_visit, join_visit
from clinical.corrections import ExamCorrection
from clinical.erasure import erase_visit
from clinical.fields import ExamFields, JobFields, JobOptions
from clinical.progress import cancel_visit
from clinical.scope import site_for
from clinical.visits import ExamInput, has_triage, state_of
from service.http.access import Authenticated
from service.http.envelope import Id, Milestone, Paging, Resource, Until
from service.http.forms import FileField, Form, Received
from service.http.idempotency import IdempotencyKey, replay, uniqueness
from service.http.waiting import Prefer
from service.views.exams import Exam
from store.errors import RefusedError
from store.kinds import EXAM, JOB
from store.records import Record, Status
from store.tables import records


class ExamListFilters(Paging):
    status: Status | None = None
    site: str | None = Field(default=None, max_length=100)
    study_instance_uid: str | None = Field(
        default=None, max_length=128, description="One that holds any of this study."
    )


def _has_reached(exam: Record, milestone: Milestone) -> bool:
    return exam.result_json is not None if milestone == "quality" else has_triage(exam) or state_of(exam).settled


exams = Resource(EXAM, "/v1/exams", Exam, _has_reached)
router = exams.router
_IMAGES = FileField("The photographs, in any order. Repeat the field for each.", many=True)
_NEW_EXAM = Form(ExamFields, images=_IMAGES)
_MORE_IMAGES = Form(JobFields, images=_IMAGES)
_CORRECTION = Form(ExamCorrection)
# `add_photographs` adds the reference and the details, which a refiling may clear while the upload is under way.
_INHERITED = {*JobOptions.model_fields, "taken_at"} - {"eye", "field", "reference"}


@router.post("", **exams.creating, openapi_extra=_NEW_EXAM.openapi)
async def create_exam(
    caller: Authenticated, until: Until = None, prefer: Prefer = None, idempotency_key: IdempotencyKey = None
) -> Response:
    """Analyse a visit's photographs, sort them by eye and field, and say what is missing or needs a retake."""
    store, clinic = caller.store, caller.clinic

    def accept(form: Received[ExamFields]) -> tuple[Record, bool]:
        unique = uniqueness(idempotency_key, form.fields, *form.paths)
        if form.fields.join and (repeat := replay(caller, JOB, unique)):
            with store.read() as connection:
                return caller.require(connection, EXAM, str(repeat[0].parent_id)), False
        if repeat := replay(caller, EXAM, unique):
            return repeat
        sent = form.fields.model_dump() | {"site": site_for(caller.key, form.fields.site)}
        given = ExamInput(**{name: value for name, value in sent.items() if name in ExamInput.model_fields})
        drafts = draft_jobs(
            store, clinic, form.paths, JobFields(**{name: sent[name] for name in JobFields.model_fields})
        )
        if form.fields.join:
            drafts[0] = replace(drafts[0], **unique)
        with caller.transaction(*drafts) as transaction:
            if form.fields.join:
                return join_visit(transaction, given, drafts)
            return file_visit(transaction, given, drafts, **unique)

    async with _NEW_EXAM.receive(caller) as form:
        made = await run_in_threadpool(accept, form)
    return await exams.created(caller, made, prefer, until)


@router.get("", response_model=exams.page)
def list_exams(caller: Authenticated, filters: Annotated[ExamListFilters, Query()]) -> Response:
    conditions = [_holds_study(filters.study_instance_uid)] if filters.study_instance_uid else []
    return exams.list_page(caller, filters, *conditions, status=filters.status, site=filters.site)


@router.get("/{id}", response_model=Exam)
async def get_exam(caller: Authenticated, exam_id: Id, until: Until = None, prefer: Prefer = None) -> Response:
    return await exams.show(caller, exam_id, prefer, until)


@router.post("/{id}/images", **exams.creating, openapi_extra=_MORE_IMAGES.openapi)
async def add_exam_images(
    caller: Authenticated,
    exam_id: Id,
    until: Until = None,
    prefer: Prefer = None,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Add retakes or missing fields. The exam opens again, and the best shot of each field counts.

    Job fields that are not sent keep the exam's values, except `eye` and `field`.
    """
    exam, store = await caller.fetch(EXAM, exam_id), caller.store

    def accept(form: Received[JobFields]) -> tuple[Record, bool]:
        unique = uniqueness(idempotency_key, form.fields, exam.id, *form.paths)
        if replay(caller, JOB, unique):
            return exam, False
        inherited = ExamInput.model_validate(exam.input).model_dump(include=_INHERITED)
        fields = JobFields(**inherited | form.fields.model_dump(exclude_unset=True))
        if fields.site not in (None, exam.site):
            raise RefusedError("unknown_site", "A photograph that is added to an exam is of that exam's site.")
        drafts = draft_jobs(store, exam.clinic, form.paths, fields.model_copy(update={"site": exam.site}))
        drafts[0] = replace(drafts[0], **unique)
        with caller.transaction(*drafts) as transaction:
            return exam, add_photographs(transaction, exam, drafts, caller.key)

    async with _MORE_IMAGES.receive(caller) as form:
        made = await run_in_threadpool(accept, form)
    return await exams.created(caller, made, prefer, until)


@router.patch("/{id}", response_model=Exam, openapi_extra=_CORRECTION.openapi)
async def correct_exam(caller: Authenticated, exam_id: Id, prefer: Prefer = None) -> Response:
    """Another patient, protocol or absent eye outdates the exam's review. Any other correction amends its report.

    If the exam merges with its patient's other visit of that day, the reply is that visit.
    """
    exam = await caller.fetch(EXAM, exam_id)

    def correct(correction: ExamCorrection) -> str:
        with caller.transaction() as transaction:
            return corrections.correct_exam(transaction, exam, correction).id

    async with _CORRECTION.receive(caller) as form:
        staying_id = await run_in_threadpool(correct, form.fields)
    return await exams.show(caller, staying_id, prefer)


exams.add_cancel(cancel_visit)
exams.add_delete(erase_visit)


def _holds_study(uid: str) -> sa.ColumnElement[bool]:
    part = records.alias()
    return records.c.id.in_(
        sa.select(sa.func.coalesce(part.c.parent_id, part.c.id)).where(part.c.study_instance_uid == uid)
    )
