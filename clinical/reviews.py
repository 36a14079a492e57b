"""Signing a review of an exam as it stands."""

import hashlib
import json
import secrets
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from pydantic import ConfigDict, Field

from clinical.exams import is_settled, refuse_several_patients, triage_of
from clinical.history import history_of
from clinical.runs import clinical_jobs
from core.pipeline.triage import Level
from core.values import Frozen
from store.errors import RefusedError
from store.keys import Key
from store.records import Record
from store.reviews import Review, add_review, reviews_of
from store.tables import now
from store.tallies import tally
from store.transaction import Transaction, key_digest


class EyeGrade(Frozen):
    """A null value was not graded."""

    model_config = ConfigDict(extra="forbid")

    retinopathy_grade: int | None = Field(
        default=None, ge=0, le=4, strict=True, description="0 none to 4 proliferative."
    )
    maculopathy: bool | None = None


class EyeGrades(Frozen):
    model_config = ConfigDict(extra="forbid")

    left: EyeGrade | None = None
    right: EyeGrade | None = None


class ReviewFields(Frozen):
    """A grader's decision."""

    model_config = ConfigDict(extra="forbid")

    outcome: Level
    note: str | None = Field(default=None, max_length=4000, description="It is printed in the report.")
    eyes: EyeGrades = EyeGrades()
    version: str | None = Field(
        default=None, max_length=64, description="The exam's `version` as the signer saw it. If it has changed, 409."
    )


def exam_version(exam: Record, job_ids: Sequence[str], latest: Review | None) -> str:
    """Changes with the exam's photographs, patient, date, protocol or result, and with each review."""
    state = job_ids, exam.patient_id, str(exam.taken_at), exam.input["protocol"], exam.result_json
    return hashlib.sha256(json.dumps([state, latest and (latest.id, latest.outdated)]).encode()).hexdigest()[:20]


def sign(
    transaction: Transaction,
    exam: Record,
    key: Key,
    fields: ReviewFields,
    *,
    unique_key: str | None = None,
    fingerprint: str | None = None,
) -> tuple[Review, bool]:
    """The review, and whether it is new rather than an earlier one with the same unique key."""
    connection, exam = transaction.connection, transaction.require(exam)
    earlier, jobs = reviews_of(connection, exam.id), clinical_jobs(connection, exam.id)
    for repeated in earlier:
        if unique_key and (repeated.key_id, repeated.unique_key) == (key.id, key_digest(unique_key)):
            if repeated.fingerprint != fingerprint:
                raise RefusedError("idempotency_key_reused", "This Idempotency-Key was used with a different request.")
            return repeated, False
    if fields.version not in (None, exam_version(exam, [job.id for job in jobs], next(iter(earlier), None))):
        raise RefusedError("exam_changed", "The exam has changed or been signed since you read it. Look at it again.")
    if not is_settled(exam):
        raise RefusedError("not_ready", "The exam cannot be signed yet: its photographs are still being analysed.")
    refuse_several_patients(transaction.connection, exam)
    triage = triage_of(exam)
    review = Review(
        id=f"review_{secrets.token_hex(12)}",
        exam_id=exam.id,
        number=len(earlier) + 1,
        clinic=exam.clinic,
        key_id=key.id,
        reviewer=key.name or key.id,
        created_at=now(),
        outcome=fields.outcome,
        note=fields.note,
        eyes=fields.eyes.model_dump(),
        triage=triage["level"] if triage else None,
        outdated=False,
        unique_key=key_digest(unique_key),
        fingerprint=fingerprint,
    )
    add_review(connection, review, exam_as_seen(connection, exam, jobs))
    transaction.audit("review", exam)
    tally(connection, exam.clinic, "review", review.outcome)
    transaction.announce("reviewed", transaction.update(exam.id))
    return review, True


def exam_as_seen(connection: sa.Connection, exam: Record, jobs: Sequence[Record]) -> dict[str, Any]:
    """What a review keeps, and what a report is made from. Not the reference, which may name the wrong person."""
    history = history_of(connection, [exam.id])[exam.id]
    return {
        "patient_id": exam.patient_id,
        "taken_at": exam.taken_at and exam.taken_at.isoformat(),
        "protocol": exam.input["protocol"],
        "result": exam.result,
        "jobs": {job.id: job.result for job in jobs},
        "history": {eye: each.model_dump(mode="json") for eye, each in history.items()},
    }
