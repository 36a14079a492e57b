"""The routes that create, find and manage jobs."""

from typing import Annotated, Literal, Self

import sqlalchemy as sa
from fastapi import Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from core.artifacts.catalogue import artifacts_of
from core.result import Result
from service.http.access import Authenticated, Caller
from service.http.envelope import Envelope, Id, Paging, Resource, has_ended
from service.http.forms import FileField, Form, IdempotencyKey, Received, uniqueness
from service.http.waiting import Prefer
from service.routes.deliveries import Delivery, deliveries_of
from store.records import Record, Status
from worker.kinds.jobs import JOB, UPLOAD, JobFields, JobInput, Reference, draft_job

Until = Annotated[Literal["quality"] | None, Query(description="`quality` ends the wait at the verdict.")]


class Job(Envelope):
    """The analysis of one photograph."""

    input: JobInput
    exam_id: str | None
    deliveries: list[Delivery]
    result: Result | None = Field(description="Appears with the verdict, and is whole once the job has succeeded.")
    artifacts: dict[str, str] = Field(description="The address of each file that can be fetched now.")

    @classmethod
    def present(cls, connection: sa.Connection, record: Record) -> Self:
        result = Result.model_validate(record.result) if record.result else None
        names = [UPLOAD, *(artifacts_of(result) if result else ())]
        return cls.of(
            record,
            result=result,
            exam_id=record.parent_id,
            deliveries=deliveries_of(connection, record.id),
            artifacts={name: f"{jobs.path}/{record.id}/artifacts/{name}" for name in names},
        )


class JobFilters(Paging):
    status: Status | None = None
    verdict: Literal["accept", "retake"] | None = None
    exam_id: str | None = Field(default=None, max_length=64)
    study_instance_uid: str | None = Field(default=None, max_length=128)
    sop_instance_uid: str | None = Field(default=None, max_length=128)


class JobSearch(JobFilters):
    reference: Reference | None = None


jobs = Resource(JOB, "/v1/jobs", Job)
router = jobs.router
_NEW_JOB = Form(JobFields, image=FileField("A photograph: JPEG, PNG, TIFF, BMP, PPM, WebP, JPEG 2000 or DICOM."))
_RERUN = Form(JobFields)


def _has_verdict(job: Record) -> bool:
    return job.verdict is not None


@router.post("", **jobs.creating, openapi_extra=_NEW_JOB.openapi)
async def create_job(
    caller: Authenticated, until: Until = None, prefer: Prefer = None, idempotency_key: IdempotencyKey = None
) -> Response:
    """Analyse a photograph. Once this has answered, the photograph is on disk and its job survives any crash."""

    def accept(form: Received[JobFields]) -> tuple[Record, bool]:
        (image,) = form.files["image"]
        unique = uniqueness(idempotency_key, form.fields, image)
        return caller.store.create(draft_job(caller.store, caller.clinic, image, form.fields, **unique))

    async with _NEW_JOB.receive(caller) as form:
        made = await run_in_threadpool(accept, form)
    return await jobs.created(caller, made, prefer, _has_verdict if until else has_ended)


@router.get("", response_model=jobs.page)
def list_jobs(caller: Authenticated, filters: Annotated[JobFilters, Query()]) -> Response:
    return _matching(caller, filters)


@router.post("/search", response_model=jobs.page)
def search_jobs(caller: Authenticated, search: JobSearch) -> Response:
    """The list's filters and `reference`, which may name a patient and so stays out of addresses."""
    return _matching(caller, search)


@router.get("/{id}", response_model=Job)
async def get_job(caller: Authenticated, job_id: Id, until: Until = None, prefer: Prefer = None) -> Response:
    return await jobs.show(caller, job_id, prefer, _has_verdict if until else has_ended)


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

    def accept(changes: JobFields) -> tuple[Record, bool]:
        given = JobInput.model_validate(job.input)
        fields = JobFields(
            **given.model_dump(include=set(JobFields.model_fields)) | changes.model_dump(exclude_unset=True)
        )
        unique = uniqueness(idempotency_key, fields, job.id)
        with store.scratch() as scratch:
            upload = store.storage.local_path(job.files[UPLOAD], scratch)
            draft = draft_job(
                store, job.clinic, upload, fields, frame_index=given.frame_index, rerun_of=job.id, **unique
            )
            return store.create(draft, job.parent_id)

    async with _RERUN.receive(caller) as form:
        made = await run_in_threadpool(accept, form.fields)
    return await jobs.created(caller, made, prefer, _has_verdict if until else has_ended)


jobs.add_cancel()
jobs.add_delete()


def _matching(caller: Caller, filters: JobFilters) -> Response:
    columns = filters.model_dump(exclude={*Paging.model_fields, "exam_id"})
    return jobs.list_page(caller, filters, parent_id=filters.exam_id, **columns)
