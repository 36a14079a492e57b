"""Keeps the worklist, and the counts of triage, in step with the records."""

from clinical.exams import triage_of
from clinical.history import DIFFERENT_EYE, history_of
from clinical.runs import DISPUTED_PATIENT, is_disputed, outline_jobs
from store.kinds import COMPARISON, EXAM, JOB
from store.records import Record, get_record
from store.tallies import tally
from store.transaction import Event, Transaction
from store.worklist import list_exam


def keep_listed(transaction: Transaction, event: Event, record: Record) -> None:
    if record.kind == EXAM and event in ("created", "changed", "refiled", "settled", "reviewed"):
        relist(transaction, record.id)
    elif record.kind == COMPARISON and event in ("ended", "deleted") and record.input.get("history_of"):
        relist(transaction, record.input["history_of"])


def count_triage(transaction: Transaction, event: Event, record: Record) -> None:
    if (record.kind, event) in ((JOB, "ended"), (EXAM, "triaged")) and (triage := triage_of(record)):
        tally(transaction.connection, record.clinic, f"{record.kind}_triage", triage["level"])


def relist(transaction: Transaction, exam_id: str) -> None:
    if exam := get_record(transaction.connection, exam_id):
        triage = triage_of(exam) or {"level": None, "reasons": ()}
        findings = {reason["code"] for reason in triage["reasons"]}
        if any(eye.is_different_eye for eye in history_of(transaction.connection, [exam_id])[exam_id].values()):
            findings.add(DIFFERENT_EYE)
        if any(map(is_disputed, outline_jobs(transaction.connection, [exam_id])[exam_id])):
            findings.add(DISPUTED_PATIENT)
        list_exam(transaction.connection, exam, triage["level"], findings)
