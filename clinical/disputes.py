"""The warning `disputed_patient`: a DICOM header contradicts a person's correction, so a person has to decide."""

from collections.abc import Iterable

from clinical.jobs import JobState, state_of
from clinical.runs import current_runs, note_on_job
from clinical.upkeep import refresh_visits
from store.patients import get_patient
from store.records import Record
from store.transaction import Transaction


def dispute(transaction: Transaction, job: Record, header: JobState) -> None:
    """Warn if the header names another patient than the photograph's, unless somebody has settled that."""
    for run in current_runs(transaction.connection, job):
        if state_of(run).disputed is None and header.names_another(get_patient(transaction.connection, run.patient_id)):
            transaction.audit("dispute", run)
            note_on_job(transaction, run, disputed=True)
            refresh_visits(transaction, [run.parent_id] if run.parent_id else [])


def settle_disputes(transaction: Transaction, jobs: Iterable[Record]) -> None:
    for job in jobs:
        if state_of(job).disputed:
            note_on_job(transaction, job, disputed=False)
