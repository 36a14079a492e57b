"""Erasing a run, a photograph, a visit or a patient, together with every trace of it in what remains."""

from collections.abc import Sequence

import sqlalchemy as sa

from clinical.comparisons import Pair
from clinical.imports import erase_imports, imports_of
from clinical.issuing import take_back_report
from clinical.reporting import SentReport, forget_patient, reports_sent
from clinical.runs import is_research, runs_of, settle_runs
from clinical.seen import forget_jobs
from clinical.upkeep import refresh_patient, refresh_visits, relist, reopen, tidy_after_patient
from clinical.visits import lock_visit
from store.audit import Entry, append_entries
from store.database import lock_clinic
from store.kinds import COMPARISON, EXAM, JOB
from store.patients import Patient, get_patients
from store.records import Record, get_record, get_records
from store.tables import records
from store.transaction import Transaction


def erase_run(transaction: Transaction, job: Record) -> None:
    """Other runs keep their own copy of the photograph."""
    _erase_runs(transaction, [transaction.require(job)])


def erase_photograph(transaction: Transaction, job: Record) -> None:
    _erase_runs(transaction, runs_of(transaction.connection, transaction.require(job)))


def erase_visit(transaction: Transaction, exam: Record) -> None:
    """Erase it at a person's request. Unlike retention, this withdraws its report."""
    take_back_report(transaction, exam)
    erase(transaction, [transaction.require(exam)])


def erase_comparison(transaction: Transaction, comparison: Record) -> None:
    """If it was a visit's history, its warning goes with it."""
    transaction.delete(comparison.id)
    exam_id = Pair.model_validate(comparison.input).history_of
    if exam_id and (exam := get_record(transaction.connection, exam_id)):
        relist(transaction, exam)


def erase_patient(transaction: Transaction, patient: Patient) -> list[SentReport]:
    """Returns the reports that have gone to other systems, where they stay."""
    connection = transaction.connection
    lock_clinic(connection, patient.clinic)
    sent = reports_sent(connection, patient.id)
    forget_patient(transaction, patient.id)
    filed = get_records(connection, connection.scalars(sa.select(records.c.id).filter_by(patient_id=patient.id)).all())
    erase(transaction, filed)
    # An import that has yet to run would fetch the photographs again.
    for study in {record.study_instance_uid for record in filed if record.study_instance_uid}:
        for waiting in imports_of(connection, patient.clinic, study):
            transaction.delete(waiting.id)
    append_entries(connection, [Entry.about_patient(patient.clinic, patient.id, str(transaction.actor), "delete")])
    return sent


def erase(transaction: Transaction, doomed: Sequence[Record]) -> None:
    """Erase the records and all that belongs to them, and put right the visits that relied on them."""
    patients = get_patients(transaction.connection, {record.patient_id for record in doomed if record.patient_id})
    erased = [each for record in doomed for each in transaction.delete(record.id)]
    for job in (each for each in erased if each.kind == JOB):
        erase_imports(transaction, job)
    for exam in (each for each in erased if each.kind == EXAM):
        refresh_patient(transaction, exam)
    pairs = (Pair.model_validate(each.input) for each in erased if each.kind == COMPARISON)
    refresh_visits(transaction, {pair.history_of for pair in pairs if pair.history_of})
    for patient in patients.values():
        tidy_after_patient(transaction, patient)


def _erase_runs(transaction: Transaction, runs: Sequence[Record]) -> None:
    """Erase runs of one photograph. If none is left in its visit, the visit is erased too."""
    counted = [run for run in runs if run.parent_id and not is_research(run)]
    exam = get_record(transaction.connection, str(counted[0].parent_id)) if counted else None
    if exam and len(lock_visit(transaction, exam).runs) == len(counted):
        erase_visit(transaction, exam)
        exam = None
    erase(transaction, runs)
    settle_runs(transaction, runs[0])
    if exam:
        forget_jobs(transaction.connection, exam.id, [run.id for run in runs])
        reopen(transaction, exam)
