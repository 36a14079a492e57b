"""The routes that sign and show an exam's reviews."""

from fastapi import APIRouter, Depends, Response

from clinical.reviews import ReviewFields, sign
from clinical.seen import Seen, seen_in
from clinical.visits import lock_visit, read_visit
from core.values import Frozen
from service.http.access import Authenticated
from service.http.envelope import Id
from service.http.idempotency import IdempotencyKey, uniqueness
from service.views.exams import Review
from store.errors import RefusedError
from store.kinds import EXAM
from store.records import no_such


async def _require_exam(caller: Authenticated, exam_id: Id) -> None:
    await caller.shared.reader.query(lambda connection: caller.require_unnoted(connection, EXAM, exam_id))


EXAM_FIRST = [Depends(_require_exam)]
"""A route's `dependencies`, with which an exam that the key may not know of is a 404 whatever the body is."""

router = APIRouter(prefix="/v1/exams/{id}/reviews", tags=["Reviews"])


class Reviews(Frozen):
    """Newest first, and all that the key may see."""

    data: list[Review]
    has_more: bool = False


class ReviewInFull(Review):
    seen: Seen


@router.post("", status_code=201, dependencies=EXAM_FIRST)
def create_review(
    caller: Authenticated, exam_id: Id, fields: ReviewFields, response: Response, idempotency_key: IdempotencyKey = None
) -> Review:
    """Sign a decision in the key's name. Answers 409 while the exam is being analysed, or if it has changed."""
    with caller.transaction() as transaction:
        exam = caller.require_unnoted(transaction.connection, EXAM, exam_id)
        review, is_new = sign(transaction, exam, caller.key, fields, **uniqueness(idempotency_key, fields))
        visit = lock_visit(transaction, exam)
    response.headers["Location"] = f"{router.prefix.format(id=exam.id)}/{review.id}"
    if not is_new:
        response.headers["Idempotent-Replayed"] = "true"
    return Review.of(review, visit)


@router.get("")
def list_reviews(caller: Authenticated, exam_id: Id) -> Reviews:
    with caller.store.read() as connection:
        return Reviews(
            data=Review.all_of(read_visit(connection, caller.require(connection, EXAM, exam_id), caller.key))
        )


@router.get("/{review_id}")
def get_review(caller: Authenticated, exam_id: Id, review_id: str) -> ReviewInFull:
    """One review, with the results that its signer saw."""
    with caller.store.read() as connection:
        visit = read_visit(connection, caller.require(connection, EXAM, exam_id), caller.key)
        review = next((each for each in visit.reviews if each.id == review_id), None)
        if review is None:
            raise no_such("review")
        if visit.triage_hidden:
            raise RefusedError("triage_hidden", "What the software found is shown once you have graded the exam.")
        return ReviewInFull.of(review, visit, seen=seen_in(connection, visit, review))
