"""The index by which exams are searched and the graders' queue is ordered. It holds nothing of its own.

An exam has one row. While its first reading is masked it has another, which shows it as a second reader may see it.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Any, Literal

import sqlalchemy as sa

from store.errors import RefusedError
from store.follow_ups import FollowUpFilter, follow_ups, matching
from store.patients import fold, has_part
from store.tables import holds, now, worklist

NO_LEVEL = "none"
# Nothing is ruled out in an exam that has no triage.
_RANKS = {"urgent": 0, "refer": 1, "borderline": 2, "ungradable": 3, NO_LEVEL: 3, "routine": 4}
_FEW = 2_000
_IS_WAITING = worklist.c.signed_at.is_(None)

Order = Literal["newest", "worst", "signed", "due"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Listing:
    """One row. People are given by their ids."""

    exam_id: str
    masked: bool
    """Whether this is the row that a second reader sees."""
    informed: str | None
    """Set while a reading is masked: its reader, who sees the other row."""
    clinic: str
    site: str | None
    sender: str | None
    created_at: datetime
    taken_at: datetime
    patient_id: str | None
    patient_name: str | None
    birth_date: date | None
    names: str
    """The patient's identifier and name, folded."""
    reference: str | None
    stage: str
    level: str
    triage: str
    findings: str
    """From `findings_text`."""
    place: float
    """From `place_in_queue`."""
    true_place: float
    """The same, even in the masked row."""
    capture: bool
    photographs: int
    retakes: int
    first_reader: str | None
    first_outcome: str | None
    second_reader: str | None
    second_outcome: str | None
    passer: str | None
    """Who passed it to an arbitrator."""
    signed_at: datetime | None
    outcome: str | None
    reviewer_id: str | None
    reviewer: str | None
    """The signer's name, folded."""


@dataclass(frozen=True)
class Audience:
    """Whose search it is."""

    clinic: str
    site: str | None = None
    signer: str | None = None
    """The person, if they can sign, and so may be a second reader."""


@dataclass(frozen=True, kw_only=True)
class ExamQuery:
    """What is None matches all."""

    exam_id: str | None = None
    patient: str | None = None
    patient_id: str | None = None
    reference: str | None = None
    site: str | None = None
    stage: Collection[str] | None = None
    level: Collection[str] | None = None
    triage: Collection[str] | None = None
    outcome: Collection[str] | None = None
    finding: str | None = None
    reviewed: bool | None = None
    reviewer: str | None = None
    follow_up: Collection[FollowUpFilter] | None = None
    due_before: date | None = None
    taken_from: datetime | None = None
    taken_to: datetime | None = None


def place_in_queue(level: str, score: float | None) -> float:
    """The lowest goes first: by level, and within it by the triage's score. Without a score, it leads its level."""
    return _RANKS[level] + (0 if score is None else (1 - score) / 2)


def findings_text(codes: Collection[str]) -> str:
    return f" {' '.join(sorted(codes))} "


def from_elsewhere(code: str) -> str:
    """Marks a finding that rests on another site's records, so that a site's key cannot search by it."""
    return f"elsewhere:{code}"


def list_exam(connection: sa.Connection, listings: Sequence[Listing]) -> None:
    """Replace one exam's rows."""
    connection.execute(worklist.delete().where(worklist.c.exam_id == listings[0].exam_id))
    connection.execute(worklist.insert(), [asdict(each) for each in listings])


def search_exams(
    connection: sa.Connection,
    audience: Audience,
    query: ExamQuery,
    order: Order = "newest",
    *,
    limit: int,
    after_id: str | None = None,
) -> list[str]:
    """The ids of a page. Among equals, `worst` puts the oldest first, since it has waited longest."""
    keys, descending = _keys_of(order)
    page = _matches(connection, audience, query, with_follow_up=order == "due").where(keys[0].is_not(None))
    if after_id:
        previous = _matches(connection, audience, ExamQuery(exam_id=after_id), with_follow_up=order == "due")
        last = connection.execute(previous.with_only_columns(*keys)).first()
        if last is None or last[0] is None:
            raise RefusedError("exam_changed", "`starting_after` has no place in this order. Start the search again.")
        page = page.where(sa.tuple_(*keys) < tuple(last) if descending else sa.tuple_(*keys) > tuple(last))
    return list(connection.scalars(page.order_by(*(key.desc() if descending else key for key in keys)).limit(limit)))


