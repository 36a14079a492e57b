"""The routes that create, find and manage jobs."""

import re
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal

import sqlalchemy as sa
from fastapi import Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from clinical import corrections
from clinical.adding import file_photograph, rerun
from clinical.corrections import JobCorrection
from clinical.erasure import erase_photograph, erase_run
from clinical.fields import JobFields, Reference, RerunFields
from clinical.filing import Details, Identifier
from clinical.jobs import UPLOAD, JobInput, draft_job, options_in
from clinical.progress import cancel_job
from clinical.runs import details_of
from clinical.scope import site_for
from clinical.visits import has_triage
from core.errors import AnalysisError
from core.exports.catalogue import artifacts_of
from core.language import ENGLISH
from core.pipeline.result import Result
from service.http.access import Authenticated, Caller
from service.http.envelope import Envelope, Id, Milestone, Paging, Resource, Until
from service.http.forms import FileField, Form, Received
from service.http.idempotency import IdempotencyKey, replay, uniqueness
from service.http.waiting import Prefer
from service.routes.deliveries import Delivery, deliveries_of
from service.views.advice import job_in_language, language_of
from store.errors import StorageError
from store.kinds import JOB
from store.patients import matching_patient_ids
from store.records import Record, Status
from store.tables import records
from worker.steps import shape_of

# A lesion holds numbers only, so the first bracket ends the list.
_LESIONS = re.compile(r'"lesions": ?\[[^\]]*\]')


class Job(Details, Envelope):
    """The analysis of one photograph."""

    input: JobInput
    exam_id: str | None
    patient_id: str | None
    site: str | None
    taken_at: datetime = Field(description="From the request, else the file, else the time received.")
    photograph_id: str = Field(description="The same for every run of one photograph.")
    superseded_by: str | None = Field(description="The rerun, or the job of a corrected header, that counts instead.")
    deliveries: list[Delivery]
    result: Result | None = Field(description="Appears with the verdict, and is whole once the job has succeeded.")
    artifacts: dict[str, str] = Field(description="The address of each file that can be fetched now.")

    @classmethod
    def render(cls, connection: sa.Connection, record: Record) -> str:
        """The result goes out as it was stored: checking and writing hundreds of lesions again is most of a poll."""
        outline = _without_lesions(record.result_json) if record.result_json else None
        names = [UPLOAD, *(artifacts_of(outline) if outline else ())]
        language = language_of(connection, record) if outline and outline.quality.reasons else ENGLISH
        others = cls.of(
            record,
            **dict(details_of(record)),
            result=None,
            exam_id=record.parent_id,
            deliveries=deliveries_of(connection, record.id),
            artifacts={name: f"{jobs.path}/{record.id}/artifacts/{name}" for name in names},
        ).model_dump_json(exclude={"result"})
        return f'{others.removesuffix("}")},"result":{_result_as_served(record, language)}}}'


def _result_as_served(job: Record, language: str) -> str:
    """A result of another release gains the fields that it lacks, with their defaults."""
    if job.result_json is None or (job.result_shape == shape_of(Result) and language == ENGLISH):
        return job.result_json or "null"
    return job_in_language(Result.model_validate_json(job.result_json), language).model_dump_json()


def _without_lesions(result_json: str) -> Result:
    """They are cut from the text, since merely parsing them would double the cost of a poll."""
    return Result.model_validate_json(_LESIONS.sub('"lesions":[]', result_json))


class JobFilters(Paging):
    status: Status | None = None
    verdict: Literal["accept", "retake"] | None = None
    site: str | None = Field(default=None, max_length=100)
    exam_id: str | None = Field(default=None, max_length=64)
    patient_id: str | None = Field(default=None, max_length=64)
    photograph_id: str | None = Field(default=None, max_length=64)
    study_instance_uid: str | None = Field(default=None, max_length=128)
    sop_instance_uid: str | None = Field(default=None, max_length=128)


class JobSearch(JobFilters):
    reference: Reference | None = None
    patient: Identifier | None = Field(default=None, description="Any part of the identifier or the name.")


def _has_reached(job: Record, milestone: Milestone) -> bool:
    return job.verdict is not None if milestone == "quality" else has_triage(job)


jobs = Resource(JOB, "/v1/jobs", Job, _has_reached)
router = jobs.router
_NEW_JOB = Form(
    JobFields, image=FileField("A photograph: JPEG, PNG, TIFF, BMP, PPM, WebP, HEIC, AVIF, JPEG 2000 or DICOM.")
)
_RERUN = Form(RerunFields)
_CORRECTION = Form(JobCorrection)


