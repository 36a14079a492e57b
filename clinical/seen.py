"""What a review's signer saw. It is stored with the review, less whatever is moved or erased later."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from pydantic import Field

from clinical.cautions import Code
from clinical.history import EyeHistory
from clinical.runs import clinical_jobs
from clinical.visits import Visit
from core.values import Eye, Frozen
from store.reviews import Review, seen_by_signers, update_review


class Seen(Frozen):
    """The exam as a signer saw it, less whatever has been moved or erased since."""

    patient_id: str | None = Field(description="Null once the exam has been refiled.")
    taken_at: datetime
    protocol: str | None
    result: dict[str, Any] | None = Field(description="As the release of the day had it. Null if a job has gone.")
    jobs: dict[str, dict[str, Any] | None] = Field(description="Each job's result.")
    history: dict[Eye, EyeHistory]


class Snapshot(Frozen):
    """A review's `seen` column. It only points to comparisons, since they hold an earlier visit's findings."""

    protocol: str | None
    result: dict[str, Any] | None
    jobs: dict[str, dict[str, Any] | None]
    comparisons: tuple[str, ...] = ()
    warnings: tuple[tuple[Code, Eye | None], ...] = ()

    def without(self, job_ids: Collection[str]) -> "Snapshot":
        """The exam's result goes too, since it sums up those jobs' findings."""
        jobs = {job_id: result for job_id, result in self.jobs.items() if job_id not in job_ids}
        return self if jobs == self.jobs else self.model_copy(update={"jobs": jobs, "result": None})


def snapshot_of(connection: sa.Connection, visit: Visit) -> Snapshot:
    return Snapshot(
        protocol=visit.given.protocol,
        result=visit.exam.result,
        jobs={job.id: job.result for job in clinical_jobs(connection, visit.id)},
        comparisons=tuple(each.comparison_id for each in visit.history.values() if each.result),
        warnings=visit.state.warning_codes,
    )


def seen_in(connection: sa.Connection, visit: Visit, review: Review | None) -> Seen:
    """What this review saw, or with None what one would see now."""
    stored = review and seen_by_signers(connection, visit.id).get(review.id)
    kept = Snapshot.model_validate(stored) if stored else snapshot_of(connection, visit)
    return Seen(
        patient_id=None if review and review.other_patient else visit.exam.patient_id,
        taken_at=visit.exam.taken_at,
        protocol=kept.protocol,
        result=kept.result,
        jobs=kept.jobs,
        history={eye: each for eye, each in visit.history.items() if each.comparison_id in kept.comparisons},
    )


def is_in_doubt(connection: sa.Connection, visit: Visit, review: Review) -> bool:
    """Whether the visit has lost a photograph or gained a warning since the review, which may be of other eyes."""
    if not review.outdated:
        return False
    kept = Snapshot.model_validate(seen_by_signers(connection, visit.id)[review.id])
    return kept.result is None or not set(visit.state.warning_codes) <= set(kept.warnings)


def forget_jobs(connection: sa.Connection, exam_id: str, job_ids: Collection[str]) -> None:
    """Take jobs that have left the exam out of what its reviews saw."""
    for review_id, stored in seen_by_signers(connection, exam_id).items():
        kept = Snapshot.model_validate(stored)
        if not kept.jobs.keys().isdisjoint(job_ids):
            update_review(connection, review_id, seen=kept.without(job_ids).model_dump(mode="json"))
