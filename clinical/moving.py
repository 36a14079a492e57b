"""Moving a photograph, with all its runs, from one visit to another."""

from collections.abc import Collection

from clinical.erasure import erase_visit
from clinical.exams import open_visit_for, refuse_overfull, visit_of_the_day
from clinical.issuing import take_back_report
from clinical.jobs import input_of
from clinical.refiling import clear_personal, refile_job, set_fields, update_pacs_delivery
from clinical.runs import current_runs, note_on_job
from clinical.seen import forget_jobs
from clinical.tracing import drop_histories
from clinical.upkeep import refresh_visits, reopen, tidy_after_patient
from clinical.visits import lock_visit
from store.kinds import COMPARISON
from store.patients import get_patient
from store.records import Record, get_record, get_records
from store.tables import records
from store.transaction import Transaction


def move_photograph(transaction: Transaction, job: Record, exam: Record) -> None:
    """The photograph takes the visit's patient and site."""
    connection, job, exam = transaction.connection, transaction.require(job), transaction.require(exam)
    runs, former = current_runs(connection, job), get_patient(connection, job.patient_id)
    origin = get_record(connection, job.parent_id) if job.parent_id else None
    for run in runs:
        transaction.update(run.id, parent_id=exam.id, site=exam.site)
        note_on_job(transaction, run, moved=True)
        if origin and job.patient_id is None:
            # Two visits without a patient may be two people's.
            clear_personal(transaction, [run])
            update_pacs_delivery(transaction, note_on_job(transaction, run, refiled=True))
        refile_job(transaction, run, exam.patient_id)
    run_ids = [run.id for run in runs]
    if job.site != exam.site:
        compared = records.c.parent_id.in_(run_ids) | records.c.second_parent_id.in_(run_ids)
        connection.execute(records.update().where(compared, records.c.kind + "" == COMPARISON).values(site=None))
    if origin and job.patient_id != exam.patient_id:
        _take_back_reference(transaction, origin, job)
    note_jobs_left(transaction, origin, run_ids)
    reopen(transaction, exam)
    refuse_overfull(transaction, lock_visit(transaction, exam).photograph_count)
    tidy_after_patient(transaction, former)


def give_visit(transaction: Transaction, job: Record) -> None:
    """If the photograph needs a visit and has none, put it in its patient's visit of that day, or open one."""
    job = transaction.require(job)
    needing = [run for run in current_runs(transaction.connection, job) if input_of(run).needs_visit]
    if job.parent_id is None and job.patient_id and job.taken_at and needing:
        exam = visit_of_the_day(transaction, needing[0], job.patient_id, job.taken_at)
        move_photograph(transaction, job, exam or open_visit_for(transaction, needing[0], job.patient_id, job.taken_at))


def merge_visit(transaction: Transaction, exam: Record) -> Record:
    """Merge an unread, automatically opened visit into the patient's other one that day. Returns the one left."""
    connection, visit = transaction.connection, lock_visit(transaction, exam)
    jobs = get_records(connection, list({run.photograph_id: run.id for run in visit.runs}.values()))
    if not (jobs and visit.state.gathered and visit.exam.taken_at) or visit.every_review or visit.state.passing:
        return exam
    other = visit_of_the_day(
        transaction, jobs[0], visit.exam.patient_id, visit.exam.taken_at, room=len(jobs), except_id=exam.id
    )
    if other is None:
        return exam
    for job in jobs:
        move_photograph(transaction, job, other)
    # They have moved together, so the rest of their study is to follow them.
    for job in get_records(connection, [run.id for run in visit.runs if not run.state.moved]):
        note_on_job(transaction, job, moved=False)
    return other


def note_jobs_left(transaction: Transaction, exam: Record | None, job_ids: Collection[str]) -> None:
    """Update an exam that these jobs have left. If it is now empty and was never signed, erase it."""
    relying = drop_histories(transaction, list(job_ids))
    if exam:
        visit = lock_visit(transaction, exam)
        if visit.runs or visit.every_review:
            forget_jobs(transaction.connection, exam.id, job_ids)
            if not visit.runs:
                take_back_report(transaction, exam)
            reopen(transaction, exam)
        else:
            erase_visit(transaction, exam)
    refresh_visits(transaction, relying)


def _take_back_reference(transaction: Transaction, origin: Record, job: Record) -> None:
    """A visit that was opened for this photograph copied its reference, which is another patient's. Replace it."""
    visit = lock_visit(transaction, origin)
    left = [run.given.reference for run in visit.runs]
    if visit.state.gathered and origin.reference == job.reference and job.reference not in left:
        set_fields(transaction, [origin], {"reference": next(filter(None, left), None)})
