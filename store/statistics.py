"""Counts of a clinic's visits for its statistics. The database adds them up, since there may be very many."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, get_args

import sqlalchemy as sa

from store.reviews import Outcome
from store.tables import worklist
from store.worklist import NO_LEVEL

_IS_SIGNED = worklist.c.signed_at.is_not(None)
_WAIT_S = sa.extract("epoch", worklist.c.signed_at) - sa.extract("epoch", worklist.c.created_at)


@dataclass(frozen=True)
class Selection:
    """The visits that were photographed from `start` until before `end`. None among the sites is "no site"."""

    clinic: str
    sites: Collection[str | None]
    start: datetime
    end: datetime

    def conditions(self) -> Iterator[sa.ColumnElement[bool]]:
        yield from (worklist.c.clinic == self.clinic, ~worklist.c.masked)
        yield from (worklist.c.taken_at >= self.start, worklist.c.taken_at < self.end)
        yield sa.func.coalesce(worklist.c.site, "").in_([site or "" for site in self.sites])


class Workload(NamedTuple):
    """The visits that one key sent for one site."""

    site: str | None
    sender: str | None
    longest_wait_s: float
    counts: Counter[str]
    """Has the keys of `_WORKLOAD`."""


def _count(*conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[int]:
    return sa.func.count().filter(*conditions)


def _against_outcome(level: sa.ColumnElement[str], is_compared: sa.ColumnElement[bool]) -> dict[str, Any]:
    """Counts that compare a level with the final outcome. A referred visit is found unless the level is routine."""
    outcome, is_compared = worklist.c.outcome, _IS_SIGNED & is_compared
    is_referred, is_routine = outcome.in_(("urgent", "refer")), outcome == "routine"
    return {
        "compared": _count(is_compared),
        "agreed": _count(level == outcome, is_compared),
        "referred": _count(is_referred, is_compared),
        "found": _count(is_referred, level != "routine", is_compared),
        "healthy": _count(is_routine, is_compared),
        "cleared": _count(is_routine, level == "routine", is_compared),
    }


_WORKLOAD = {
    "visits": sa.func.count(),
    "photographs": sa.func.sum(worklist.c.photographs),
    "retakes": sa.func.sum(worklist.c.retakes),
    "unreadable": _count(sa.case((_IS_SIGNED, worklist.c.outcome), else_=worklist.c.triage) == "ungradable"),
    "signed": _count(_IS_SIGNED),
    "wait_s": sa.func.sum(_WAIT_S),
    **{outcome: _count(worklist.c.outcome == outcome, _IS_SIGNED) for outcome in get_args(Outcome)},
    **_against_outcome(worklist.c.triage, worklist.c.triage != NO_LEVEL),
}
# A reading that nobody else looked at would only agree with itself.
_HAS_SECOND = worklist.c.second_reader.is_not(None)
_FIRST = _against_outcome(worklist.c.first_outcome, _HAS_SECOND | (worklist.c.first_reader != worklist.c.reviewer_id))
_SECOND = _against_outcome(worklist.c.second_outcome, _HAS_SECOND)


def count_workloads(connection: sa.Connection, selection: Selection) -> list[Workload]:
    groups = worklist.c["site", "sender"]
    query = (
        sa.select(*groups, sa.func.max(_WAIT_S), *_WORKLOAD.values()).where(*selection.conditions()).group_by(*groups)
    )
    return [
        Workload(site, sender, float(longest_s or 0), _named(_WORKLOAD, values))
        for site, sender, longest_s, *values in connection.execute(query)
    ]


def count_readings(connection: sa.Connection, selection: Selection) -> Iterator[tuple[str, Counter[str]]]:
    """People's `readings`, and the counts of `_against_outcome`, in parts that are to be added up for each person.

    Only signed visits count, so that no figure gives a masked reading away.
    """
    readers = worklist.c["first_reader", "second_reader", "reviewer_id"]
    query = sa.select(*readers, sa.func.count(), *_FIRST.values(), *_SECOND.values())
    for first, second, signer, visits, *values in connection.execute(
        query.where(*selection.conditions(), _IS_SIGNED).group_by(*readers)
    ):
        yield from ((person, Counter(readings=visits)) for person in {first, second, signer} if person)
        if first:
            yield first, _named(_FIRST, values[: len(_FIRST)])
        if second:
            yield second, _named(_SECOND, values[len(_FIRST) :])


def _named(columns: Mapping[str, Any], values: Collection[Any]) -> Counter[str]:
    return Counter({name: int(value or 0) for name, value in zip(columns, values, strict=True)})
