"""A signed decision holds, covers only what its signer saw, and does not contradict itself."""

import pytest

from testkit.ageing import expire
from testkit.programme import address, instance
from testkit.scripted import both_eyes, photograph

QUEUE = {"reviewed": False, "order": "worst"}


def test_an_urgent_signature_keeps_its_place_after_a_retake(admin):
    referred, visit = admin.visit("refer"), admin.visit(patient="P")
    review = admin.decide(visit, "urgent", eyes={"left": {"retinopathy_grade": 4}}, note="New vessels.")
    assert admin.standing(visit) == ("signed", "urgent", "final")

    admin.single(photograph("left"), patient="P")
    assert admin.standing(visit) == ("analysing", "urgent", "preliminary")
    after = admin.settled(visit)
    assert (after["result"]["triage"]["level"], after["review"]) == ("routine", review | {"outdated": True})
    assert admin.standing(visit) == ("first_reading", "urgent", "preliminary")
    assert admin.found(**QUEUE) == [visit["id"], referred["id"]] and admin.found(level="urgent") == [visit["id"]]
    assert 'fundusight_unreviewed_exams{triage="urgent"} 1.0' in admin.request("GET", "/metrics").text
    assert after["follow_up"]["kind"] == "referral"

    admin.decide(visit, "urgent")
    assert admin.standing(visit) == ("signed", "urgent", "amended")


def test_an_urgent_triage_keeps_its_place_while_a_retake_is_analysed(admin):
    visit = admin.visit("urgent", patient="P")
    admin.single(photograph("right"), patient="P")
    assert admin.standing(visit) == ("analysing", "urgent", "preliminary")


@pytest.mark.parametrize(
    "clerical",
    [{"taken_at": "2026-03-04T10:01:00Z"}, {"reference": "new"}, {"patient_name": "Doe, Jane"}, {"accession": "A1"}],
    ids=lambda change: next(iter(change)),
)
def test_a_clerical_change_amends_the_report_and_outdates_nothing(admin, clerical):
    visit = admin.visit(patient="P", taken_at="2026-03-04T10:00:00Z")
    admin.decide(visit, "urgent")
    assert admin.patch(visit, patient="P", taken_at="2026-03-04T10:00:00Z")["standing"]["report"] == "final"
    assert not admin.patch(visit, **clerical)["review"]["outdated"]
    assert admin.standing(visit) == ("signed", "urgent", "amended")


@pytest.mark.parametrize(
    ("outcome", "left", "least"),
    [
        ("routine", {"retinopathy_grade": 4, "maculopathy": True}, "urgent"),
        ("refer", {"retinopathy_grade": 3}, "urgent"),
        ("ungradable", {"retinopathy_grade": 2}, "refer"),
        ("routine", {"maculopathy": True}, "refer"),
        ("routine", {"gradable": False}, "ungradable"),
        ("routine", {"findings": ["other"]}, "refer"),
        ("refer", {"findings": ["cataract", "detachment"]}, "urgent"),
    ],
)
def test_no_outcome_is_milder_than_its_grades(admin, outcome, left, least):
    visit = admin.visit()
    problem = admin.decide(visit, outcome, 422, eyes={"left": left})
    assert (problem["code"], problem["values"]) == ("milder_than_grades", {"least": least})
    assert left.items() <= admin.decide(visit, least, eyes={"left": left})["eyes"]["left"].items()


def test_the_rule_from_grades_to_outcome_is_served(admin):
    grading = admin.get("/v1/analyses")["grading"]
    assert grading["retinopathy"] == ["routine", "routine", "refer", "urgent", "urgent"]
    assert {"name": "other", "label": "Other disease", "outcome": "refer"} in grading["findings"]
    assert admin.decide(admin.visit(), "borderline", 422)["errors"][0]["code"] == "literal_error"


def test_routine_needs_each_eye_photographed_or_absent(admin):
    visit = admin.exam(photograph("left"), analyses="")
    assert admin.decide(visit, "routine", 422)["values"] == {"eye": "right"}
    admin.patch(visit, absent_eye="right")
    visit = admin.settled(visit)
    assert (visit["absent_eye"], visit["result"]["verdict"], visit["standing"]["level"]) == (
        "right",
        "accept",
        "routine",
    )
    assert admin.decide(visit, "routine", 422, eyes={"right": {"retinopathy_grade": 0}})["code"] == "eye_absent"
    admin.decide(visit, "routine", eyes={"right": {"gradable": False}})

    admin.patch(visit["jobs"][0], exam_id=admin.visit()["id"])
    assert admin.settled(visit)["jobs"] == []
    assert admin.decide(visit, "routine", 422)["code"] == "eye_missing"


