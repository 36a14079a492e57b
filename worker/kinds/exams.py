"""Exams: summing up whenever their jobs change."""

from clinical.jobs import state_of as job_state_of
from clinical.progress import exam_advanced
from clinical.runs import clinical_jobs
from clinical.summing import result_of
from clinical.visits import state_of
from store.records import Record
from store.store import Store
from store.tables import now
from store.transaction import Transaction
from worker.steps import Outcome


def sum_up(store: Store, exam: Record) -> Outcome:
    """The result once every photograph has its verdict, and the end once every job has ended."""
    with store.read() as connection:
        jobs = clinical_jobs(connection, exam.id)
        if not all(job.verdict or job.ended for job in jobs):
            return Outcome(status="running")
        # A settled exam has only been waiting for more of its study, and may have been signed as it is.
        result = None if state_of(exam).settled else result_of(connection, exam, jobs)
    if not all(job.ended for job in jobs):
        return Outcome(status="running", result=result)
    if jobs and job_state_of(jobs[-1]).from_pacs:
        # A PACS never says that a study is complete.
        quiet_left_s = store.settings.exam_quiet_s - (now() - jobs[-1].created_at).total_seconds()
        if quiet_left_s > 0:
            return Outcome(status="running", again_in_s=quiet_left_s, result=result)
    return Outcome(result=result)


def saved(transaction: Transaction, exam: Record, outcome: Outcome) -> None:
    exam_advanced(transaction, exam, summed_up=outcome.result is not None)
