"""The recall or referral that follows a signature, and the lists of them."""

import csv
import io
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from prometheus_client.parser import text_string_to_metric_families

from clinical.retention import erase_expired
from service.routes import worklist
from store.sites import add_site, update_settings
from store.tables import records, reviews
from testkit.programme import address, left_eye

DETACHED = {"left": {"findings": ["detachment"]}}


def configure(programme, site=None, **settings):
    with programme.store.database.write() as connection:
        if site:
            add_site(connection, programme.clinic, site)
        update_settings(connection, programme.clinic, site, **settings)


def day(days=0, zone=None):
    return str(datetime.now(zone).date() + timedelta(days=days))


def signed(programme, outcome, review=None, **fields):
    exam = (
        programme.exam(left_eye(), absent_eye="right", **fields) if outcome == "routine" else programme.exam(**fields)
    )
    programme.sign(exam, outcome, version=exam["version"], **review or {})
    return programme.read(exam)


def follow_up(programme, exam):
    shown = programme.read(exam)["follow_up"]
    return shown and (shown["kind"], shown["due_on"], shown["state"])


def change(programme, exam, **body):
    return programme.request("PATCH", f"{address(exam)}/follow-up", json=body)


def metric(programme, name):
    families = text_string_to_metric_families(programme.request("GET", "/metrics").text)
    return {tuple(each.labels.values()): each.value for f in families for each in f.samples if each.name == name}


def overdue(programme):
    return metric(programme, "fundusight_overdue_urgent_referrals")[()]


def test_each_outcome_is_due_after_the_clinic_s_interval(programme):
    configure(programme, refer_days=30, recall_months=24)
    assert follow_up(programme, programme.exam()) is None
    expected = {"urgent": day(14), "refer": day(30), "ungradable": day(90)}
    assert {name: follow_up(programme, signed(programme, name)) for name in expected} == {
        name: ("referral", due_on, "open") for name, due_on in expected.items()
    }
    routine = signed(programme, "routine", taken_at="2024-02-29T12:00")
    assert follow_up(programme, routine) == ("recall", "2026-02-28", "open")
    assert signed(programme, "refer", {"due_on": day(3)})["follow_up"]["due_on"] == day(3)


def test_a_recall_follows_a_corrected_date_unless_a_person_chose_its_day(programme):
    given = ({}, {}, {"due_on": "2026-09-09"})
    exams = [signed(programme, "routine", review, taken_at="2025-03-01T12:00") for review in given]
    change(programme, exams[1], due_on="2026-08-08")
    for exam in exams:
        programme.patch(exam, taken_at="2024-03-01T12:00")
    assert [follow_up(programme, exam)[1] for exam in exams] == ["2025-03-01", "2026-08-08", "2026-09-09"]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_an_emergency_is_due_on_the_site_s_own_day(programme, zone):
    configure(programme, "far", time_zone=zone)
    exam = signed(programme, "urgent", {"eyes": DETACHED}, site="far")
    shown = exam["follow_up"]
    assert (shown["due_on"], shown["emergency"], shown["overdue"]) == (day(0, ZoneInfo(zone)), True, False)
    assert change(programme, exam, due_on=day(-1, ZoneInfo(zone))).json()["overdue"]


def test_what_happened_is_recorded_checked_and_audited(programme):
    exam, desk = signed(programme, "refer", patient="P-1"), programme.colleague("photographer", "Front desk")
    assert change(desk, exam, state="booked", note="9 March").status_code == 200
    assert change(desk, exam, due_on=day(5)).json()["note"] == "9 March"
    assert change(desk, exam, note=None).json()["note"] is None
    for wrong in ({"state": "done"}, {"due_on": "9999-12-31"}, {"due_on": 20270101}, {"kind": "recall"}):
        assert change(desk, exam, **wrong).status_code == 422
    assert change(programme.colleague("camera"), exam, state="attended").status_code == 403
    assert change(desk, programme.exam(), state="booked").json()["code"] == "no_follow_up"
    assert follow_up(programme, exam) == ("referral", day(5), "booked")
    assert programme.read(exam)["standing"]["report"] == "final"
    assert ("Front desk", "follow_up_booked") in {(e["name"], e["action"]) for e in programme.audit("--patient", "P-1")}


def test_it_lasts_through_changes_until_another_outcome_is_signed(programme):
    exam = signed(programme, "refer", patient="P-1")
    change(programme, exam, state="booked", due_on=day(5), note="Rang P-1")
    assert programme.exam(to=exam)["review"]["outdated"]
    assert follow_up(programme, exam) == ("referral", day(5), "booked")
    programme.sign(exam, "refer")
    assert follow_up(programme, exam) == ("referral", day(5), "booked")
    programme.patch(exam, patient="P-2")
    assert (follow_up(programme, exam), programme.settled(exam)["follow_up"]["note"]) == (
        ("referral", day(5), "open"),
        None,
    )
    programme.sign(exam, "urgent")
    change(programme, exam, state="booked")
    assert follow_up(programme, exam) == ("referral", day(14), "booked")
    programme.sign(exam, "urgent", eyes=DETACHED)
    assert follow_up(programme, exam) == ("referral", day(0), "open")