def test_softening_needs_the_version_and_of_a_review_a_note_too(admin):
    visit = admin.exam(photograph("left", "urgent"), to=admin.visit(), analyses="")
    assert admin.sign(visit, "routine", 409)["code"] == "version_required"
    first = admin.sign(visit, "urgent", note="Bleeding.")
    assert admin.sign(visit, "refer", 409, note="An artefact.")["code"] == "version_required"
    assert admin.decide(visit, "refer", 422, note=" ")["values"] == {"earlier": "urgent"}
    second = admin.decide(visit, "refer", note="An artefact.")
    assert admin.read(visit)["reviews"] == [second, first | {"replaced": True}]


def test_another_protocol_outdates_a_review(admin):
    visit = admin.visit(protocol="one-field")
    admin.decide(visit, "routine")
    admin.patch(visit, protocol="two-field")
    assert admin.settled(visit)["review"]["outdated"]
    assert admin.standing(visit) == ("first_reading", "ungradable", "preliminary")


def test_a_new_warning_changes_the_version_and_outdates_a_review(admin):
    visit = admin.visit(patient="P", taken_at="2026-01-01")
    admin.decide(visit, "routine")
    version = admin.read(visit)["version"]
    admin.visit(patient="P", taken_at="2025-01-01", whose="a stranger's")
    visit = admin.read(visit)
    assert [(each["code"], each["eye"]) for each in visit["warnings"]] == [
        ("different_eye", e) for e in ("left", "right")
    ]
    assert visit["version"] != version and visit["id"] in admin.found(**QUEUE)


def test_an_earlier_visit_that_expires_takes_its_warning_but_outdates_nothing(admin):
    earlier = admin.visit(patient="P", taken_at="2025-01-01", whose="a stranger's", priority="batch")
    later = admin.visit(patient="P", taken_at="2026-01-01")
    admin.decide(later, "routine")
    expire(admin, earlier["id"])
    assert (admin.warnings(later), admin.standing(later)) == ([], ("signed", "routine", "final"))


def test_a_visit_that_cannot_be_summed_up_keeps_its_signs_and_clears_nothing(admin, monkeypatch):
    visit = admin.visit("urgent", drawable=True)
    monkeypatch.setattr("clinical.summing.summarise", lambda *_, **__: 1 / 0)
    admin.patch(visit, protocol="one-field")
    visit = admin.settled(visit)
    assert (visit["status"], visit["result"]["triage"]["level"]) == ("failed", "urgent")
    assert admin.found(**QUEUE, level="urgent") == [visit["id"]]
    assert admin.decide(visit, "routine", 422)["code"] == "eye_missing"
    assert [admin.request("GET", each).status_code for each in visit["artifacts"].values()] == [200] * len(
        visit["artifacts"]
    )
    assert "report.pdf" in visit["artifacts"]


def test_retention_waits_for_a_reading_and_for_a_referral(admin):
    unread, returned, referred, seen, cleared = (admin.visit("urgent", patient=each) for each in "ABCDE")
    archived = admin.visit(priority="batch")
    for visit in (returned, cleared):
        admin.decide(visit, "routine")
    for visit in (referred, seen):
        admin.decide(visit, "refer")
    admin.request("PATCH", f"{address(seen)}/follow-up", json={"state": "attended"}).raise_for_status()
    admin.exam(photograph("left"), to=returned, analyses="")
    recent = admin.visit()
    admin.decide(recent, "routine")

    assert admin.found(follow_up=["referral", "pending"]) == [referred["id"]]
    old = [each["id"] for each in (unread, returned, referred, seen, cleared, archived)]
    assert expire(admin, *old) == {"unread": 2, "referral": 1}
    assert set(admin.found()) == {*old[:3], recent["id"]}
    # Nobody has signed within the period now.
    assert expire(admin, recent["id"]) == {"unread": 0, "referral": 0} and admin.found() == []


def test_two_people_under_one_identifier_are_not_signed_routine(admin):
    people = (("Doe^Jane", "19600102"), ("Roe^Richard", "19751231"))
    jobs = [admin.stow(instance(PatientName=name, PatientBirthDate=born)) for name, born in people]
    visit = admin.exam(*both_eyes(), to=jobs[0]["exam_id"], analyses="")
    assert admin.warnings(visit) == ["different_name", "different_birth_date"]
    assert admin.decide(visit, "routine", 409)["code"] == "two_people"
    admin.patch(jobs[1], patient="another")
    assert admin.warnings(visit) == [] and admin.read(visit)["patient_name"] == "Doe, Jane"
    admin.decide(visit, "routine")
