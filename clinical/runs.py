"""The runs of one photograph: its first job, its reruns, and the jobs of its corrected DICOM headers."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from clinical.filing import Details, merged
from clinical.jobs import JobInput, JobState, input_of, state_of
from store.errors import RefusedError
from store.kinds import JOB
from store.records import RECORD_COLUMNS, Record, by_age, children_of
from store.tables import records
from store.transaction import Transaction

_OPHTHALMIC_PHOTOGRAPHY = "1.2.840.10008.5.1.4.1.1.77.1.5."
_RUNS = sa.select(*RECORD_COLUMNS).where(records.c.photograph_id == sa.bindparam("id"))
_OUTLINES = sa.select(
    *records.c["id", "parent_id", "kind", "created_at", "input", "state"],
    *records.c["photograph_id", "taken_at", "verdict", "superseded_by", "ended_at"],
).where(records.c.parent_id.in_(sa.bindparam("ids", expanding=True)))


@dataclass(frozen=True)
class Run:
    """A job that counts for a visit, without its bulky result."""

    id: str
    photograph_id: str
    taken_at: datetime
    verdict: str | None
    superseded_by: str | None
    ended: bool
    given: JobInput
    state: JobState

    @property
    def details(self) -> Details:
        return merged(self.given, self.state.believed_details)


def runs_in(connection: sa.Connection, exam_ids: Collection[str]) -> defaultdict[str, list[Run]]:
    """Each exam's `clinical_jobs`, by the exam's id."""
    runs = defaultdict(list)
    for job in sorted(connection.execute(_OUTLINES, {"ids": list(exam_ids)}), key=by_age):
        if job.kind == JOB and not (given := input_of(job)).research:
            outline = job.id, job.photograph_id, job.taken_at, job.verdict, job.superseded_by
            runs[job.parent_id].append(Run(*outline, job.ended_at is not None, given, state_of(job)))
    return runs


def clinical_jobs(connection: sa.Connection, exam_id: str) -> list[Record]:
    """The jobs that count for an exam, oldest first."""
    return [job for job in children_of(connection, exam_id, JOB) if not is_research(job)]


def runs_of(connection: sa.Connection, job: Record) -> list[Record]:
    """Oldest first, with the job itself."""
    runs = map(Record.of, connection.execute(_RUNS, {"id": job.photograph_id}))
    return sorted(runs, key=by_age)


def current_runs(connection: sa.Connection, job: Record) -> list[Record]:
    """The runs of the job's photograph, except those whose DICOM header has been corrected since."""
    return [run for run in runs_of(connection, job) if not is_withdrawn(run)]


def details_of(job: Record) -> Details:
    """Each detail from the request, or else from a trusted DICOM header."""
    return merged(input_of(job), state_of(job).believed_details)


def is_research(job: Record) -> bool:
    return input_of(job).research


def is_dated(job: Record) -> bool:
    return input_of(job).is_dated


def is_withdrawn(job: Record) -> bool:
    return state_of(job).withdrawn


def refuse_withdrawn(job: Record) -> None:
    if is_withdrawn(job):
        detail = f"The job's DICOM header has been corrected since. Use {job.superseded_by}."
        raise RefusedError("superseded", detail, superseded_by=job.superseded_by)


def has_findings(job: Record) -> bool:
    """Whether it has ended with a result. A failed job still has the results of the analyses that worked."""
    return job.status in ("succeeded", "failed") and job.result_json is not None


def may_go_to_pacs(job: Record) -> bool:
    """The PACS files results under the header's patient, so that must be the job's patient."""
    state = state_of(job)
    return not (is_research(job) or state.withdrawn or state.refiled)


def has_dicom_results(job: Record) -> bool:
    """Whether there is something to send to the PACS."""
    given = input_of(job)
    if not (given.sop_instance_uid and has_findings(job) and may_go_to_pacs(job) and job.result):
        return False
    image = job.result["image"]
    # Other departments use the general classes too, and their studies must not be told to retake a wound photograph.
    is_ophthalmic = str(given.sop_class_uid).startswith(_OPHTHALMIC_PHOTOGRAPHY)
    return bool(image["dicom"]) and (is_ophthalmic or image["kind"] != "other")


def note_on_job(transaction: Transaction, job: Record, **changes: Any) -> Record:
    """Change some fields of the job's state."""
    return transaction.update(job.id, state=state_of(transaction.require(job)).but(**changes).stored)


def settle_runs(transaction: Transaction, job: Record) -> None:
    """The last run to have a verdict supersedes those before it."""
    runs = [run for run in current_runs(transaction.connection, job) if not is_research(run)]
    standing = max((place for place, run in enumerate(runs) if run.verdict), default=0)
    for place, run in enumerate(runs):
        if run.superseded_by != (successor := runs[standing].id if place < standing else None):
            transaction.update(run.id, superseded_by=successor)
