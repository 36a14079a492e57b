"""Choosing the earlier photograph that each eye of a visit is compared with."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import get_args

import sqlalchemy as sa

from clinical.comparisons import Pair, draft_pair
from clinical.history import history_of
from clinical.runs import has_findings
from clinical.visits import state_of
from core.screening.exams.result import ExamResult
from core.values import Eye, RetinalField
from store.kinds import COMPARISON, EXAM
from store.records import RECORD_COLUMNS, Record, Urgency, get_record
from store.tables import records
from store.transaction import Transaction

# How many visits are looked through, backwards for an accepted one and forwards for those that a change affects.
_REACH = 12
# A visit this soon after another is the same occasion, and must not hide what has changed since the one before.
_SAME_OCCASION = timedelta(hours=12)
_FIELDS_BY_WORTH: tuple[RetinalField, ...] = ("macula", "disc", "temporal", "other")


def trace_history(transaction: Transaction, exam: Record, *, batch: bool = False) -> None:
    """Have each eye compared with its last accepted visit, unless it already is."""
    connection = transaction.connection
    present = history_of(connection, [exam.id])[exam.id]
    if not state_of(exam).settled:
        # Its best shots are not known yet, but a visit that is no longer before it must not be shown as its past.
        earlier_ids = {each.id for each in _visits_before(connection, exam)} if present else set()
        for stale in (each for each in present.values() if each.previous_exam_id not in earlier_ids):
            transaction.delete(stale.comparison_id)
        return
    earlier = _visits_before(connection, exam)
    for eye in get_args(Eye):
        pair = _pair(connection, earlier, exam, eye)
        if eye in present:
            if pair and present[eye].jobs == (pair[0].id, pair[1].id):
                continue
            transaction.delete(present[eye].comparison_id)
        if pair:
            draft = draft_pair(*pair, history_of=exam.id, eye=eye)
            transaction.create(replace(draft, urgency=Urgency.BATCH) if batch else draft, pair[0].id, pair[1].id)


def drop_histories(transaction: Transaction, job_ids: Sequence[str]) -> set[str]:
    """Delete the automatic comparisons of these jobs, and return the ids of the exams that they were for."""
    histories = histories_using(transaction.connection, job_ids)
    for comparison_id in histories:
        transaction.delete(comparison_id)
    return set(histories.values())


def histories_using(connection: sa.Connection, job_ids: Sequence[str]) -> dict[str, str]:
    """For each automatic comparison of one of the jobs, by its id, the exam whose history it is."""
    query = sa.select(*records.c["id", "kind", "input"])
    rows = connection.execute(query.where(records.c.parent_id.in_(job_ids) | records.c.second_parent_id.in_(job_ids)))
    pairs = {row.id: Pair.model_validate(row.input) for row in rows if row.kind == COMPARISON}
    return {comparison_id: pair.history_of for comparison_id, pair in pairs.items() if pair.history_of}


def visits_after(connection: sa.Connection, exam: Record) -> set[str]:
    """The ids of the patient's next visits. The exam itself may be gone."""
    if exam.patient_id is None:
        return set()
    order = records.c["taken_at", "created_at"]
    later = _visits_of(exam).with_only_columns(records.c.id).where(sa.tuple_(*order) > (exam.taken_at, exam.created_at))
    return set(connection.scalars(later.order_by(*order).limit(_REACH)))


def _visits_before(connection: sa.Connection, exam: Record) -> list[Record]:
    """Those of earlier occasions, the nearest first, and then those of the same one."""
    if exam.patient_id is None or exam.taken_at is None:
        return []
    order = records.c["taken_at", "created_at"]
    earlier = _visits_of(exam).where(sa.tuple_(*order) < (exam.taken_at, exam.created_at))
    same_occasion = records.c.taken_at > exam.taken_at - _SAME_OCCASION
    rows = connection.execute(earlier.order_by(same_occasion, *(each.desc() for each in order)).limit(_REACH))
    return list(map(Record.of, rows))


def _visits_of(exam: Record) -> sa.Select[tuple[object, ...]]:
    return sa.select(*RECORD_COLUMNS).filter_by(patient_id=exam.patient_id, clinic=exam.clinic, kind=EXAM)


def _pair(connection: sa.Connection, earlier: Sequence[Record], exam: Record, eye: Eye) -> tuple[Record, Record] | None:
    """The two photographs to compare. The same field is preferred, and among fields the macula."""
    shots = _shots(connection, exam, eye) if earlier else {}
    for visit in earlier if shots else ():
        if before := _shots(connection, visit, eye, accepted=True):
            field = next((field for field in shots if field in before), next(iter(shots)))
            return before.get(field, next(iter(before.values()))), shots[field]
    return None


def _shots(connection: sa.Connection, exam: Record, eye: Eye, *, accepted: bool = False) -> dict[str, Record]:
    """The eye's best photograph of each field. With `accepted`, none unless the eye's verdict is `accept`."""
    summary = getattr(ExamResult.model_validate(exam.result).eyes, eye) if exam.result else None
    if summary is None or (accepted and summary.verdict != "accept"):
        return {}
    best = summary.best_shots
    jobs = {field: get_record(connection, best[field]) for field in _FIELDS_BY_WORTH if field in best}
    return {field: job for field, job in jobs.items() if job and has_findings(job)}
