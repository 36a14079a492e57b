"""Searches against a plain filter and sort of the same exams."""

import random
from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa
from pydantic import BaseModel

from store.records import Draft
from store.worklist import Audience, ExamQuery, Listing, findings_text, list_exam, place_in_queue, search_exams

START = datetime(2026, 1, 1, tzinfo=UTC)
RANKS = {"urgent": 0, "refer": 1, "borderline": 2, "ungradable": 3, "none": 3, "routine": 4}
FILTERS = {
    "patient": ["a", "AB", "b", "c"],
    "reference": ["one", "two"],
    "site": ["north", "south"],
    "level": [["none"], ["refer"], ["urgent", "routine", "ungradable"]],
    "finding": ["x", "y"],
    "reviewed": [False, True],
    "taken_from": [START + timedelta(days=2)],
    "taken_to": [START + timedelta(days=6)],
}
ORDERS = {
    "newest": lambda each: (each.taken_at, each.exam_id),
    "signed": lambda each: (each.signed_at, each.exam_id),
    "worst": lambda each: (RANKS[each.level], each.place, each.taken_at, each.exam_id),
}


class Nothing(BaseModel):
    pass


def made_exam(transaction, clinic, chance):
    """Its rows: the true one, and perhaps a masked one."""
    exam, _ = transaction.create(Draft(kind="exam", clinic=clinic, input=Nothing()))
    signed, level = chance.random() < 0.5, chance.choice(list(RANKS))
    place = place_in_queue(level, chance.choice([None, 0, 0.4, 1]))
    values = {name: chance.choice(FILTERS[name]) for name in ("reference", "site")} | {
        **{"exam_id": exam.id, "clinic": clinic, "masked": False, "capture": True, "photographs": 1, "retakes": 0},
        **{"level": level, "triage": level, "place": place, "true_place": place, "created_at": START},
        "names": chance.choice(FILTERS["patient"]).lower(),
        "taken_at": START + timedelta(days=chance.randrange(9)),
        "findings": findings_text(chance.sample(["x", "y", "xy"], chance.randrange(3))),
        "stage": "signed" if signed else "second_reading",
        "signed_at": START + timedelta(days=chance.randrange(9)) if signed else None,
        "informed": None if signed else chance.choice([None, "me", "you"]),
    }
    rows = [Listing(**dict.fromkeys(each.name for each in fields(Listing)) | values)]
    if values["informed"]:
        rows.append(replace(rows[0], masked=True, level="routine", place=place_in_queue("routine", None)))
    list_exam(transaction.connection, rows)
    return rows


def matches(exam, query):
    return (
        (query.patient or "").lower() in exam.names
        and query.reference in (None, exam.reference)
        and query.site in (None, exam.site)
        and exam.level in (query.level or RANKS)
        and query.finding in (None, *exam.findings.split())
        and query.reviewed in (None, exam.stage == "signed")
        and (query.taken_from or START) <= exam.taken_at <= (query.taken_to or exam.taken_at)
    )


def test_pages_join_up_to_every_match_in_order(store, clinic):
    chance = random.Random(0)
    with store.transaction() as transaction:
        exams = [made_exam(transaction, clinic, chance) for _ in range(80)]
    for _ in range(60):
        query = ExamQuery(**{name: chance.choice(values) for name, values in FILTERS.items() if chance.random() < 0.2})
        order, audience = (
            chance.choice(list(ORDERS)),
            Audience(clinic, chance.choice([None, "north"]), chance.choice([None, "me"])),
        )
        seen = [rows[-1] if audience.signer and rows[0].informed == "you" else rows[0] for rows in exams]
        seen = [each for each in seen if audience.site in (None, each.site) and (each.signed_at or order != "signed")]
        expected = sorted((each for each in seen if matches(each, query)), key=ORDERS[order], reverse=order != "worst")
        found = []
        with store.read() as connection:
            while page := search_exams(
                connection, audience, query, order, limit=11, after_id=found[-1] if found else None
            ):
                found += page
        assert found == [each.exam_id for each in expected], (query, order, audience)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("order", ORDERS)
def test_a_later_page_finds_its_start_without_walking_the_clinic(store, clinic, order):
    chance, sent = random.Random(0), []
    with store.transaction() as transaction:
        for _ in range(5):
            made_exam(transaction, clinic, chance)
    with store.read() as connection:
        (first,) = search_exams(connection, Audience(clinic), ExamQuery(), order, limit=1)
        sa.event.listen(connection, "before_cursor_execute", lambda *event: sent.append(event[2:4]))
        search_exams(connection, Audience(clinic, signer="me"), ExamQuery(), order, limit=1, after_id=first)
        statement, values = sent[0]
        (step,) = connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", values)
    assert "(exam_id=?" in step.detail
