"""The deliveries of reports and withdrawals, and the record of what has gone to each system."""

from datetime import datetime
from typing import Literal

import sqlalchemy as sa
from pydantic import Field

from clinical.deliveries import DeliveryInput, Target, add_delivery, input_of, notify
from clinical.follow_up import signed_day
from core.exports.report.visit import Filing, Status
from core.values import Frozen
from store.filings import Filed, find_filings, update_filing
from store.kinds import DELIVERY, EXAM
from store.patients import get_patient
from store.records import Record, by_age, children_of, get_records
from store.sites import settings_in_force
from store.tables import now, records
from store.transaction import Transaction


class Sent(Frozen):
    """A filing's `content`."""

    filing: Filing
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    """For a PACS: by study, the DICOM object without its PDF, in Base64."""


class SentReport(Frozen):
    """A report of which another system may hold a copy."""

    exam_id: str
    target: Literal["pacs", "record"]
    address: str | None = Field(description="Null if release 0.2.0 sent it.")
    report: Status = Field(description="`withdrawn` once the other system has taken its withdrawal.")
    sent_at: datetime | None = Field(description="Null if it was tried, and its arrival was never confirmed.")


def issue_report(transaction: Transaction, exam: Record, review_id: str, status: Status, *, to_pacs: bool) -> None:
    """Plan the follow-up first, since the report gives its day."""
    connection = transaction.connection
    settings = settings_in_force(connection, exam.clinic, exam.site)
    to_pacs = to_pacs and not (settings.pacs_signed_only and status == "preliminary")
    wanted: dict[Target, object] = {"record": settings.record_url, "pacs": to_pacs and settings.pacs_url}
    for target in (target for target, address in wanted.items() if address):
        given = DeliveryInput(
            target=target,
            exam_id=exam.id,
            report=status,
            review_id=review_id,
            patient_id=exam.patient_id,
            due_on=signed_day(connection, exam.id),
            follows=_unfinished(connection, exam.id, target),
        )
        add_delivery(transaction, exam, given)
    if status == "amended":
        notify(transaction, "report.amended", exam)


def withdraw_report(transaction: Transaction, exam: Record, *, was_final: bool) -> None:
    """Send a withdrawal to each system that may have the report. Call it before the visit is refiled or deleted."""
    connection = transaction.connection
    sent = [each for each in find_filings(connection, holder_id=exam.id) if each.content]
    for delivery in children_of(connection, exam.id, DELIVERY):
        if delivery.worker and delivery.id in {each.delivery_id for each in sent}:
            # It is being sent now. Detach it, so that the withdrawal can wait for it even if the visit is erased.
            transaction.update(delivery.id, parent_id=None)
        elif input_of(delivery).report:
            transaction.cancel(delivery.id)
    for target in sorted({each.target for each in sent}):
        given = DeliveryInput(
            target=target,
            exam_id=exam.id,
            report="withdrawn",
            patient_id=exam.patient_id,
            follows=_unfinished(connection, exam.id, target),
        )
        withdrawal = add_delivery(transaction, exam, given, outlive=True)
        for filed in (each for each in sent if each.target == target):
            update_filing(connection, filed.delivery_id, holder_id=withdrawal.id)
    if was_final:
        notify(transaction, "report.withdrawn", exam, outlive=True)


def note_arrival(transaction: Transaction, delivery: Record) -> None:
    update_filing(transaction.connection, delivery.id, arrived_at=now())
    for withdrawn in find_filings(transaction.connection, holder_id=delivery.id):
        update_filing(transaction.connection, withdrawn.delivery_id, report="withdrawn", content=None)


def report_deliveries(connection: sa.Connection, exam_id: str, target: Target) -> list[Record]:
    """Oldest first, with those that no longer belong to the exam."""
    filed = find_filings(connection, exam_id=exam_id)
    apart = get_records(connection, [name for each in filed for name in (each.delivery_id, each.holder_id)])
    found = {each.id: each for each in (*children_of(connection, exam_id, DELIVERY), *apart) if each.kind == DELIVERY}
    reports = (each for each in found.values() if input_of(each).report and input_of(each).target == target)
    return sorted(reports, key=by_age)


def is_replaced(connection: sa.Connection, delivery: Record) -> bool:
    """Whether a later delivery brings the same system this patient's report, or its withdrawal."""
    given = input_of(delivery)
    others = report_deliveries(connection, given.exam_id, given.target) if given.report and given.exam_id else []
    return any(by_age(each) > by_age(delivery) and input_of(each).patient_id == given.patient_id for each in others)


def reports_sent(connection: sa.Connection, patient_id: str) -> list[SentReport]:
    """Oldest first. It includes those of visits that have been refiled or deleted since."""
    return [
        SentReport.model_validate(vars(each) | {"sent_at": each.arrived_at})
        for each in find_filings(connection, patient_id=patient_id)
    ]


def forget_patient(transaction: Transaction, patient_id: str) -> None:
    """Drop the patient's details from their filings. The identifier stays, since a waiting withdrawal needs it."""
    connection = transaction.connection
    theirs = (records.c.patient_id == patient_id) & (records.c.kind + "" == EXAM)
    visits = connection.scalars(sa.select(records.c.id).where(theirs)).all()
    # A visit that was first filed under a mistyped identifier went out under it with this patient's name.
    misfiled = [each for exam_id in visits for each in find_filings(connection, exam_id=exam_id)]
    for filed in (*find_filings(connection, patient_id=patient_id), *misfiled):
        _drop_details(connection, filed)


def forget_undelivered(connection: sa.Connection, patient_id: str | None) -> None:
    """Drop the details from abandoned withdrawals once the patient has no record, as no erasure could reach them."""
    if patient_id and not get_patient(connection, patient_id):
        for filed in find_filings(connection, patient_id=patient_id):
            if all(withdrawal.ended for withdrawal in get_records(connection, [filed.holder_id])):
                _drop_details(connection, filed)


def _drop_details(connection: sa.Connection, filed: Filed) -> None:
    if filed.content:
        sent = Sent.model_validate(filed.content)
        bare = Sent(filing=sent.filing.without_details(), headers=_nameless(sent.headers))
        update_filing(connection, filed.delivery_id, content=bare.model_dump(mode="json"))


def _nameless(headers: dict[str, str]) -> dict[str, str]:
    # highdicom takes a while to load.
    from core.exports.dicom.document import without_name

    return {study: without_name(header) for study, header in headers.items()}


def _unfinished(connection: sa.Connection, exam_id: str, target: Target) -> tuple[str, ...]:
    return tuple(each.id for each in report_deliveries(connection, exam_id, target) if not each.ended)
