"""Imports: fetching a study's photographs from the clinic's PACS."""

import time
from datetime import timedelta
from typing import Literal

from pydantic import ConfigDict, Field

from core.errors import AnalysisError
from core.imaging.photograph import PHOTOGRAPH_CLASSES, UID_PATTERN, DicomIdentity
from core.values import Frozen
from store.clinics import clinic_settings
from store.errors import RefusedError
from store.records import Record
from store.store import Store
from worker.kinds.attempts import Attempts
from worker.kinds.instances import pull_instance
from worker.kinds.jobs import JobFields, Reference
from worker.remote.dicomweb import Pacs
from worker.remote.outbound import RemoteError
from worker.steps import Outcome

PACS_IMPORT = "pacs_import"
# After this long, a step makes way for the deliveries that share its lane.
STEP_S = 10
_PATIENCE = timedelta(hours=1)
# The PACS has lost the instance, or cannot send it as stored. Asking again would hold up the rest of the study.
_INSTANCE_STATUSES = (404, 406, 410)


class ImportFields(Frozen):
    """Which study to fetch. The PACS is always the one that the operator set for the clinic."""

    model_config = ConfigDict(extra="forbid")

    study_instance_uid: str = Field(max_length=64, pattern=f"^{UID_PATTERN}$", examples=["2.25.1234567890"])
    reference: Reference | None = None
    priority: Literal["capture", "batch"] = Field(default="batch", description="That of its jobs.")


class Unread(Frozen):
    """A photograph that got no job."""

    sop_instance_uid: str | None
    code: str
    detail: str


class ImportResult(Frozen):
    """What has been fetched. The jobs may still be running: wait for the exam."""

    exam_id: str | None = None
    jobs: tuple[str, ...] = Field(default=(), description="Their ids, with those that earlier arrivals had made.")
    unread: tuple[Unread, ...] = ()
    other_instances: int = Field(default=0, description="How many are not photographs, or are this service's results.")


def is_photograph(instance: DicomIdentity) -> bool:
    return instance.sop_class_uid in PHOTOGRAPH_CLASSES and not instance.is_own_result


def pull_or_explain(
    store: Store, clinic: str, pacs: Pacs, instance: DicomIdentity, fields: JobFields
) -> list[Record] | Unread:
    """The photograph's jobs, or why it will never have any. What may pass is raised as a RemoteError."""
    try:
        if not instance.is_complete:
            raise RefusedError("missing_uid", "The PACS lists it without valid UIDs.")
        return pull_instance(store, clinic, pacs, instance, fields)
    except (AnalysisError, RefusedError) as error:
        if error.code in ("queue_full", "conflict", "not_found"):
            raise RemoteError(error.code, error.message) from None
        return Unread(sop_instance_uid=instance.sop_instance_uid, code=error.code, detail=error.message)
    except RemoteError as error:
        if error.status not in _INSTANCE_STATUSES:
            raise
        return Unread(sop_instance_uid=instance.sop_instance_uid, code=error.code, detail=error.detail)


def import_study(store: Store, record: Record) -> Outcome:
    """Starts from the top each time, passing quickly over what it already has."""
    with store.read() as connection:
        pacs = Pacs.of(clinic_settings(connection, record.clinic))
    try:
        return _import(store, record, pacs)
    except RemoteError as error:
        return Attempts.model_validate(record.state).failed(error, _PATIENCE)


def _import(store: Store, record: Record, pacs: Pacs) -> Outcome:
    given, earlier = ImportFields.model_validate(record.input), ImportResult.model_validate(record.result or {})
    instances = pacs.instances(given.study_instance_uid)
    if not instances:
        raise RefusedError("study_not_found", "The PACS has no study with this UID.")
    photographs = list(filter(is_photograph, instances))
    fields = JobFields(reference=given.reference, priority=given.priority)
    unread = {each.sop_instance_uid: each for each in earlier.unread}
    jobs: list[Record] = []
    others, deadline, is_done = len(instances) - len(photographs), time.monotonic() + STEP_S, True
    for instance in photographs:
        if time.monotonic() > deadline and len(jobs) + len(unread) > len(earlier.jobs) + len(earlier.unread):
            is_done = False
            break
        pulled = unread.get(instance.sop_instance_uid) or pull_or_explain(store, record.clinic, pacs, instance, fields)
        if isinstance(pulled, Unread):
            unread[instance.sop_instance_uid] = pulled
        else:
            jobs += pulled
            others += not pulled
    result = ImportResult(
        exam_id=jobs[0].parent_id if jobs else None,
        jobs=tuple(job.id for job in jobs),
        unread=tuple(unread.values()),
        other_instances=others,
    )
    if not is_done:
        return Outcome(status="running", again_in_s=0, result=result, columns={"state": {}})
    if not jobs:
        error = {"code": "no_photographs", "detail": "The study holds no photograph that can be read."}
        return Outcome(status="failed", result=result, columns={"error": error})
    return Outcome(result=result, columns={"state": {}})
