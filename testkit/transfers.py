"""Making a programme's deliveries when a test says so."""

import sqlalchemy as sa

from store.tables import records


def drop_transfers(programme):
    """Tests share one store, and leave transfers that are not meant to be made."""
    with programme.store.transaction() as transaction:
        for left in transaction.connection.scalars(_unfinished()).all():
            transaction.cancel(left)


def transfer(programme):
    """One attempt at each that waits, whatever its delay."""
    with programme.store.transaction() as transaction:
        for waiting in transaction.connection.scalars(_unfinished().filter_by(clinic=programme.clinic)).all():
            transaction.schedule(waiting)
    programme.work("transfer")


def deliveries_to(programme, target):
    """Oldest first."""
    return [each for each in programme.get("/v1/deliveries", limit=100)["data"] if each["target"] == target][::-1]


def _unfinished():
    return sa.select(records.c.id).filter_by(lane="transfer", ended_at=None)
