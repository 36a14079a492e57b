"""Which worker holds which record, and for how long."""

from collections import Counter
from datetime import timedelta

import sqlalchemy as sa

from store.clinic_order import IS_DUE, NOW, clinics_in_turn, note_turn
from store.database import upsert
from store.records import RECORD_COLUMNS, Lane, Record, get_record
from store.tables import now, records, workers

_MOST_URGENT = (
    sa.select(records.c.id)
    .where(records.c.lane == sa.bindparam("wanted_lane"), records.c.clinic == sa.bindparam("in_turn"), IS_DUE)
    .order_by(records.c.urgency, records.c.created_at)
    .limit(1)
    .with_for_update(skip_locked=True)
)
_CLAIM = (
    records.update()
    .where(records.c.id == _MOST_URGENT.scalar_subquery())
    .values(
        status="running",
        started_at=sa.func.coalesce(records.c.started_at, NOW),
        attempt=records.c.attempt + 1,
        # A due record that still names a worker is one whose lease ran out.
        interruptions=records.c.interruptions + sa.case((records.c.worker.is_(None), 0), else_=1),
    )
    .returning(*RECORD_COLUMNS)
)


def claim(connection: sa.Connection, lane: Lane, worker: str, lease_s: float) -> Record | None:
    """Take the most urgent record that is due, of the clinic whose turn it is."""
    for clinic in clinics_in_turn(connection, lane, worker):
        lease = {"worker": worker, "due_at": now() + timedelta(seconds=lease_s)}
        if row := connection.execute(_CLAIM, {"wanted_lane": lane, "in_turn": clinic, "now": now(), **lease}).first():
            note_turn(connection, lane, clinic)
            return Record.of(row)
    return None


def renew(connection: sa.Connection, held: Record, lease_s: float) -> None:
    # A decoder can keep the renewing thread from running, so each lost lease makes the next one longer.
    until = now() + timedelta(seconds=lease_s * (1 + held.interruptions))
    connection.execute(records.update().filter_by(id=held.id, attempt=held.attempt).values(due_at=until))


def still_holds(connection: sa.Connection, held: Record) -> bool:
    """The fence. A true answer stays true until the transaction ends."""
    current = get_record(connection, held.id, lock=True)
    return current is not None and current.attempt == held.attempt


def held_by(connection: sa.Connection, worker: str) -> list[Record]:
    """They stay so until the transaction ends."""
    held = [Record.of(row) for row in connection.execute(sa.select(*RECORD_COLUMNS).filter_by(worker=worker))]
    return [record for record in held if still_holds(connection, record)]


def report_alive(connection: sa.Connection, worker: str, lane: Lane, lease_s: float) -> None:
    until = {"alive_until": now() + timedelta(seconds=lease_s)}
    insert = upsert(connection, workers).values(name=worker, lane=lane, **until)
    connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_=until))


def live_workers(connection: sa.Connection, host: str | None = None) -> Counter[Lane]:
    """How many each lane has. A worker's name begins with its host's and a slash."""
    alive = sa.select(workers.c.lane).where(workers.c.alive_until > now())
    return Counter(
        connection.scalars(alive.where(workers.c.name.startswith(f"{host}/" if host else "", autoescape=True)))
    )


def lanes_to_wake(connection: sa.Connection) -> list[Lane]:
    """A lane for each idle worker that has work waiting for it."""
    holding = sa.select(records.c.worker).where(records.c.worker.is_not(None), ~IS_DUE)
    waiting = sa.exists().where(records.c.lane == workers.c.lane, IS_DUE)
    idle = sa.select(workers.c.lane).where(workers.c.alive_until > NOW, workers.c.name.not_in(holding), waiting)
    return list(connection.scalars(idle, {"now": now()}))
