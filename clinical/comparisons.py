"""Accepting a pair of jobs for comparison."""

from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from clinical.runs import has_findings, is_dated
from core.values import Eye, Frozen
from store.errors import RefusedError
from store.kinds import COMPARISON
from store.records import Draft, Record, Urgency, count_unfinished
from store.store import Store


class ComparisonInput(Frozen):
    """Two of the clinic's jobs."""

    model_config = ConfigDict(extra="forbid")

    jobs: list[Annotated[str, Field(max_length=64)]] = Field(
        min_length=2, max_length=2, description="The earlier visit's job, then the later's. They may still be running."
    )

    @model_validator(mode="after")
    def _differ(self) -> Self:
        if self.jobs[0] == self.jobs[1]:
            raise ValueError("a job cannot be compared with itself")
        return self


class Pair(ComparisonInput):
    """As stored. One that was made unasked names the exam, and the eye, whose history it is."""

    history_of: str | None = None
    eye: Eye | None = None


def in_order_taken(first: Record, second: Record) -> tuple[Record, Record]:
    """The caller's order stands unless both are dated: an old photograph may have been received late."""
    dated = is_dated(first) and is_dated(second)
    is_reversed = dated and first.taken_at and second.taken_at and first.taken_at > second.taken_at
    return (second, first) if is_reversed else (first, second)


def draft_comparison(store: Store, first: Record, second: Record) -> Draft:
    refuse_unsuccessful(first, second)
    draft = draft_pair(first, second)
    with store.read() as connection:
        waiting = count_unfinished(connection, first.clinic, COMPARISON, batch=draft.urgency == Urgency.BATCH)
    if waiting >= store.settings.max_queued_jobs:
        raise RefusedError("queue_full", "Too many of the clinic's comparisons are waiting.")
    return draft


def draft_pair(first: Record, second: Record, *, history_of: str | None = None, eye: Eye | None = None) -> Draft:
    return Draft(
        kind=COMPARISON,
        clinic=first.clinic,
        input=Pair(jobs=[first.id, second.id], history_of=history_of, eye=eye),
        # No more urgent than its unfinished jobs, so that they are taken first.
        urgency=Urgency(max(Urgency.NORMAL, second.urgency, Urgency.NORMAL if first.ended else first.urgency)),
    )


def refuse_unsuccessful(first: Record, second: Record) -> None:
    for place, job in (("first", first), ("second", second)):
        if job.ended and not has_findings(job):
            raise RefusedError("job_unsuccessful", f"The {place} job cannot be compared: its status is {job.status}.")
