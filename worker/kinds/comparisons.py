"""Comparisons: comparing two jobs once both have ended."""

from clinical.comparisons import refuse_unsuccessful
from clinical.progress import comparison_advanced
from core.screening.comparison.comparing import compare
from core.screening.comparison.renewal import on_equal_terms
from store.kinds import JOB
from store.records import Record, require_record
from store.store import Store
from store.tables import now
from store.transaction import Transaction
from worker.kinds.jobs import open_source
from worker.steps import Outcome

_WAIT_LIMITS_S = (0.2, 30)


def compare_jobs(store: Store, comparison: Record) -> Outcome:
    with store.read() as connection:
        first, second = (require_record(connection, comparison.clinic, JOB, each) for each in comparison.input["jobs"])
    refuse_unsuccessful(first, second)
    if not (first.ended and second.ended):
        shortest, longest = _WAIT_LIMITS_S
        waited_s = (now() - comparison.created_at).total_seconds()
        return Outcome(status="running", again_in_s=min(shortest + waited_s / 4, longest))
    with open_source(store, first) as earlier, open_source(store, second) as later:
        pair, files = on_equal_terms(earlier, later)
        return Outcome(result=compare(*pair), files=files)


def saved(transaction: Transaction, comparison: Record, _: Outcome) -> None:
    comparison_advanced(transaction, comparison)
