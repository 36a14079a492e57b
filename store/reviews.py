"""Signed reviews. What was signed is never changed: only the flags that say how it stands are."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, fields
from datetime import date, datetime
from typing import Any, Literal

import sqlalchemy as sa

from store.tables import reviews

ReadingStage = Literal["first_reading", "second_reading", "arbitration"]
Outcome = Literal["urgent", "refer", "ungradable", "routine"]


@dataclass(frozen=True, kw_only=True)
class Review:
    id: str
    exam_id: str
    clinic: str
    number: int
    """Counts the exam's reviews from 1."""
    round: int
    """A first reading shares it with the second reading and the arbitration that follow."""
    stage: ReadingStage
    key_id: str
    person_id: str
    reviewer: str
    credential: str | None
    created_at: datetime
    outcome: Outcome
    note: str | None = field(repr=False)
    eyes: dict[str, Any]
    due_on: date | None
    triage: str | None
    """The level that the signer saw."""
    final: bool
    """It closed its round."""
    masked: bool
    """It is kept from whoever may yet be the second reader."""
    outdated: bool = False
    other_patient: bool = False
    """The exam has been refiled since."""
    unique_key: str | None = None
    fingerprint: str | None = None


_REVIEWS = sa.select(*(reviews.c[each.name] for each in fields(Review)))
_OF_EXAMS = _REVIEWS.where(reviews.c.exam_id.in_(sa.bindparam("ids", expanding=True))).order_by(reviews.c.number)


def add_review(connection: sa.Connection, review: Review, seen: dict[str, Any]) -> None:
    connection.execute(reviews.insert(), asdict(review) | {"seen": seen})


def reviews_of_each(connection: sa.Connection, exam_ids: Collection[str]) -> defaultdict[str, list[Review]]:
    """Oldest first, by the exam's id."""
    found = defaultdict(list)
    for row in connection.execute(_OF_EXAMS, {"ids": list(exam_ids)}):
        found[row.exam_id].append(Review(**row._asdict()))
    return found


def seen_by_signers(connection: sa.Connection, exam_id: str) -> dict[str, dict[str, Any]]:
    """By the review's id."""
    return dict(connection.execute(sa.select(reviews.c.id, reviews.c.seen).filter_by(exam_id=exam_id)).all())


def update_review(connection: sa.Connection, review_id: str, **columns: Any) -> None:
    connection.execute(reviews.update().where(reviews.c.id == review_id).values(columns))


def flag_reviews(connection: sa.Connection, exam_id: str, **flags: bool) -> None:
    connection.execute(reviews.update().where(reviews.c.exam_id == exam_id).values(flags))