@router.post("", **jobs.creating, openapi_extra=_NEW_JOB.openapi)
async def create_job(
    caller: Authenticated, until: Until = None, prefer: Prefer = None, idempotency_key: IdempotencyKey = None
) -> Response:
    """Analyse a photograph. Once this has answered, the photograph is on disk and its job survives any crash."""

    def accept(form: Received[JobFields]) -> tuple[Record, bool]:
        (image,) = form.files["image"]
        unique = uniqueness(idempotency_key, form.fields, image)
        if repeat := replay(caller, JOB, unique):
            return repeat
        fields = form.fields.model_copy(update={"site": site_for(caller.key, form.fields.site)})
        draft = replace(draft_job(caller.store, caller.clinic, image, fields), **unique)
        with caller.transaction(draft) as transaction:
            return file_photograph(transaction, draft)

    async with _NEW_JOB.receive(caller) as form:
        made = await run_in_threadpool(accept, form)
    return await jobs.created(caller, made, prefer, until)


@router.get("", response_model=jobs.page)
def list_jobs(caller: Authenticated, filters: Annotated[JobFilters, Query()]) -> Response:
    return _matching(caller, filters)


@router.post("/search", response_model=jobs.page)
def search_jobs(caller: Authenticated, search: JobSearch) -> Response:
    """Find jobs by the list's filters, or by `reference` or `patient`, which must not travel in an address."""
    if search.patient is None:
        return _matching(caller, search)
    return _matching(
        caller, search, records.c.patient_id.in_(matching_patient_ids(caller.clinic, caller.site, search.patient))
    )


@router.get("/{id}", response_model=Job)
async def get_job(caller: Authenticated, job_id: Id, until: Until = None, prefer: Prefer = None) -> Response:
    return await jobs.show(caller, job_id, prefer, until)


@router.post("/{id}/reruns", **jobs.creating, openapi_extra=_RERUN.openapi)
async def rerun_job(
    caller: Authenticated,
    job_id: Id,
    until: Until = None,
    prefer: Prefer = None,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """A new job on the stored upload, in the same exam. Fields that are not sent keep the first job's values."""
    job, store = await caller.fetch(JOB, job_id), caller.store

    def accept(changes: RerunFields) -> tuple[Record, bool]:
        given = JobInput.model_validate(job.input)
        fields = RerunFields(
            **given.model_dump(include=set(RerunFields.model_fields)) | changes.model_dump(exclude_unset=True)
        )
        unique = uniqueness(idempotency_key, changes, job.id)
        if repeat := replay(caller, JOB, unique):
            return repeat
        with store.scratch() as scratch:
            upload = store.storage.local_path(job.files[UPLOAD], scratch)
            options = JobFields(**options_in(fields), site=job.site)
            draft = draft_job(store, job.clinic, upload, options, frame_index=given.frame_index)
            with caller.transaction(draft) as transaction:
                return rerun(transaction, replace(draft, **unique), job, research=fields.research)

    async with _RERUN.receive(caller) as form:
        try:
            made = await run_in_threadpool(accept, form.fields)
        except (StorageError, AnalysisError):
            # An erasure takes the upload from under the copying. That is a 404, and no outage.
            await caller.fetch(JOB, job_id)
            raise
    return await jobs.created(caller, made, prefer, until)


@router.patch("/{id}", response_model=Job, openapi_extra=_CORRECTION.openapi)
async def correct_job(caller: Authenticated, job_id: Id) -> Response:
    """Correct a photograph's patient, time, details or reference, or move it to another exam.

    Another patient moves it to that patient's visit of the day, or to a new one.
    """
    job = await caller.fetch(JOB, job_id)

    def correct(correction: JobCorrection) -> None:
        with caller.transaction() as transaction:
            corrections.correct_job(transaction, job, correction, site=caller.site)

    async with _CORRECTION.receive(caller) as form:
        await run_in_threadpool(correct, form.fields)
    return await jobs.show(caller, job.id)


@router.delete("/{id}/photograph", status_code=204)
def delete_photograph(caller: Authenticated, job_id: Id) -> None:
    """Erase the job's photograph for good: this job, and every other run of it."""
    with caller.transaction() as transaction:
        erase_photograph(transaction, caller.require_unnoted(transaction.connection, JOB, job_id))


jobs.add_cancel(cancel_job)
jobs.add_delete(erase_run)


def _matching(caller: Caller, filters: JobFilters, *conditions: sa.ColumnElement[bool]) -> Response:
    columns = filters.model_dump(exclude={*Paging.model_fields, "exam_id", "patient"})
    return jobs.list_page(caller, filters, *conditions, parent_id=filters.exam_id, **columns)
