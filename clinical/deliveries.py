"""Creating deliveries. Each is recorded in the transaction that causes it, so none is lost to a crash."""

from datetime import date
from typing import Literal

from core.exports.report.visit import Status
from core.values import Frozen
from store.kinds import DELIVERY, JOB
from store.records import Draft, Record, Urgency, children_of, list_records
from store.sites import settings_in_force
from store.transaction import Transaction

Target = Literal["pacs", "record", "webhook"]
EventType = Literal[
    "job.verdict_ready",
    "job.ended",
    "exam.triaged",
    "exam.ended",
    "exam.reviewed",
    "report.amended",
    "report.withdrawn",
]


class DeliveryInput(Frozen):
    """An `event` for the webhook, a `report` for the PACS or the record system, or else a job's results."""

    target: Target
    event: EventType | None = None
    job_id: str | None = None
    exam_id: str | None = None
    report: Status | None = None
    review_id: str | None = None
    patient_id: str | None = None
    """Whose report it is."""
    due_on: date | None = None
    """The follow-up's day when the report was issued."""
    follows: tuple[str, ...] = ()
    """The deliveries that have to end first."""


def notify(transaction: Transaction, event: EventType, record: Record, *, outlive: bool = False) -> None:
    """Tell the webhook about a job or an exam. With `outlive`, even if that is deleted first."""
    settings = settings_in_force(transaction.connection, record.clinic, None)
    if settings.webhook_url and (settings.webhook_events is None or event in settings.webhook_events):
        job_id, exam_id = (record.id, record.parent_id) if record.kind == JOB else (None, record.id)
        given = DeliveryInput(target="webhook", event=event, job_id=job_id, exam_id=exam_id)
        add_delivery(transaction, record, given, outlive=outlive)


def send_results(transaction: Transaction, job: Record) -> None:
    """Send the job's DICOM results to its site's PACS, unless they have gone or are on their way."""
    settings = settings_in_force(transaction.connection, job.clinic, job.site)
    is_wanted = settings.pacs_url and not settings.pacs_signed_only
    if is_wanted and all(each.status == "canceled" for each in _deliveries(transaction, job, pacs_only=True)):
        add_delivery(transaction, job, DeliveryInput(target="pacs", job_id=job.id, exam_id=job.parent_id))


def stop_deliveries(transaction: Transaction, job: Record, *, pacs_only: bool) -> None:
    """Cancel the job's waiting deliveries, since its DICOM header is no longer trusted."""
    for delivery in _deliveries(transaction, job, pacs_only=pacs_only):
        transaction.cancel(delivery.id)


def add_delivery(transaction: Transaction, about: Record, given: DeliveryInput, *, outlive: bool = False) -> Record:
    """It is erased with the job or exam that it is about, unless it has to `outlive` it."""
    urgency = Urgency.VERDICT if given.event else Urgency.NORMAL
    if _is_failing(transaction, about, given.target):
        urgency = Urgency.BATCH
    draft = Draft(kind=DELIVERY, clinic=about.clinic, site=about.site, input=given, lane="transfer", urgency=urgency)
    return transaction.create(draft, None if outlive else about.id)[0]


def input_of(delivery: Record) -> DeliveryInput:
    return DeliveryInput.model_validate(delivery.input)


def _deliveries(transaction: Transaction, job: Record, *, pacs_only: bool) -> list[Record]:
    deliveries = children_of(transaction.connection, job.id, DELIVERY)
    return [each for each in deliveries if not pacs_only or input_of(each).target == "pacs"]


def _is_failing(transaction: Transaction, about: Record, target: Target) -> bool:
    retried = list_records(transaction.connection, about.clinic, DELIVERY, limit=20, status="running")
    alike = (each for each in retried if target != "pacs" or each.site == about.site)
    return any(input_of(each).target == target and each.state.get("last_error") for each in alike)
