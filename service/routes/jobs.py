"""The routes that create, find and manage jobs."""

from dataclasses import replace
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
from clinical.filing import Identifier
from clinical.jobs import UPLOAD, JobInput, draft_job, options_in
from clinical.progress import cancel_job
from clinical.scope import site_for
from clinical.visits import has_triage
from core.errors import AnalysisError
from service.http.access import Authenticated, Caller
from service.http.envelope import Id, Milestone, Paging, Resource, Until
from service.http.forms import FileField, Form, Received
from service.http.idempotency import IdempotencyKey, replay, uniqueness
from service.http.waiting import Prefer
from service.views.jobs import Job
from store.errors import StorageError
from store.kinds import JOB
from store.patients import matching_patient_ids
from store.records import Record, Status
from store.tables import records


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
