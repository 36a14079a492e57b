"""Who reads a visit next: the first reading, the second, and arbitration."""

import random
from dataclasses import replace

import sqlalchemy as sa

from clinical.deliveries import notify
from clinical.holds import let_go
from clinical.issuing import report_on
from clinical.standing import is_milder, present_round, unreplaced, worst
from clinical.upkeep import outdate, relist
from clinical.visits import Passing, Visit, answer_passing, lock_visit, note_on_visit
from store.clinics import clinic_settings
from store.database import lock_clinic
from store.errors import RefusedError
from store.keys import Key, may
from store.records import Record, get_records
from store.reviews import Outcome, ReadingStage, Review, flag_reviews, update_review
from store.tables import now, worklist
from store.tallies import tally
from store.transaction import Transaction


def stage_for(visit: Visit, key: Key) -> ReadingStage:
    """The stage of this person's review if they signed now. Raises if they may not."""
    stage, signed = visit.standing.stage, visit.signed
    if stage == "analysing":
        raise RefusedError("not_ready", "The exam cannot be signed yet: its photographs are still being analysed.")
    if stage == "signed":
        # An arbitrator may amend their own decision. Anyone else starts a new round.
        is_own = signed and (signed.stage, signed.person_id) == ("arbitration", key.person)
        return "arbitration" if is_own and may(key, "arbitrate") else "first_reading"
    if stage == "arbitration" and not may(key, "arbitrate"):
        raise RefusedError("arbitrator_needed", "The exam waits for an arbitrator, and this key is not one's.")
    if key.person in visit.readers:
        raise RefusedError("already_read", "You have read this exam. The next reading must be another person's.")
    return stage


def may_sign(visit: Visit, key: Key) -> bool:
    try:
        return may(key, "sign") and bool(stage_for(visit, key))
    except RefusedError:
        return False


def closes_round(connection: sa.Connection, visit: Visit, stage: ReadingStage, outcome: Outcome) -> bool:
    """Whether a review is final. The visit must have been read without a key."""
    if stage == "arbitration":
        return True
    if stage == "second_reading":
        # A graver reading from before a change was hidden from this reader, so an arbitrator has to decide.
        unseen = worst(each.outcome for each in visit.every_review if each.masked)
        return outcome == present_round(visit.every_review)[0].outcome and not is_milder(outcome, than=unseen)
    percent = clinic_settings(connection, visit.exam.clinic).second_reading_percent
    if percent is None:
        return True
    known = worst([visit.triage, *(each.outcome for each in unreplaced(visit.every_review))])
    return outcome == "routine" and not is_milder(outcome, than=known) and 100 * random.random() >= percent


def apply_review(transaction: Transaction, exam: Record, review: Review) -> None:
    """Unmask, list, announce and report a review that has been added or has become final."""
    if not review.masked:
        flag_reviews(transaction.connection, exam.id, masked=False)
    if review.final:
        answer_passing(transaction, exam, review)
        tally(transaction.connection, exam.clinic, "review", review.outcome)
    let_go(transaction.connection, exam.id)
    relist(transaction, transaction.update(exam.id))
    notify(transaction, "exam.reviewed", exam)
    if review.final or review.outcome == "urgent":
        report_on(transaction, exam, review)


def pass_to_arbitrator(transaction: Transaction, exam: Record, key: Key, note: str) -> None:
    visit = lock_visit(transaction, exam)
    if visit.standing.stage == "analysing":
        raise RefusedError("not_ready", "The exam cannot be passed on yet: its photographs are still being analysed.")
    if visit.standing.stage == "signed":
        raise RefusedError("already_signed", "The exam has been signed.")
    if visit.standing.stage == "arbitration":
        raise RefusedError("already_passed", "The exam already waits for an arbitrator.")
    passing = Passing(person_id=key.person, passed_by=key.name or key.id, passed_at=now(), note=note)
    transaction.audit("pass", note_on_visit(transaction, exam, passing=passing))
    flag_reviews(transaction.connection, exam.id, masked=False)
    let_go(transaction.connection, exam.id)
    relist(transaction, exam)


def release_second_readings(transaction: Transaction, clinic: str) -> int:
    """Second reading is off. Each visit that waited for it is signed by its first reader, or by the graver of two.

    One that a grader passed to an arbitrator stays there. One with a graver reading from before a change, which its
    readers may not have seen, is read afresh. Returns how many were signed.
    """
    connection, released = transaction.connection, 0
    lock_clinic(connection, clinic)
    read_once = worklist.c.informed.is_not(None) | worklist.c.first_reader.is_not(None)
    waiting = sa.select(worklist.c.exam_id).filter_by(clinic=clinic, masked=False, signed_at=None).where(read_once)
    for exam_id in connection.scalars(waiting).all():
        (exam,) = get_records(connection, [exam_id])
        flag_reviews(connection, exam.id, masked=False)
        visit = relist(transaction, transaction.update(exam.id))
        readings = present_round(visit.every_review)
        if not readings or visit.state.passing:
            continue
        gravest = next(each for each in readings if each.outcome == worst(each.outcome for each in readings))
        unconfirmed = worst(each.outcome for each in unreplaced(visit.every_review) if not each.final)
        if is_milder(gravest.outcome, than=unconfirmed):
            outdate(transaction, exam)
            relist(transaction, exam)
        else:
            update_review(connection, gravest.id, final=True)
            apply_review(transaction, exam, replace(gravest, final=True))
            released += 1
    return released
