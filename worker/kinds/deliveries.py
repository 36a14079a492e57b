"""Deliveries: results and signed reports sent to a clinic's PACS, and events to its webhook.

Each is recorded in the transaction that causes it, so none is lost to a crash, and is tried until it arrives.
"""

from collections import defaultdict
from datetime import timedelta
from typing import Literal

import sqlalchemy as sa
from pydantic import Field

from clinical.runs import clinical_jobs, has_findings, is_withdrawn, may_go_to_pacs
from core.exports.catalogue import artifacts_of
from core.exports.dicom.artifacts import DICOM_ARTIFACTS
from core.exports.report.artifacts import dicom_documents
from core.values import Frozen
from store.clinics import ClinicSettings, clinic_settings
from store.errors import RefusedError
from store.kinds import DELIVERY, EXAM, JOB
from store.records import Draft, Record, Urgency, children_of, list_records, require_record
from store.reviews import Review, latest_review
from store.store import Store
from store.transaction import Event, Transaction
from worker.kinds.attempts import Attempts
from worker.kinds.jobs import open_source
from worker.remote.dicomweb import Pacs
from worker.remote.outbound import RemoteError, require_listening
from worker.remote.webhooks import EventType, send_event
from worker.reports import open_visit
from worker.steps import Outcome

_OPHTHALMIC_PHOTOGRAPHY = "1.2.840.10008.5.1.4.1.1.77.1.5."
_PATIENCE = timedelta(days=7)
_EVENT_TYPES: dict[tuple[str, Event], EventType] = {
    (JOB, "verdict"): "job.verdict_ready",
    (JOB, "ended"): "job.ended",
    (EXAM, "triaged"): "exam.triaged",
    (EXAM, "ended"): "exam.ended",
    (EXAM, "reviewed"): "exam.reviewed",
}


class DeliveryInput(Frozen):
    target: Literal["pacs", "webhook"]
    event: EventType | None = Field(default=None, description="The event that is sent to the webhook.")
    job_id: str | None = None
    exam_id: str | None = None
    review_id: str | None = None


def record_deliveries(transaction: Transaction, event: Event, record: Record) -> None:
    event_type = _EVENT_TYPES.get((record.kind, event))
    if event_type is None or is_withdrawn(record):
        return
    settings = clinic_settings(transaction.connection, record.clinic)
    if settings.webhook_url:
        _add(transaction, record, event_type)
    if settings.pacs_url and event_type == "job.ended" and _has_dicom_results(record):
        _add(transaction, record, None)
    if settings.pacs_url and event_type == "exam.reviewed" and _studies_of(transaction.connection, record.id):
        review = latest_review(transaction.connection, record.id)
        _add(transaction, record, None, review.id if review else None)


def follow_corrections(transaction: Transaction, event: Event, record: Record) -> None:
    """Nothing more goes out under a header that is no longer believed, unless it comes to be believed again."""
    if record.kind != JOB or event not in ("left", "refiled"):
        return
    job, deliveries = transaction.require(record), children_of(transaction.connection, record.id, DELIVERY)
    to_pacs = [each for each in deliveries if each.input["target"] == "pacs"]
    if not may_go_to_pacs(job):
        for delivery in deliveries if is_withdrawn(job) else to_pacs:
            transaction.cancel(delivery.id)
        return
    unsent = event == "refiled" and _has_dicom_results(job) and all(each.status == "canceled" for each in to_pacs)
    if unsent and clinic_settings(transaction.connection, job.clinic).pacs_url:
        _add(transaction, job, None)


def deliver(store: Store, delivery: Record) -> Outcome:
    """One attempt, to the address that the clinic has now."""
    given, attempts = DeliveryInput.model_validate(delivery.input), Attempts.model_validate(delivery.state)
    with store.read() as connection:
        settings = clinic_settings(connection, delivery.clinic)
        if given.review_id and not _holds(latest_review(connection, str(given.exam_id)), given.review_id):
            return Outcome(status="canceled")
    try:
        if given.event:
            send_event(store, settings, delivery, given.event, given.model_dump(include={"job_id", "exam_id"}))
        else:
            _send_to_pacs(store, settings, delivery, given.review_id)
    except RemoteError as error:
        return attempts.failed(error, _PATIENCE)
    return Outcome(columns={"state": Attempts(count=attempts.count + 1).model_dump(mode="json")})


