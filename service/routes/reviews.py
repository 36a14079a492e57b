"""The routes that sign and show an exam's reviews."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import Field

from clinical.reviews import ReviewFields, sign
from core.values import Frozen
from service.http.access import Authenticated
from service.http.envelope import Id
from service.http.idempotency import IdempotencyKey, uniqueness
from service.views.exams import Review
from store.errors import RefusedError
from store.kinds import EXAM
from store.records import require_record
from store.reviews import reviews_of, seen_by_signer

router = APIRouter(prefix="/v1/exams/{id}/reviews", tags=["Reviews"])


class Reviews(Frozen):
    """Newest first, and all of them."""

    data: list[Review]
    has_more: bool = False


class ReviewInFull(Review):
    seen: dict[str, Any] = Field(
        description="The exam's `patient_id`, `taken_at`, `protocol`, `result` and `history`, and under"
        " `jobs` each job's result, as the release of the day had them."
    )


@router.post("", status_code=201)
def create_review(
    caller: Authenticated, exam_id: Id, fields: ReviewFields, response: Response, idempotency_key: IdempotencyKey = None
) -> Review:
    """Sign a decision in the key's name. Answers 409 while the exam is being analysed, or if it has changed."""
    with caller.transaction() as transaction:
        exam = require_record(transaction.connection, caller.clinic, EXAM, exam_id)
        review, is_new = sign(transaction, exam, caller.key, fields, **uniqueness(idempotency_key, fields))
    response.headers["Location"] = f"{router.prefix.format(id=exam.id)}/{review.id}"
    if not is_new:
        response.headers["Idempotent-Replayed"] = "true"
    return Review.model_validate(review)


@router.get("")
def list_reviews(caller: Authenticated, exam_id: Id) -> Reviews:
    with caller.store.read() as connection:
        reviews = reviews_of(connection, caller.require(connection, EXAM, exam_id).id)
    return Reviews(data=[Review.model_validate(each) for each in reviews])


@router.get("/{review_id}")
def get_review(caller: Authenticated, exam_id: Id, review_id: str) -> ReviewInFull:
    """One review, with the results that its signer saw."""
    with caller.store.read() as connection:
        for review in reviews_of(connection, caller.require(connection, EXAM, exam_id).id):
            if review.id == review_id and (seen := seen_by_signer(connection, review.id)):
                return ReviewInFull.model_validate(vars(review) | {"seen": seen})
    raise RefusedError("not_found", "The exam has no review with this id.")
