"""What is to happen after a visit, and whether it has."""

from collections.abc import Collection
from datetime import date, timedelta
from typing import Literal, get_args

import sqlalchemy as sa

from store.tables import Moment, Text, metadata, now

Kind = Literal["recall", "referral"]
State = Literal["open", "booked", "attended", "missed", "declined"]
FollowUpFilter = Literal[State, Kind, "pending", "overdue"]

PENDING = ("open", "booked", "missed")
"""The states in which the patient has yet to be seen, and has not said no."""

_KEPT_OVERDUE = timedelta(days=365)

follow_ups = sa.Table(
    "follow_ups",
    metadata,
    sa.Column("exam_id", Text, sa.ForeignKey("records.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("clinic", Text, nullable=False),
    sa.Column("kind", Text, nullable=False),
    sa.Column("outcome", Text, nullable=False),
    sa.Column("emergency", sa.Boolean, nullable=False),
    sa.Column("due_on", sa.Date, nullable=False),
    # The day that the report gives. It stays when staff move the other.
    sa.Column("signed_due_on", sa.Date, nullable=False),
    # The end of `due_on` at the visit's site.
    sa.Column("overdue_at", Moment, nullable=False),
    sa.Column("state", Text, nullable=False),
    # Set while a later visit is what closes a recall, so that it can open again if that visit was somebody else's.
    sa.Column("state_before_return", Text),
    # A later visit at another site closes a recall too, but only for the keys that may know of that visit.
    sa.Column("returned_elsewhere", sa.Boolean, nullable=False, default=False),
    sa.Column("note", Text),
    sa.Column("updated_at", Moment, nullable=False),
    sa.Index("follow_ups_by_due", "clinic", "due_on", "exam_id", "state", "kind", "overdue_at", "returned_elsewhere"),
    sa.Index("follow_ups_by_outcome", "outcome", "state", "overdue_at", "clinic"),
)


def state_for(site: str | None) -> sa.ColumnElement[str]:
    """The state as a key of this site, or of none, sees it."""
    is_closed = follow_ups.c.returned_elsewhere & follow_ups.c.state.in_(PENDING)
    return follow_ups.c.state if site else sa.case((is_closed, "attended"), else_=follow_ups.c.state)


def is_overdue(state: sa.ColumnElement[str] = follow_ups.c.state) -> sa.ColumnElement[bool]:
    """The default will do for referrals, whose state is the same for every key."""
    return state.in_(PENDING) & (follow_ups.c.overdue_at <= now())


def matching(
    filters: Collection[FollowUpFilter] | None, due_before: date | None, site: str | None = None
) -> list[sa.ColumnElement[bool]]:
    """A search's conditions. Any of the states named will do, and a kind narrows them."""
    named, state = set(filters or ()), state_for(site)
    kinds = [follow_ups.c.kind == kind for kind in get_args(Kind) if kind in named]
    states = [state == each for each in get_args(State) if each in named]
    states += [state.in_(PENDING)] if "pending" in named else []
    states += [is_overdue(state)] if "overdue" in named else []
    days = [follow_ups.c.due_on < due_before] if due_before else []
    return [sa.or_(*alternatives) for alternatives in (kinds, states, days) if alternatives]


def awaits_referral(exam_id: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    """Whether retention has to leave the exam, so that its patient stays on the list."""
    return sa.exists().where(
        follow_ups.c.exam_id == exam_id,
        *matching(("referral", "pending"), None),
        follow_ups.c.overdue_at > now() - _KEPT_OVERDUE,
    )
