"""Whose turn it is: how a lane's workers are shared among clinics."""

from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

import sqlalchemy as sa

from store.database import upsert
from store.records import Lane, Urgency
from store.tables import clinics, now, records, turns, workers

NOW = sa.bindparam("now", type_=records.c.due_at.type)
IS_DUE = records.c.due_at.is_not(None) & (records.c.due_at <= NOW)

_LANE = sa.bindparam("wanted_lane", type_=records.c.lane.type)
_TRANSFER_LOCK = 0x5455524E
_NEVER = datetime.min.replace(tzinfo=UTC)
_FIRST_IN_LINE = (
    sa.select(records.c.urgency)
    .where(records.c.lane == _LANE, records.c.clinic == clinics.c.name, IS_DUE)
    .order_by(records.c.urgency, records.c.created_at)
    .limit(1)
    .correlate(clinics)
)
# More verdicts and triages than one patient's photographs account for.
_HAS_BACKLOG = _FIRST_IN_LINE.where(records.c.urgency < Urgency.NORMAL).offset(16).scalar_subquery().is_not(None)
_WAITING = (
    sa.select(clinics.c.name, _FIRST_IN_LINE.scalar_subquery(), _HAS_BACKLOG, turns.c.taken_at)
    .outerjoin(turns, (turns.c.clinic == clinics.c.name) & (turns.c.lane == _LANE))
    .where(_FIRST_IN_LINE.scalar_subquery().is_not(None))
)
_HELD = sa.select(records.c.worker, records.c.clinic, records.c.lane, records.c.due_at).where(
    records.c.worker.is_not(None)
)
_ALIVE = sa.select(workers.c.name).where(workers.c.lane == _LANE, workers.c.alive_until > NOW)


class _Waiting(NamedTuple):
    clinic: str
    urgency: int
    has_backlog: bool
    last_turn: datetime | None


def clinics_in_turn(connection: sa.Connection, lane: Lane, worker: str) -> list[str]:
    """Those that this worker may serve: the most urgent first, then who has fewest workers, then who waited longest.

    A backlog of verdicts is no more urgent than other clinics' analyses, or it would hold those up.
    """
    waiting = [_Waiting(*row) for row in connection.execute(_WAITING, {"wanted_lane": lane, "now": now()})]
    if waiting and lane == "transfer":
        waiting = _leaving_room(connection, waiting, worker)
    if len(waiting) < 2:
        return [each.clinic for each in waiting]
    held = Counter(_clinic_of_each_worker(connection, lane).values())
    places = (
        (Urgency.NORMAL if has_backlog else urgency, held[clinic], last_turn or _NEVER, clinic)
        for clinic, urgency, has_backlog, last_turn in waiting
    )
    return [place[-1] for place in sorted(places)]


def note_turn(connection: sa.Connection, lane: Lane, clinic: str) -> None:
    taken = {"taken_at": now()}
    insert = upsert(connection, turns).values(clinic=clinic, lane=lane, **taken)
    connection.execute(insert.on_conflict_do_update(index_elements=turns.primary_key, set_=taken))


def _leaving_room(connection: sa.Connection, waiting: list[_Waiting], worker: str) -> list[_Waiting]:
    """Any transfer may hang until its timeout. So a clinic takes a worker only if as many stay free as it already has.

    What has failed before counts one more, and so never takes the last.
    """
    if connection.dialect.name != "sqlite":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_TRANSFER_LOCK)))
    busy = _clinic_of_each_worker(connection, "transfer")
    others = set(connection.scalars(_ALIVE, {"wanted_lane": "transfer", "now": now()})) - {worker}
    held, free = Counter(busy.values()), len(others - busy.keys())
    return [each for each in waiting if not others or held[each.clinic] + (each.urgency == Urgency.BATCH) <= free]


def _clinic_of_each_worker(connection: sa.Connection, lane: Lane) -> dict[str, str]:
    """Filtered here, so that the database takes the short index of held records and not the whole queue's."""
    return {row.worker: row.clinic for row in connection.execute(_HELD) if row.lane == lane and row.due_at > now()}
