"""Signing a review of a visit as it stands."""

import secrets

from pydantic import ConfigDict, Field

from clinical.cautions import disagree, statements_in
from clinical.follow_up import DueOn
from clinical.grades import EyeGrades
from clinical.reading import apply_review, closes_round, stage_for
from clinical.seen import snapshot_of
from clinical.standing import is_milder, present_round, unreplaced, worst
from clinical.visits import Visit, lock_visit, read_visit
from core.values import Frozen
from store.errors import RefusedError
from store.keys import Key
from store.records import Record
from store.reviews import Outcome, Review, add_review
from store.tables import now
from store.transaction import Transaction, key_digest


class ReviewFields(Frozen):
    """A grader's decision."""

    model_config = ConfigDict(extra="forbid")

    outcome: Outcome
    note: str | None = Field(
        default=None, max_length=4000, description="It is printed in the report. Softening an earlier review needs one."
    )
    eyes: EyeGrades = EyeGrades()
    version: str | None = Field(
        default=None,
        max_length=64,
        description="The exam's `version` as the signer saw it. An outcome milder than `standing.level` needs it.",
    )
    due_on: DueOn | None = Field(
        default=None, description="When the follow-up is due; by default, the clinic's interval."
    )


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
    connection, visit = transaction.connection, lock_visit(transaction, exam)
    earlier = visit.every_review
    for repeated in earlier:
        if unique_key and (repeated.key_id, repeated.unique_key) == (key.id, key_digest(unique_key)):
            if repeated.fingerprint != fingerprint:
                raise RefusedError("idempotency_key_reused", "This Idempotency-Key was used with a different request.")
            return repeated, False
    if fields.version not in (None, visit.version):
        raise RefusedError("exam_changed", "The exam has changed or been signed since you read it. Look at it again.")
    stage, as_seen = stage_for(visit, key), read_visit(connection, visit.exam, key)
    _refuse_contradiction(visit, fields)
    _refuse_softening_unseen(as_seen, visit, fields)
    final = closes_round(connection, visit, stage, fields.outcome)
    continues_round = present_round(earlier) and not visit.signed
    review = Review(
        id=f"review_{secrets.token_hex(12)}",
        exam_id=visit.id,
        clinic=exam.clinic,
        number=len(earlier) + 1,
        round=earlier[-1].round + (not continues_round) if earlier else 1,
        stage=stage,
        key_id=key.id,
        person_id=key.person,
        reviewer=key.name or key.id,
        credential=key.credential,
        created_at=now(),
        outcome=fields.outcome,
        note=fields.note,
        eyes=fields.eyes.model_dump(mode="json"),
        due_on=fields.due_on,
        triage=visit.triage,
        final=final,
        masked=stage == "first_reading" and not final,
        unique_key=key_digest(unique_key),
        fingerprint=fingerprint,
    )
    add_review(connection, review, snapshot_of(connection, as_seen).model_dump(mode="json"))
    transaction.audit("review", visit.exam)
    apply_review(transaction, visit.exam, review)
    return review, True


def _refuse_contradiction(visit: Visit, fields: ReviewFields) -> None:
    grades, result = fields.eyes.by_eye, visit.result
    absent = next((eye for eye in grades if result and getattr(result.eyes, eye).absent), None)
    if absent and grades[absent].says_what_was_seen:
        raise RefusedError("eye_absent", f"The {absent} eye is recorded as absent, so it cannot be graded.", eye=absent)
    least = fields.eyes.model_copy(update={absent: None} if absent else {}).mildest_outcome
    if is_milder(fields.outcome, than=least):
        raise RefusedError("milder_than_grades", f"These grades allow no outcome milder than {least}.", least=least)
    if fields.outcome != "routine":
        return
    photographs = result.photographs if result else ()
    accounted_for = {absent, *(each.eye for each in photographs if each.use not in ("external", "rerun"))}
    if eye := next((eye for eye in grades if eye not in accounted_for), None):
        detail = f"Routine needs a photograph of the {eye} eye, or that eye recorded as `absent_eye`."
        raise RefusedError("eye_missing", detail, eye=eye)
    statements = statements_in(visit.given, visit.runs)
    stated = (
        [value for each in statements if (value := getattr(each, name))] for name in ("patient_name", "birth_date")
    )
    if all(map(disagree, stated)):
        detail = "The photographs bear different names and birth dates. Correct or move them before signing routine."
        raise RefusedError("two_people", detail)


def _refuse_softening_unseen(as_seen: Visit, visit: Visit, fields: ReviewFields) -> None:
    """Compare only with the reviews that this reader may see, so that a refusal reveals no masked reading."""
    standing = [each.outcome for each in unreplaced(visit.every_review) if each in as_seen.reviews]
    # A hidden triage counts as the worst, whatever it is.
    triage = "urgent" if as_seen.triage_hidden else visit.triage
    if fields.version is None and is_milder(fields.outcome, than=worst([triage, *standing])):
        detail = "An outcome that may be milder than the exam's level needs the `version` that you saw."
        raise RefusedError("version_required", detail, level=as_seen.standing.level)
    if not (fields.note or "").strip() and is_milder(fields.outcome, than=worst(standing)):
        detail = f"An outcome milder than an earlier review's, {worst(standing)}, needs a `note` that says why."
        raise RefusedError("note_required", detail, earlier=worst(standing))
