"""Putting a visit or a job under another patient."""

from collections.abc import Iterable

from clinical.deliveries import send_results, stop_deliveries
from clinical.filing import PERSONAL
from clinical.follow_up import restart_follow_up
from clinical.issuing import take_back_report
from clinical.jobs import state_of
from clinical.runs import has_dicom_results, may_go_to_pacs
from clinical.tracing import drop_histories
from clinical.upkeep import outdate, refresh_patient, refresh_visits, tidy_after_patient
from store.kinds import JOB
from store.patients import forget_unless_used, get_patient
from store.records import Record, children_of
from store.reviews import flag_reviews
from store.transaction import Transaction


def refile_visit(transaction: Transaction, exam: Record, patient_id: str | None) -> None:
    """Its report is withdrawn. Graders still see its reviews, which are marked outdated and `other_patient`."""
    connection, exam = transaction.connection, transaction.require(exam)
    if exam.patient_id == patient_id:
        return
    former, jobs = get_patient(connection, exam.patient_id), children_of(connection, exam.id, JOB)
    take_back_report(transaction, exam)
    outdate(transaction, exam)
    refiled = transaction.update(exam.id, patient_id=patient_id)
    if former:
        clear_personal(transaction, [exam])
        flag_reviews(connection, exam.id, other_patient=True)
        restart_follow_up(transaction, refiled)
    for job in jobs:
        refile_job(transaction, job, patient_id)
    relying = drop_histories(transaction, [job.id for job in jobs])
    forget_unless_used(connection, exam.patient_id)
    refresh_patient(transaction, refiled, exam)
    refresh_visits(transaction, relying)
    tidy_after_patient(transaction, former)


def refile_job(transaction: Transaction, job: Record, patient_id: str | None) -> None:
    """Refile the job alone, and leave its visit as it is."""
    connection, job = transaction.connection, transaction.require(job)
    if job.patient_id == patient_id:
        return
    if job.patient_id:
        clear_personal(transaction, [job])
    state = state_of(job).under(get_patient(connection, patient_id))
    refiled = transaction.update(job.id, patient_id=patient_id, state=state.stored)
    forget_unless_used(connection, job.patient_id)
    update_pacs_delivery(transaction, refiled)


def update_pacs_delivery(transaction: Transaction, job: Record) -> None:
    """Results go to the PACS only while the job is filed under the patient whom its header names."""
    if not may_go_to_pacs(job):
        stop_deliveries(transaction, job, pacs_only=True)
    elif has_dicom_results(job):
        send_results(transaction, job)


def clear_personal(transaction: Transaction, records: Iterable[Record]) -> None:
    set_fields(transaction, records, dict.fromkeys(PERSONAL))


def set_fields(transaction: Transaction, records: Iterable[Record], fields: dict[str, str | None]) -> None:
    """Set fields in the input of jobs or exams. The reference is also copied to its searchable column."""
    for record in records if fields else ():
        transaction.amend(record.id, **fields)
        if "reference" in fields:
            transaction.update(record.id, reference=fields["reference"])
