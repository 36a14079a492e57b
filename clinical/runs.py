"""The runs of one photograph: its first job, its reruns, and the jobs of its corrected DICOM headers."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import sqlalchemy as sa

from store.kinds import JOB
from store.patients import Identity, Patient, get_patient
from store.records import RECORD_COLUMNS, Draft, Record, by_age, children_of
from store.tables import records
from store.transaction import Transaction

# Keys of a job's `state`.
FROM_PACS = "from_pacs"
HEADER_PATIENT = "header_patient"
HEADER_VERSION = "header_version"
_REFILED = "refiled"
_DISPUTED = "disputed"

DISPUTED_PATIENT = "disputed_patient"
"""The warning of an exam that has a disputed job."""

_RUNS = sa.select(*RECORD_COLUMNS).where(records.c.photograph_id == sa.bindparam("id"))
_OUTLINES = sa.select(
    *records.c["id", "parent_id", "kind", "created_at", "input", "state", "patient_id", "taken_at"]
).where(records.c.parent_id.in_(sa.bindparam("ids", expanding=True)))


def is_research(job: Record | sa.Row[Any]) -> bool:
    return bool(job.input.get("research"))


def is_dated(job: Record | sa.Row[Any]) -> bool:
    """Its request or its file says when it was taken."""
    return job.input.get("taken_at_source") in ("request", "file")


def is_withdrawn(job: Record) -> bool:
    """Its DICOM header has been corrected since. It then belongs to the new header's job, and is erased with it."""
    return job.second_parent_id is not None


def is_disputed(job: Record | sa.Row[Any]) -> bool:
    """Since its patient was corrected, a DICOM header has named another, and nobody has said who is right."""
    return bool(job.state.get(_DISPUTED))


def has_findings(job: Record) -> bool:
    """It has run its course. When one analysis fails, the others' results stand."""
    return job.status in ("succeeded", "failed") and job.result_json is not None


def may_go_to_pacs(job: Record) -> bool:
    """Results are filed there under the header's patient, which must still be believed."""
    return not (is_research(job) or is_withdrawn(job) or job.state.get(_REFILED))


def state_under(state: Mapping[str, Any], patient: Patient | None) -> dict[str, Any]:
    """A job's state once it is refiled under this patient. A header that names nobody cannot bear that out."""
    return {**state, _REFILED: not state.get(HEADER_PATIENT) or names_another(state, patient)}


def state_on_joining(connection: sa.Connection, job: Draft, exam: Record) -> dict[str, Any]:
    """A new job's state. A header that names nobody is taken for its exam's patient's, unless its study was refiled."""
    state, study = job.columns["state"], job.columns.get("study_instance_uid")
    if not state.get(HEADER_PATIENT) and not (study and _is_refiled(connection, study, exam)):
        return dict(state)
    return state_under(state, get_patient(connection, exam.patient_id))


def _is_refiled(connection: sa.Connection, study: str, exam: Record) -> bool:
    """Whether the exam's patient may be another than the one whom the study came with."""
    if exam.study_instance_uid and exam.patient_id:
        return True
    jobs = outline_jobs(connection, [exam.id])[exam.id]
    return any(job.state.get(_REFILED) and job.input.get("study_instance_uid") == study for job in jobs)


def names_another(state: Mapping[str, Any], patient: Patient | None) -> bool:
    """Whether the header of the job with this state names somebody, and not this patient."""
    agreeing = (None, patient.identity.digest, Identity(patient.identifier).digest) if patient else (None,)
    return state.get(HEADER_PATIENT) not in agreeing


def runs_of(connection: sa.Connection, job: Record) -> list[Record]:
    """Oldest first, with the job itself."""
    runs = map(Record.of, connection.execute(_RUNS, {"id": job.photograph_id}))
    return sorted(runs, key=by_age)


def current_runs(connection: sa.Connection, job: Record) -> list[Record]:
    """Those of its photograph's present header."""
    return [run for run in runs_of(connection, job) if not is_withdrawn(run)]


def clinical_jobs(connection: sa.Connection, exam_id: str) -> list[Record]:
    """The jobs that count for an exam, oldest first."""
    return [job for job in children_of(connection, exam_id, JOB) if not is_research(job)]


def outline_jobs(connection: sa.Connection, exam_ids: Collection[str]) -> defaultdict[str, list[sa.Row[Any]]]:
    """Each exam's `clinical_jobs`, without their bulky results."""
    outlines = defaultdict(list)
    for row in sorted(connection.execute(_OUTLINES, {"ids": list(exam_ids)}), key=by_age):
        if row.kind == JOB and not is_research(row):
            outlines[row.parent_id].append(row)
    return outlines


def withdraw(transaction: Transaction, run: Record, corrected: Record) -> None:
    """Take a run out of its exam, and stop it, in favour of the job of a corrected header."""
    transaction.update(run.id, parent_id=None, second_parent_id=corrected.id, superseded_by=corrected.id)
    transaction.cancel(run.id)
    transaction.audit("supersede", run)
    transaction.announce("left", run)


def dispute(transaction: Transaction, job: Record, header: Mapping[str, Any]) -> None:
    """Have a person look if the `header`, as a job's state has it, contradicts the filing, unless one already has."""
    for run in current_runs(transaction.connection, job):
        if _DISPUTED not in run.state and names_another(header, get_patient(transaction.connection, run.patient_id)):
            transaction.audit("dispute", run)
            transaction.announce("disputed", transaction.update(run.id, state=run.state | {_DISPUTED: True}))


def settle_disputes(transaction: Transaction, jobs: Iterable[Record]) -> None:
    for job in filter(is_disputed, jobs):
        transaction.announce("disputed", transaction.update(job.id, state=job.state | {_DISPUTED: False}))


def settle_runs(transaction: Transaction, job: Record) -> None:
    """The last run to have a verdict supersedes those before it."""
    runs = [run for run in current_runs(transaction.connection, job) if not is_research(run)]
    standing = max((place for place, run in enumerate(runs) if run.verdict), default=0)
    for place, run in enumerate(runs):
        if run.superseded_by != (successor := runs[standing].id if place < standing else None):
            transaction.update(run.id, superseded_by=successor)