def test_a_later_visit_closes_a_recall_while_it_is_that_patient_s_but_never_a_referral(programme):
    referral = signed(programme, "refer", patient="P-1", taken_at="2023-05-01")
    recall = signed(programme, "routine", patient="P-1", taken_at="2024-05-01")
    change(programme, recall, state="booked")
    later = programme.exam(patient="P-1", taken_at="2025-05-01")
    assert [follow_up(programme, each)[2] for each in (referral, recall)] == ["open", "attended"]
    programme.patch(later, patient="P-2")
    assert follow_up(programme, recall)[2] == "booked"
    assert signed(programme, "routine", patient="P-2", taken_at="2024-01-01")["follow_up"]["state"] == "attended"


def test_staff_list_what_is_open_due_or_overdue_by_site(programme):
    configure(programme, "north")
    configure(programme, "south")
    late = signed(programme, "urgent", {"due_on": day(-2)}, site="north")["id"]
    soon = signed(programme, "refer", {"due_on": day(2)}, site="south")["id"]
    seen = signed(programme, "urgent", {"due_on": day(-3)}, site="north")["id"]
    change(programme, seen, state="attended")
    programme.exam()
    assert programme.found(order="due") == [seen, late, soon]
    assert programme.found(follow_up="open", order="due") == [late, soon]
    assert programme.found(follow_up=["referral", "overdue"]) == [late]
    assert programme.found(follow_up="pending", due_before=day(2)) == [late]
    assert programme.found(follow_up="pending", site="south") == [soon]
    assert programme.found(follow_up="recall") == []
    south = programme.colleague("photographer", site="south")
    assert (overdue(programme), overdue(south), change(south, late, state="booked").status_code) == (1, 0, 404)
    assert metric(south, "fundusight_reviews_total") == {}
    change(programme, late, state="declined")
    assert overdue(programme) == 0


def test_an_urgent_first_reading_opens_the_referral_unseen_by_the_second_reader(programme):
    configure(programme, second_reading_percent=0)
    first, second, desk = (
        programme.colleague(role, n) for role, n in (("grader", "A"), ("grader", "B"), ("photographer", "C"))
    )
    exam = signed(first, "urgent", {"due_on": day(-1)})
    assert (follow_up(desk, exam), overdue(desk)) == (("referral", day(-1), "open"), 1)
    assert (follow_up(second, exam), overdue(second), second.found(follow_up="open")) == (None, 0, [])
    assert [metric(each, "fundusight_unreviewed_exams")[("urgent",)] for each in (desk, second)] == [1, 0]
    assert change(second, exam, state="booked").json()["code"] == "no_follow_up"
    assert "urgent" not in str(sheet(second)) and "referral" not in str(sheet(second))


def test_retention_waits_for_a_referral_until_it_is_a_year_overdue(programme, monkeypatch):
    kept, lost, seen = (signed(programme, "refer", {"due_on": day(days)}) for days in (-360, -370, -1))
    change(programme, seen, state="attended")
    ids, long_ago = [each["id"] for each in (kept, lost, seen)], datetime(2001, 1, 1, tzinfo=UTC)
    with programme.store.database.write() as connection:
        connection.execute(records.update().where(records.c.id.in_(ids)).values(ended_at=long_ago))
        connection.execute(reviews.update().where(reviews.c.exam_id.in_(ids)).values(created_at=long_ago))
    signed(programme, "refer")
    monkeypatch.setattr(
        programme.store, "settings", programme.store.settings.model_copy(update={"retention_days": 9000})
    )
    assert set(erase_expired(programme.store)) == {lost["id"], seen["id"]}
    assert metric(programme, "fundusight_retention_held_exams") == {("unread",): 0, ("referral",): 1}


def sheet(programme, accept="text/csv", **search):
    reply = programme.request("POST", "/v1/exams/search", {"Accept": accept}, json=search)
    assert reply.headers["Content-Type"].startswith("text/csv"), reply.text
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"), newline="")))


def test_the_list_is_a_spreadsheet_in_which_names_stay_text(programme):
    exam = signed(programme, "refer", patient="-1+1", patient_name='=HYPERLINK("x"), 李', birth_date="1961-05-03")
    change(programme, exam, state="missed", note="\t@SUM(1)\r\nRang; twice")
    (row,) = sheet(programme.colleague("photographer", "Lister"), follow_up="missed")
    assert (row["patient"], row["patient_name"]) == ("'-1+1", '\'=HYPERLINK("x"), 李')
    assert (row["follow_up_note"], row["due_on"]) == ("'\t@SUM(1)\r\nRang; twice", day(90))
    assert (row["outcome"], row["reviewer"], row["exam_id"]) == ("refer", "Admin", exam["id"])
    assert date.fromisoformat(row["birth_date"]) == date(1961, 5, 3)
    assert "Lister" in {each["name"] for each in programme.audit("--patient=-1+1")}


def test_the_spreadsheet_has_every_match_up_to_a_limit(programme, monkeypatch):
    monkeypatch.setattr("service.views.spreadsheet._BATCH", 8)
    ids = [programme.job(patient=f"P-{number}")["exam_id"] for number in range(21)]
    assert [row["exam_id"] for row in sheet(programme, "application/json;q=0.5, TEXT/CSV")] == ids[::-1]
    assert (len(sheet(programme, limit=3)), sheet(programme, patient="nobody")) == (3, [])
    assert programme.request("POST", "/v1/exams/search", {"Accept": "application/json, text/csv"}, json={}).json()
    monkeypatch.setattr(worklist, "MAX_ROWS", 20)
    assert (
        programme.request("POST", "/v1/exams/search", {"Accept": "text/csv"}, json={}).json()["code"] == "too_many_rows"
    )
    for exam_id in ids:
        programme.delete(address(exam_id))
