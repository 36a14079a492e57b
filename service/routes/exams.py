"""The routes that gather a visit's photographs into an exam."""

from dataclasses import replace
from typing import Annotated

from fastapi import Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from clinical import corrections
from clinical.corrections import ExamCorrection
from clinical.exams import ExamInput, add_jobs, draft_exam, draft_jobs
from clinical.fields import ExamFields, JobFields
from clinical.filing import Filing
from service.http.access import Authenticated
from service.http.envelope import Id, Paging, Resource, Until
from service.http.forms import FileField, Form, Received
from service.http.idempotency import IdempotencyKey, replay, uniqueness
from service.http.waiting import Prefer
from service.views.exams import Exam
from store.kinds import EXAM, JOB
from store.records import Record, Status


class ExamFilters(Paging):
    status: Status | None = None
    study_instance_uid: str | None = Field(default=None, max_length=128)


exams = Resource(EXAM, "/v1/exams", Exam, has_verdict=lambda exam: exam.result_json is not None)
router = exams.router
_IMAGES = FileField("The photographs, in any order. Repeat the field for each.", many=True)
_NEW_EXAM = Form(ExamFields, images=_IMAGES)
_MORE_IMAGES = Form(JobFields, images=_IMAGES)
_CORRECTION = Form(ExamCorrection)
_PER_SHOT = {"eye", "field"}


@router.post("", **exams.creating, openapi_extra=_NEW_EXAM.openapi)
async def create_exam(
    caller: Authenticated, until: Until = None, prefer: Prefer = None, idempotency_key: IdempotencyKey = None
) -> Response:
    """Analyse a visit's photographs, sort them by eye and field, and say what is missing or needs a retake."""
    store, clinic = caller.store, caller.clinic

    def accept(form: Received[ExamFields]) -> tuple[Record, bool]:
        unique = uniqueness(idempotency_key, form.fields, *form.paths)
        if repeat := replay(caller, EXAM, unique):
            return repeat
        given = ExamInput(**form.fields.model_dump(exclude=Filing.model_fields.keys() - {"taken_at"}))
        draft = replace(draft_exam(store, clinic, given), **unique)
        drafts = draft_jobs(store, clinic, form.paths, JobFields(**form.fields.model_dump(exclude={"protocol"})))
        with caller.transaction(*drafts) as transaction:
            exam, is_new = transaction.create(draft)
            return exam, is_new and add_jobs(transaction, exam, drafts)

    async with _NEW_EXAM.receive(caller) as form:
        made = await run_in_threadpool(accept, form)
    return await exams.created(caller, made, prefer, until)


@router.get("", response_model=exams.page)
def list_exams(caller: Authenticated, filters: Annotated[ExamFilters, Query()]) -> Response:
    return exams.list_page(caller, filters, **filters.model_dump(exclude=set(Paging.model_fields)))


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
        inherited = ExamInput.model_validate(exam.input).model_dump(include=JobFields.model_fields.keys() - _PER_SHOT)
        fields = JobFields(**inherited | form.fields.model_dump(exclude_unset=True))
        unique = uniqueness(idempotency_key, fields, exam.id, *form.paths)
        if replay(caller, JOB, unique):
            return exam, False
        drafts = draft_jobs(store, exam.clinic, form.paths, fields)
        drafts[0] = replace(drafts[0], **unique)
        with caller.transaction(*drafts) as transaction:
            return exam, add_jobs(transaction, exam, drafts)

    async with _MORE_IMAGES.receive(caller) as form:
        made = await run_in_threadpool(accept, form)
    return await exams.created(caller, made, prefer, until)


@router.patch("/{id}", response_model=Exam, openapi_extra=_CORRECTION.openapi)
async def correct_exam(caller: Authenticated, exam_id: Id, prefer: Prefer = None) -> Response:
    """Correct the patient, time, reference or protocol. Another patient or time makes the exam's review outdated."""
    exam = await caller.fetch(EXAM, exam_id)

    def correct(correction: ExamCorrection) -> None:
        with caller.transaction() as transaction:
            corrections.correct_exam(transaction, exam, correction)

    async with _CORRECTION.receive(caller) as form:
        await run_in_threadpool(correct, form.fields)
    return await exams.show(caller, exam.id, prefer)


exams.add_cancel()
exams.add_delete()
