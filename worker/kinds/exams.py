"""Exams: summing up whenever their jobs change."""

from collections.abc import Iterator, Sequence

from clinical.exams import SETTLED, ExamInput, visit_time
from clinical.jobs import JobInput
from clinical.runs import clinical_jobs, is_disputed, is_research, outline_jobs, settle_runs
from core.pipeline.result import Result
from core.screening.exams.result import ExamResult
from core.screening.exams.sorting import ExamJob
from core.screening.exams.summary import summarise
from store.kinds import EXAM, JOB
from store.records import Record, children_of, get_record
from store.reviews import latest_review, outdate_reviews
from store.store import Store
from store.tables import now
from store.transaction import Event, Transaction
from worker.steps import Outcome, result_columns


def sum_up(store: Store, exam: Record) -> Outcome:
    """The result once every photograph has its verdict, and the end once every job has ended."""
    with store.read() as connection:
        jobs = clinical_jobs(connection, exam.id)
    if not all(job.verdict or job.ended for job in jobs):
        return Outcome(status="running")
    result = _result_of(exam, jobs)
    if not all(job.ended for job in jobs):
        return Outcome(status="running", result=result)
    quiet_left_s = 0.0
    if exam.study_instance_uid and jobs:
        # A PACS never says that a study is complete.
        quiet_left_s = store.settings.exam_quiet_s - (now() - jobs[-1].created_at).total_seconds()
    return Outcome(
        status="running" if quiet_left_s > 0 else "succeeded",
        again_in_s=quiet_left_s if quiet_left_s > 0 else None,
        result=result,
        columns={"state": {SETTLED: True}},
        events=_events_of_settling(exam, result),
    )


def _sum_up_canceled(transaction: Transaction, exam: Record) -> None:
    """No step runs for a canceled exam, but what its photographs have shown must still reach the graders."""
    result = _result_of(exam, clinical_jobs(transaction.connection, exam.id))
    summed_up = transaction.update(exam.id, state={SETTLED: True}, **result_columns(result))
    for event in _events_of_settling(exam, result):
        transaction.announce(event, summed_up)


def _result_of(exam: Record, jobs: Sequence[Record]) -> ExamResult:
    return summarise(list(_shots(jobs)), ExamInput.model_validate(exam.input).protocol)


def _events_of_settling(exam: Record, result: ExamResult) -> tuple[Event, ...]:
    if SETTLED in exam.state:
        return ()
    return ("settled", "triaged") if result.triage else ("settled",)


def follow_jobs(transaction: Transaction, event: Event, record: Record) -> None:
    """Keeps an exam and its jobs in step. Scheduling an exam also voids any summing up that is under way."""
    if record.kind == EXAM:
        _follow_exam(transaction, event, record)
    if record.kind != JOB or is_research(record):
        return
    if event == "deleted" or (event == "verdict" and record.input["rerun_of"]):
        settle_runs(transaction, record)
    exam = get_record(transaction.connection, record.parent_id, lock=True) if record.parent_id else None
    if exam is None:
        return
    if event in ("created", "joined", "left", "deleted"):
        _photographs_changed(transaction, exam, event)
    elif event in ("verdict", "ended") and exam.status != "canceled":
        transaction.schedule(exam.id)
    elif event == "disputed":
        if is_disputed(record):
            outdate_reviews(transaction.connection, exam.id)
        transaction.announce("changed", transaction.update(exam.id))
    elif event == "redated":
        taken_at = visit_time(outline_jobs(transaction.connection, [exam.id])[exam.id])
        if taken_at != exam.taken_at:
            transaction.announce("refiled", transaction.update(exam.id, taken_at=taken_at))


def _follow_exam(transaction: Transaction, event: Event, exam: Record) -> None:
    if event == "ended" and exam.status == "canceled":
        for job in children_of(transaction.connection, exam.id, JOB):
            transaction.cancel(job.id)
        _sum_up_canceled(transaction, exam)
    elif event == "refiled":
        outdate_reviews(transaction.connection, exam.id)
    elif event == "amended":
        transaction.schedule(exam.id, result=None, state={})


def _photographs_changed(transaction: Transaction, exam: Record, event: Event) -> None:
    connection = transaction.connection
    jobs = outline_jobs(connection, [exam.id])[exam.id]
    # Only a deletion may take a signed review with it.
    if not jobs and (event == "deleted" or not latest_review(connection, exam.id)):
        transaction.delete(exam.id)
        return
    outdate_reviews(connection, exam.id)
    columns: dict[str, object] = {"result": None, "state": {}, "taken_at": visit_time(jobs) or exam.taken_at}
    if not exam.patient_id and len({job.patient_id for job in jobs}) == 1:
        # It held several patients' photographs, and now holds one's.
        columns["patient_id"] = jobs[0].patient_id
    if exam.status == "canceled" and event in ("left", "deleted"):
        exam = transaction.update(exam.id, **columns)
        _sum_up_canceled(transaction, exam)
    else:
        exam = transaction.schedule(exam.id, None if event == "created" else 0, **columns)
    transaction.announce("changed", exam)


def _shots(jobs: Sequence[Record]) -> Iterator[ExamJob]:
    """Each run takes the place of the one before it, whichever job it was asked of."""
    latest: dict[str | None, str] = {}
    for job in jobs:
        result = Result.model_validate(job.result) if job.result else None
        yield ExamJob(
            job.id, JobInput.model_validate(job.input).options, result, latest.get(job.photograph_id), job.ended
        )
        latest[job.photograph_id] = job.id
