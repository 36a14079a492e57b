"""Erasing what is more than one record: a photograph with all its runs, or a patient."""

import sqlalchemy as sa

from clinical.imports import imports_of
from clinical.runs import runs_of
from store.audit import Entry, append_entries
from store.database import lock_clinic
from store.patients import Patient
from store.records import Record
from store.tables import records
from store.transaction import Transaction


def erase_photograph(transaction: Transaction, job: Record) -> None:
    for run in runs_of(transaction.connection, transaction.require(job)):
        transaction.delete(run.id)


def erase_patient(transaction: Transaction, patient: Patient) -> None:
    """The identifier goes with the last record that is filed under it."""
    connection = transaction.connection
    lock_clinic(connection, patient.clinic)
    # Exams before jobs, and the latest first: then nothing is summed up or compared again on the way.
    theirs = sa.select(records.c.id, records.c.study_instance_uid).filter_by(patient_id=patient.id)
    filed = connection.execute(theirs.order_by(records.c.kind, records.c.taken_at.desc())).all()
    for record in filed:
        transaction.delete(record.id)
    # An import that has yet to run would fetch the photographs again.
    for study in {record.study_instance_uid for record in filed} - {None}:
        for waiting in imports_of(connection, patient.clinic, study):
            transaction.delete(waiting.id)
    append_entries(connection, [Entry.about_patient(patient.clinic, patient.id, str(transaction.actor), "delete")])
