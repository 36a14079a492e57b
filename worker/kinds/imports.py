"""Imports: fetching a study's photographs from the clinic's PACS."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from clinical.fields import JobFields
from clinical.imports import ImportFields, ImportResult, Unread
from clinical.instances import accept_instance
from core.errors import AnalysisError
from core.imaging.decoding import identify
from core.imaging.photograph import PHOTOGRAPH_CLASSES, DicomIdentity
from store.errors import RefusedError
from store.records import Record
from store.sites import settings_in_force
from store.store import Store
from worker.kinds.attempts import Attempts
from worker.remote.dicomweb import Pacs
from worker.remote.outbound import RemoteError
from worker.steps import Outcome

# After this long, a step makes way for the deliveries that share its lane.
STEP_S = 10
_PATIENCE = timedelta(hours=1)
# The PACS has lost the instance, or cannot send it as stored. Asking again would hold up the rest of the study.
_INSTANCE_STATUSES = (404, 406, 410)


class Progress(Attempts):
    """An import's `state`: the instances that its result accounts for, and the failures since the last of them."""

    dealt_with: tuple[str, ...] = ()

    def remaining(self, instances: list[DicomIdentity]) -> list[DicomIdentity]:
        dealt_with = set(self.dealt_with)
        return [instance for instance in instances if _address(instance) not in dealt_with]

    def including(self, instance: DicomIdentity) -> "Progress":
        return Progress(dealt_with=(*self.dealt_with, _address(instance)))


def is_photograph(instance: DicomIdentity) -> bool:
    return instance.sop_class_uid in PHOTOGRAPH_CLASSES and not instance.is_own_result


def pull_or_explain(
    store: Store, clinic: str, instance: DicomIdentity, download: Callable[[Path, int], Path], fields: JobFields
) -> list[Record] | Unread:
    """The photograph's jobs, or why it will never have any. What may pass is raised as a RemoteError.

    Downloads even a known UID, which may stand for another picture by now. This service's overlays get no job.
    """
    try:
        if not instance.is_complete:
            raise RefusedError("missing_uid", "The PACS lists the instance without valid UIDs.")
        with store.scratch() as folder:
            path = download(folder, store.settings.max_upload_bytes)
            received = identify(path)
            return [] if received and received.is_own_result else accept_instance(store, clinic, path, fields)
    except (AnalysisError, RefusedError) as error:
        if error.code in ("queue_full", "conflict", "not_found"):
            raise RemoteError(error.code, error.message) from None
        return Unread(sop_instance_uid=instance.sop_instance_uid, code=error.code, detail=error.message)


def import_study(store: Store, record: Record) -> Outcome:
    """Goes on from where the last step stopped."""
    given, progress = ImportFields.model_validate(record.input), Progress.model_validate(record.state)
    result = ImportResult.model_validate(record.result or {})
    fields = JobFields(reference=given.reference, priority=given.priority, site=record.site)
    with store.read() as connection:
        pacs = Pacs.of(settings_in_force(connection, record.clinic, record.site))
    deadline = time.monotonic() + STEP_S
    try:
        instances = pacs.instances(given.study_instance_uid)
        if not instances:
            raise RefusedError("study_not_found", "The PACS has no study with this UID, or its address is wrong.")
        for instance in progress.remaining(instances):
            pulled = _pull(store, record.clinic, pacs, instance, fields) if is_photograph(instance) else []
            result, progress = result.including(pulled), progress.including(instance)
            if is_photograph(instance) and time.monotonic() > deadline:
                state = progress.model_dump(mode="json")
                return Outcome(status="running", again_in_s=0, result=result, columns={"state": state})
    except RemoteError as error:
        return replace(progress.failed(error, _PATIENCE), result=result if progress.dealt_with else None)
    if not result.jobs:
        failure = {"code": "no_photographs", "detail": "The study holds no photograph that can be read."}
        return Outcome(status="failed", result=result, columns={"state": {}, "error": failure})
    return Outcome(result=result, columns={"state": {}})


def _pull(store: Store, clinic: str, pacs: Pacs, instance: DicomIdentity, fields: JobFields) -> list[Record] | Unread:
    try:
        return pull_or_explain(store, clinic, instance, partial(pacs.retrieve, instance), fields)
    except RemoteError as error:
        if error.status not in _INSTANCE_STATUSES:
            raise
        return Unread(sop_instance_uid=instance.sop_instance_uid, code=error.code, detail=error.detail)


def _address(instance: DicomIdentity) -> str:
    return f"{instance.series_instance_uid}/{instance.sop_instance_uid}"
