"""Each visit's triage beside the outcome that was signed, for measuring the one against the other."""

from typing import Any, NamedTuple

import sqlalchemy as sa

from store.reviews import Outcome
from store.tables import records, worklist


class TriageAndOutcome(NamedTuple):
    triage: dict[str, Any] | None
    outcome: Outcome | None
    """None until the reading is finished, and again once the review is outdated."""


def triages_and_outcomes(connection: sa.Connection, clinic: str, site: str | None) -> list[TriageAndOutcome]:
    """With no site, of all the clinic's visits."""
    visits = sa.select(records.c.result["triage"], worklist.c.outcome).where(
        records.c.id == worklist.c.exam_id, worklist.c.clinic == clinic, ~worklist.c.masked
    )
    if site:
        visits = visits.where(worklist.c.site == site)
    return [TriageAndOutcome(*row) for row in connection.execute(visits)]
