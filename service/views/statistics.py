"""A programme's statistics: by site, month, photographer and grader, and for the triage."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any, Self

import sqlalchemy as sa
from dateutil.relativedelta import relativedelta
from pydantic import Field

from core.screening.shares import Share
from core.values import Frozen
from store.keys import list_keys
from store.sites import settings_in_force, site_names
from store.statistics import Selection, Workload, count_readings, count_workloads


class Outcomes(Frozen):
    urgent: int
    refer: int
    ungradable: int
    routine: int


class Hours(Frozen):
    mean: float
    longest: float


class Counts(Frozen):
    visits: int
    photographs: int
    retakes: Share = Field(description="Of the photographs, those whose verdict was `retake`.")
    ungradable: Share = Field(description="Of the visits, by the final outcome or until then by the triage.")
    signed: int
    waiting: int
    outcomes: Outcomes = Field(description="The final ones.")
    hours_to_signature: Hours | None = Field(description="From a visit's arrival to its final review.")

    @classmethod
    def of(cls, workloads: Sequence[Workload], **whose: Any) -> Self:
        counts, hours = _sum(each.counts for each in workloads), None
        if counts["signed"]:
            mean_s, longest_s = counts["wait_s"] / counts["signed"], max(each.longest_wait_s for each in workloads)
            hours = Hours(mean=round(mean_s / 3600, 2), longest=round(longest_s / 3600, 2))
        return cls(
            visits=counts["visits"],
            photographs=counts["photographs"],
            retakes=Share.counted(counts["retakes"], counts["photographs"]),
            ungradable=Share.counted(counts["unreadable"], counts["visits"]),
            signed=counts["signed"],
            waiting=counts["visits"] - counts["signed"],
            outcomes=Outcomes(**{outcome: counts[outcome] for outcome in Outcomes.model_fields}),
            hours_to_signature=hours,
            **whose,
        )


class SiteCounts(Counts):
    site: str | None


class MonthCounts(SiteCounts):
    month: str = Field(description="When the photographs were taken, by the site's time zone.", examples=["2026-03"])


class PhotographerCounts(SiteCounts):
    name: str | None = Field(description="Whose key opened the visits, or that key's id. Null for a PACS import.")


class Agreement(Frozen):
    """With the final outcome."""

    agreement: Share = Field(description="The very same level.")
    sensitivity: Share = Field(description="Of the visits that ended `urgent` or `refer`, those not called `routine`.")
    specificity: Share = Field(description="Of the visits that ended `routine`, those called so.")

    @classmethod
    def of(cls, counts: Counter[str], **more: Any) -> Self:
        return cls(
            agreement=Share.counted(counts["agreed"], counts["compared"]),
            sensitivity=Share.counted(counts["found"], counts["referred"]),
            specificity=Share.counted(counts["cleared"], counts["healthy"]),
            **more,
        )


class GraderAgreement(Agreement):
    """The shares count their first and second readings of the visits that someone else read too."""

    name: str
    readings: int = Field(description="The signed visits that they read, at any stage.")


class Statistics(Frozen):
    since: date
    until: date
    total: Counts
    sites: list[SiteCounts]
    months: list[MonthCounts]
    photographers: list[PhotographerCounts]
    graders: list[GraderAgreement]
    triage: Agreement

    def rows(self) -> Iterator[dict[str, Any]]:
        """For one spreadsheet, whose column `table` names the part."""
        for table, part in self.model_dump(exclude={"since", "until"}).items():
            for row in part if isinstance(part, list) else [part]:
                yield {"table": table, **_flat(row)}


def _flat(values: Mapping[str, Any]) -> dict[str, Any]:
    nested = {name: value for name, value in values.items() if isinstance(value, dict)}
    plain = {name: value for name, value in values.items() if name not in nested and value is not None}
    return plain | {f"{name}_{part}": value for name, parts in nested.items() for part, value in parts.items()}


COLUMNS = (
    *("table", "site", "month", "name", "visits", "photographs", "signed", "waiting"),
    *(f"outcomes_{outcome}" for outcome in Outcomes.model_fields),
    *(f"hours_to_signature_{figure}" for figure in Hours.model_fields),
    *(f"{share}_{part}" for share in ("retakes", "ungradable") for part in Share.model_fields),
    "readings",
    *(f"{share}_{part}" for share in Agreement.model_fields for part in Share.model_fields),
)


def statistics_of(connection: sa.Connection, clinic: str, site: str | None, since: date, until: date) -> Statistics:
    """Of one site, or of all. Both days count."""
    zones, end = _sites_by_zone(connection, clinic, site), until + timedelta(days=1)

    def selections(first: date, following: date) -> Iterator[Selection]:
        """A day begins at another moment in each time zone, so the sites of each are counted apart."""
        for zone, sites in zones.items():
            yield Selection(clinic, sites, _start_of(first, zone), _start_of(following, zone))

    workloads = [
        (f"{first:%Y-%m}", workload)
        for first, following in _months(since, end)
        for selection in selections(first, following)
        for workload in count_workloads(connection, selection)
    ]
    readings = defaultdict[str, Counter[str]](Counter)
    for selection in selections(since, end):
        for person, counts in count_readings(connection, selection):
            readings[person].update(counts)
    keys = list_keys(connection, clinic)
    names = {owner: key.name or key.id for key in keys for owner in (key.id, key.person)}
    by_site = _grouped(((each.site,), each) for _, each in workloads)
    by_month = _grouped(((each.site, month), each) for month, each in workloads)
    by_sender = _grouped(((each.site, names.get(each.sender or "")), each) for _, each in workloads)
    graders = (
        GraderAgreement.of(counts, name=names[person], readings=counts["readings"])
        for person, counts in readings.items()
    )
    return Statistics(
        since=since,
        until=until,
        total=Counts.of([each for _, each in workloads]),
        sites=[SiteCounts.of(part, site=site) for (site,), part in by_site],
        months=[MonthCounts.of(part, site=site, month=month) for (site, month), part in by_month],
        photographers=[PhotographerCounts.of(part, site=site, name=name) for (site, name), part in by_sender],
        graders=sorted(graders, key=lambda grader: grader.name),
        triage=Agreement.of(_sum(each.counts for _, each in workloads)),
    )


def next_month(day: date) -> date:
    """Its first day."""
    first: date = day + relativedelta(months=1, day=1)
    return first


def _months(first: date, end: date) -> Iterator[tuple[date, date]]:
    """The first day of each, and the day after its last, cut to the period."""
    while first < end:
        following = min(next_month(first), end)
        yield first, following
        first = following


def _start_of(day: date, zone: tzinfo | None) -> datetime:
    return datetime.combine(day, time(), zone).astimezone(UTC)


def _sites_by_zone(connection: sa.Connection, clinic: str, site: str | None) -> dict[tzinfo | None, list[str | None]]:
    sites = defaultdict[tzinfo | None, list[str | None]](list)
    for each in [site] if site else [None, *site_names(connection, clinic)]:
        sites[settings_in_force(connection, clinic, each).zone].append(each)
    return sites


_Labels = tuple[str | None, ...]


def _grouped(labelled: Iterable[tuple[_Labels, Workload]]) -> list[tuple[_Labels, list[Workload]]]:
    groups = defaultdict(list)
    for labels, workload in labelled:
        groups[labels].append(workload)
    return sorted(groups.items(), key=lambda group: [label or "" for label in group[0]])


def _sum(parts: Iterable[Counter[str]]) -> Counter[str]:
    total = Counter[str]()
    for part in parts:
        total.update(part)
    return total