def try_again(transaction: Transaction, delivery: Record) -> Record:
    """Send it now, whatever became of it, with its patience renewed."""
    state = Attempts.model_validate(delivery.state).model_copy(update={"since": None}).model_dump(mode="json")
    return transaction.schedule(delivery.id, state=state, crashes=0, interruptions=0)


def _add(transaction: Transaction, record: Record, event: EventType | None, review_id: str | None = None) -> None:
    """An event for the webhook, or with None what the PACS gets: a job's results, or a review's report."""
    job_id, exam_id = (record.id, record.parent_id) if record.kind == JOB else (None, record.id)
    given = DeliveryInput(
        target="webhook" if event else "pacs", event=event, job_id=job_id, exam_id=exam_id, review_id=review_id
    )
    urgency = Urgency.VERDICT if event else Urgency.NORMAL
    if _is_failing(transaction, record.clinic, given.target):
        urgency = Urgency.BATCH
    transaction.create(
        Draft(kind=DELIVERY, clinic=record.clinic, input=given, lane="transfer", urgency=urgency), record.id
    )


def _has_dicom_results(job: Record) -> bool:
    if not (has_findings(job) and may_go_to_pacs(job)) or job.result is None or not job.result["image"]["dicom"]:
        return False
    # Other departments use the general classes too, and their studies must not be told to retake a wound photograph.
    is_ophthalmic = str(job.input["sop_class_uid"]).startswith(_OPHTHALMIC_PHOTOGRAPHY)
    return is_ophthalmic or job.result["image"]["kind"] != "other"


def _studies_of(connection: sa.Connection, exam_id: str) -> dict[str, list[str]]:
    """The ids of the exam's jobs in each study that is to have its report."""
    studies = defaultdict(list)
    for job in clinical_jobs(connection, exam_id):
        if _has_dicom_results(job) and not job.superseded_by:
            studies[job.input["study_instance_uid"]].append(job.id)
    return studies


def _holds(latest: Review | None, review_id: str) -> bool:
    return latest is not None and latest.id == review_id and not latest.outdated


def _is_failing(transaction: Transaction, clinic: str, target: str) -> bool:
    retried = list_records(transaction.connection, clinic, DELIVERY, limit=20, status="running")
    return any(each.input["target"] == target and each.state.get("last_error") for each in retried)


def _send_to_pacs(store: Store, settings: ClinicSettings, delivery: Record, review_id: str | None) -> None:
    pacs = Pacs.of(settings)
    if delivery.state.get("last_error"):
        # Drawing takes about a second, which a long outage would cost thousands of times.
        require_listening(pacs.url)
    pacs.store(_signed_report(store, delivery, review_id) if review_id else _results(store, delivery))


def _results(store: Store, delivery: Record) -> list[bytes]:
    with store.read() as connection:
        job = require_record(connection, delivery.clinic, JOB, str(delivery.parent_id))
    if not may_go_to_pacs(job):
        raise RefusedError("superseded", "The photograph's DICOM header or patient has been corrected since.")
    with open_source(store, job) as source:
        offered = artifacts_of(source.result)
        return [b"".join(offered[name](source, None).chunks) for name in DICOM_ARTIFACTS if name in offered]


def _signed_report(store: Store, delivery: Record, review_id: str) -> list[bytes]:
    with store.read() as connection:
        exam = require_record(connection, delivery.clinic, EXAM, str(delivery.parent_id))
        studies = _studies_of(connection, exam.id)
    with open_visit(store, exam) as visit:
        if visit.signature is None or visit.signature.review_id != review_id:
            raise RefusedError("superseded", "The exam has changed or been signed again since.")
        return dicom_documents(visit, visit.signature, studies.values())
