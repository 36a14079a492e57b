"""What follows when a piece of work has advanced, ended or been canceled."""

from clinical.comparisons import Pair
from clinical.deliveries import notify, send_results
from clinical.jobs import input_of
from clinical.runs import clinical_jobs, has_dicom_results, is_research, runs_in, settle_runs
from clinical.summing import result_of, result_of_failure
from clinical.upkeep import refresh_patient, relist
from clinical.visits import has_triage, note_on_visit, state_of
from store.kinds import JOB
from store.records import Record, children_of, get_record
from store.tallies import tally
from store.transaction import Transaction


def job_advanced(transaction: Transaction, job: Record, *, gave_verdict: bool) -> None:
    """It has given its verdict or its triage, or has ended."""
    if gave_verdict:
        notify(transaction, "job.verdict_ready", job)
        if input_of(job).rerun_of:
            settle_runs(transaction, job)
    if job.ended:
        notify(transaction, "job.ended", job)
        _count_triage(transaction, job)
        if has_dicom_results(job):
            send_results(transaction, job)
    exam = get_record(transaction.connection, job.parent_id) if job.parent_id and not is_research(job) else None
    if exam and exam.status != "canceled":
        transaction.schedule(exam.id)


def exam_advanced(transaction: Transaction, exam: Record, *, summed_up: bool) -> None:
    """With `summed_up`, its result takes account of its jobs as they now are."""
    connection, was_settled = transaction.connection, state_of(exam).settled
    if exam.status == "failed" and not was_settled:
        result = result_of_failure(exam, clinical_jobs(connection, exam.id))
        exam, summed_up = transaction.update(exam.id, result=result.model_dump(mode="json")), True
    if summed_up and not was_settled and all(run.ended for run in runs_in(connection, [exam.id])[exam.id]):
        exam = note_on_visit(transaction, exam, settled=True, carried=None)
        refresh_patient(transaction, exam)
        if _count_triage(transaction, exam):
            notify(transaction, "exam.triaged", exam)
    elif summed_up and has_triage(exam):
        relist(transaction, exam)
    if exam.ended:
        notify(transaction, "exam.ended", exam)


def comparison_advanced(transaction: Transaction, comparison: Record) -> None:
    exam_id = Pair.model_validate(comparison.input).history_of
    if comparison.ended and exam_id and (exam := get_record(transaction.connection, exam_id)):
        # Whoever waits on the exam is to see its history.
        relist(transaction, transaction.update(exam.id))


def cancel_job(transaction: Transaction, job: Record) -> None:
    if canceled := transaction.cancel(job.id):
        job_advanced(transaction, canceled, gave_verdict=False)


def cancel_visit(transaction: Transaction, exam: Record) -> None:
    """No step runs for a canceled exam, but what its photographs have shown must still reach the graders."""
    connection, canceled = transaction.connection, transaction.cancel(exam.id)
    if canceled is None:
        return
    for job in children_of(connection, exam.id, JOB):
        cancel_job(transaction, job)
    if not state_of(canceled).settled:
        result = result_of(connection, canceled, clinical_jobs(connection, exam.id))
        canceled = transaction.update(exam.id, result=result.model_dump(mode="json"))
    exam_advanced(transaction, canceled, summed_up=True)


def _count_triage(transaction: Transaction, record: Record) -> bool:
    """False if it has none."""
    if triage := (record.result or {}).get("triage"):
        tally(transaction.connection, record.clinic, f"{record.kind}_triage", triage["level"])
    return bool(triage)