def worst_to_read(
    connection: sa.Connection, audience: Audience, query: ExamQuery, stages: Collection[str], skip: Collection[str]
) -> str | None:
    """The first exam by its true level that the signer has had no hand in, and that nobody else holds."""
    held = sa.select(holds.c.exam_id).where(holds.c.until > now(), holds.c.person_id != audience.signer)
    readers = worklist.c["first_reader", "second_reader", "passer"]
    readable = _matches(connection, audience, query).where(
        _IS_WAITING,
        worklist.c.stage.in_(stages),
        worklist.c.exam_id.not_in(held),
        worklist.c.exam_id.not_in(skip),
        *(reader.is_distinct_from(audience.signer) for reader in readers),
    )
    return connection.scalar(readable.order_by(*worklist.c["true_place", "taken_at", "exam_id"]).limit(1))


def count_waiting(
    connection: sa.Connection, clinics: Collection[str], site: str | None = None, signer: str | None = None
) -> Counter[str]:
    """The exams that are not signed, by their standing's level."""
    waiting = sa.select(worklist.c.level, sa.func.count()).group_by(worklist.c.level)
    waiting = waiting.where(worklist.c.clinic.in_(clinics), _IS_WAITING, *_seen_by(site, signer))
    counts = Counter(dict.fromkeys(_RANKS, 0))
    counts.update(dict(connection.execute(waiting).all()))
    return counts


def is_masked(exam_id: sa.ColumnElement[str], signer: str) -> sa.ColumnElement[bool]:
    """Whether the exam has a reading that is kept from this person."""
    return sa.exists().where(worklist.c.exam_id == exam_id, worklist.c.masked, worklist.c.informed != signer)


def _keys_of(order: Order) -> tuple[tuple[sa.ColumnElement[Any], ...], bool]:
    """What it sorts by, and whether it descends."""
    firsts: dict[Order, tuple[sa.ColumnElement[Any], ...]] = {
        "newest": (worklist.c.taken_at,),
        "worst": (worklist.c.place, worklist.c.taken_at),
        "signed": (worklist.c.signed_at,),
    }
    if order == "due":
        return (follow_ups.c.due_on, follow_ups.c.exam_id), False
    return (*firsts[order], worklist.c.exam_id), order != "worst"


def _matches(
    connection: sa.Connection, audience: Audience, query: ExamQuery, *, with_follow_up: bool = False
) -> sa.Select[str]:
    # SQLite tests a row in the order written, and the filters rule most out.
    found = sa.select(worklist.c.exam_id).where(*_filters(query, audience), *_seen_by(audience.site, audience.signer))
    leaves_few = any(each is not None for each in (query.exam_id, query.patient_id, query.reference))
    if with_follow_up or query.follow_up or query.due_before:
        wanted = follow_ups.c.clinic == audience.clinic, *matching(query.follow_up, query.due_before, audience.site)
        # A referral would give an urgent first reading away.
        found = found.join_from(worklist, follow_ups, follow_ups.c.exam_id == worklist.c.exam_id)
        found = found.where(*wanted, ~worklist.c.masked)
        if not with_follow_up:
            first_ids = connection.scalars(sa.select(follow_ups.c.exam_id).where(*wanted).limit(_FEW + 1)).all()
            if len(first_ids) <= _FEW:
                found, leaves_few = found.where(worklist.c.exam_id.in_(first_ids)), True
    # Adding an empty string keeps SQLite from walking the whole clinic in order, when a few rows are quicker to sort.
    return found.where((worklist.c.clinic + "" if leaves_few else worklist.c.clinic) == audience.clinic)


def _seen_by(site: str | None, signer: str | None) -> Iterator[sa.ColumnElement[bool]]:
    if site:
        yield worklist.c.site == site
    if signer:
        yield worklist.c.informed.is_(None) | (worklist.c.masked == (worklist.c.informed != signer))
    else:
        yield ~worklist.c.masked


def _filters(query: ExamQuery, audience: Audience) -> Iterator[sa.ColumnElement[bool]]:
    for name in ("exam_id", "patient_id", "reference", "site"):
        if (value := getattr(query, name)) is not None:
            yield worklist.c[name] == value
    for name in ("stage", "level", "triage", "outcome"):
        if values := getattr(query, name):
            yield worklist.c[name].in_(values)
    if query.patient:
        yield has_part(worklist.c.names, query.patient)
    if query.finding:
        # Most exams have none, which is quicker to see than that they lack this one.
        yield worklist.c.findings != findings_text([])
        codes = [query.finding] if audience.site else [query.finding, from_elsewhere(query.finding)]
        yield sa.or_(*(worklist.c.findings.contains(findings_text([code]), autoescape=True) for code in codes))
    if query.reviewed is not None:
        yield (worklist.c.stage == "signed") == query.reviewed
    if query.reviewer:
        yield (worklist.c.reviewer == fold(query.reviewer)) | (worklist.c.reviewer_id == query.reviewer)
    if query.taken_from:
        yield worklist.c.taken_at >= query.taken_from
    if query.taken_to:
        yield worklist.c.taken_at <= query.taken_to
