"""A programme's statistics."""

import csv
import io
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from pydantic import BaseModel
from pytest import approx

from store.records import Draft
from store.sites import add_site
from store.tables import worklist

OUTCOMES = ("urgent", "refer", "ungradable", "routine")
ZONES = {"east": "Pacific/Auckland", "west": "America/Los_Angeles"}


class Nothing(BaseModel):
    pass


def counted(share):
    return share["count"], share["of"]


def test_readings_count_once_the_visit_is_signed_and_only_if_another_read_it(programme):
    programme.run("sites", "add", programme.clinic, "north")
    desk = programme.colleague("photographer", "=Desk", site="north")
    first, second = (programme.colleague("grader", f"Grader {number}") for number in (1, 2))
    alone, agreed, disputed, waiting = (desk.exam(patient=f"P{number}") for number in range(4))
    first.sign(alone, "ungradable")
    programme.run("clinics", "set", programme.clinic, "--second-reading", "0")
    before = second.get("/v1/statistics")
    first.sign(waiting, "urgent")
    assert second.get("/v1/statistics") == before

    for exam, outcome in ((agreed, "refer"), (disputed, "urgent")):
        programme.colleague("grader", "grader 1").sign(exam, "refer")
        second.sign(exam, outcome)
    programme.colleague("arbitrator", "Third").sign(disputed, "urgent")
    shown = programme.get("/v1/statistics")
    assert [(each["name"], each["readings"], counted(each["agreement"])) for each in shown["graders"]] == [
        ("Grader 1", 3, (1, 2)),
        ("Grader 2", 2, (2, 2)),
        ("Third", 1, (0, 0)),
    ]
    total, (month,), (photographer,) = shown["total"], shown["months"], shown["photographers"]
    assert (total["visits"], total["waiting"], counted(total["retakes"])) == (4, 1, (4, 4))
    assert total["outcomes"] == {"urgent": 1, "refer": 1, "ungradable": 1, "routine": 0}
    assert counted(total["ungradable"]) == (1, 4) and month.items() >= total.items()
    assert (photographer["name"], photographer["site"]) == ("=Desk", "north")

    reply = programme.request("GET", "/v1/statistics", {"Accept": "text/csv"})
    rows = {(row["table"], row["name"]): row for row in csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig")))}
    assert (rows["photographers", "'=Desk"]["visits"], rows["graders", "Grader 1"]["agreement_value"]) == ("4", "0.5")


def made_visit(draw, people):
    """A row of the worklist, taken near the turn of a month."""
    taken_at = datetime(2025, draw.choice((1, 2, 3)), 1, tzinfo=UTC) + timedelta(hours=draw.randint(-20, 20))
    row = dict.fromkeys(worklist.c.keys()) | dict.fromkeys(("stage", "level", "findings", "names"), "")
    row |= {"masked": False, "capture": True, "place": 0, "true_place": 0, "site": draw.choice(list(ZONES))}
    row |= {"taken_at": taken_at, "created_at": taken_at, "photographs": 4, "retakes": draw.randint(0, 4)}
    row |= {"triage": draw.choice((*OUTCOMES, "borderline", "none"))}
    row |= dict(zip(("first_reader", "second_reader", "reviewer_id"), draw.sample(people, 3), strict=True))
    row |= {name: draw.choice(OUTCOMES) for name in ("first_outcome", "second_outcome", "outcome")}
    if draw.random() < 0.2:
        return row | {"outcome": None, "reviewer_id": None}
    return row | {"signed_at": taken_at + timedelta(hours=draw.randint(0, 100))}


def expected_agreement(pairs):
    return {
        "agreement": (sum(said == final for said, final in pairs), len(pairs)),
        "sensitivity": (
            sum(said != "routine" for said, final in pairs if final in OUTCOMES[:2]),
            sum(final in OUTCOMES[:2] for _, final in pairs),
        ),
        "specificity": (pairs.count(("routine", "routine")), sum(final == "routine" for _, final in pairs)),
    }


def test_the_database_counts_what_a_loop_would_by_each_sites_own_calendar(programme):
    clinic, draw = programme.clinic, random.Random(0)
    people = {programme.colleague("grader", name).get("/v1/key")["person"]: name for name in "ABC"}
    rows = [made_visit(draw, list(people)) for _ in range(150)]
    with programme.store.transaction() as transaction:
        for site, zone in ZONES.items():
            add_site(transaction.connection, clinic, site, time_zone=zone)
        for row in rows:
            record, _ = transaction.create(Draft(kind="note", clinic=clinic, input=Nothing(), delay_s=None))
            transaction.connection.execute(worklist.insert(), row | {"exam_id": record.id, "clinic": clinic})

    def month_of(row):
        return f"{row['taken_at'].astimezone(ZoneInfo(ZONES[row['site']])):%Y-%m}"

    shown = programme.get("/v1/statistics", since="2025-01-01", until="2025-02-28")
    rows = [row for row in rows if month_of(row) in ("2025-01", "2025-02")]
    assert shown["total"]["visits"] == len(rows) and len(shown["months"]) == 4
    for month in shown["months"]:
        theirs = [row for row in rows if (row["site"], month_of(row)) == (month["site"], month["month"])]
        hours = [(row["signed_at"] - row["created_at"]) / timedelta(hours=1) for row in theirs if row["signed_at"]]
        assert counted(month["retakes"]) == (sum(row["retakes"] for row in theirs), 4 * len(theirs))
        assert month["ungradable"]["count"] == sum((row["outcome"] or row["triage"]) == "ungradable" for row in theirs)
        assert month["outcomes"] == {name: sum(row["outcome"] == name for row in theirs) for name in OUTCOMES}
        assert month["hours_to_signature"] == approx({"mean": sum(hours) / len(hours), "longest": max(hours)}, abs=0.01)

    signed = [row for row in rows if row["signed_at"]]
    pairs = {"triage": [(row["triage"], row["outcome"]) for row in signed if row["triage"] != "none"]}
    for row in signed:
        for stage in ("first", "second"):
            pairs.setdefault(people[row[f"{stage}_reader"]], []).append((row[f"{stage}_outcome"], row["outcome"]))
    readers = {"triage": shown["triage"]} | {each["name"]: each for each in shown["graders"]}
    for name, theirs in pairs.items():
        expected = expected_agreement(theirs)
        assert {share: counted(readers[name][share]) for share in expected} == expected
    east = programme.get("/v1/statistics", since="2025-01-01", until="2025-02-28", site="east")
    assert east["sites"] == shown["sites"][:1] and east["total"]["visits"] == shown["sites"][0]["visits"]


def test_an_empty_clinic_has_no_shares_and_a_bad_period_is_refused(programme):
    shown = programme.get("/v1/statistics", until="2024-02-29")
    assert (shown["since"], shown["months"], shown["total"]["hours_to_signature"]) == ("2023-03-01", [], None)
    assert shown["triage"]["agreement"] == {"count": 0, "of": 0, "value": None, "low": None, "high": None}
    for period in ({"since": "2025-02-01", "until": "2025-01-01"}, {"since": "1990-01-01"}, {"until": "9999-12-31"}):
        programme.get("/v1/statistics", 422, **period)
    programme.get("/v1/statistics", 422, site="none")
