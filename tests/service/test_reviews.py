from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from clinical.retention import erase_expired
from store.store import Store
from store.tables import now, records, reviews
from testkit.exudative import exudative_retina
from testkit.made_retinas import jpeg
from testkit.programme import address, instance, left_eye


def events(exam):
    return [each["event"] for each in exam["deliveries"]]


def test_the_worse_visit_is_first_until_a_grader_signs_it(programme, elsewhere):
    programme.connect(elsewhere)
    unassessed = programme.exam(left_eye(), patient="A")
    worse = programme.exam(jpeg(exudative_retina()[0]), patient="B", analyses="")
    triage, queue = worse["result"]["triage"], {"reviewed": False, "order": "worst"}
    assert triage["level"] in ("refer", "urgent") and events(worse) == ["exam.triaged", "exam.ended"]
    assert programme.found(**queue) == [worse["id"], unassessed["id"]]
    assert programme.found(triage=triage["level"], finding=triage["reasons"][0]["code"]) == [worse["id"]]

    grader, eyes = programme.colleague("grader", "Grader 1"), {"left": {"retinopathy_grade": 2, "maculopathy": True}}
    review = grader.sign(worse, "refer", note="Soon.", eyes=eyes, version=worse["version"])
    assert [review[name] for name in ("reviewer", "triage", "outdated")] == ["Grader 1", triage["level"], False]
    signed = programme.read(worse)
    assert (signed["review"], events(signed)[-1]) == (review, "exam.reviewed")
    assert review["eyes"] == {"left": eyes["left"] | {"gradable": None, "findings": []}, "right": None}
    assert (programme.found(**queue), programme.found(reviewed=True)) == ([unassessed["id"]], [worse["id"]])

    metrics = programme.request("GET", "/metrics").text
    assert f'fundusight_triage_total{{kind="exam",level="{triage["level"]}"}} 1.0' in metrics
    assert 'fundusight_reviews_total{outcome="refer"} 1.0' in metrics
    assert 'fundusight_unreviewed_exams{triage="none"} 1.0' in metrics
    programme.sign(unassessed)
    printed = programme.run("agreement", programme.clinic)
    assert "2 exams" in printed and "1 of 1: 100.0% (20.7% to 100.0%)" in printed and "0 of 1: 0.0%" in printed


def test_a_review_of_a_state_that_has_passed_is_refused(programme):
    exam = programme.exam()
    with ThreadPoolExecutor(4) as threads:
        body = {"outcome": "refer", "version": exam["version"]}
        replies = threads.map(lambda _: programme.request("POST", f"{address(exam)}/reviews", json=body), range(4))
        assert sorted(reply.status_code for reply in replies) == [201, 409, 409, 409]
    seen = programme.read(exam)
    programme.patch(exam, protocol="two-field")
    assert programme.sign(exam, expect=409)["code"] == "not_ready"
    programme.work()
    assert programme.sign(exam, expect=409, version=seen["version"])["code"] == "exam_changed"
    programme.sign(exam, "urgent", version=programme.read(exam)["version"])
    assert [each["outcome"] for each in programme.get(f"{address(exam)}/reviews")["data"]] == ["urgent", "refer"]


def test_a_study_can_be_signed_while_it_waits_for_more(programme):
    exam = programme.settled(programme.stow(instance())["exam_id"])
    assert exam["status"] == "running"
    programme.sign(exam, version=exam["version"])


def test_a_repeated_request_signs_once(programme):
    exam = programme.exam()

    def sign(outcome):
        body = {"outcome": outcome, "version": exam["version"]}
        return programme.request("POST", f"{address(exam)}/reviews", {"Idempotency-Key": "once"}, json=body)

    first, second = sign("refer"), sign("refer")
    assert (second.json(), second.headers["Idempotent-Replayed"]) == (first.json(), "true")
    assert sign("routine").json()["code"] == "idempotency_key_reused"


@pytest.mark.parametrize(
    "change",
    [
        lambda programme, exam: programme.exam(to=exam),
        lambda programme, exam: programme.post(f"/v1/jobs/{exam['jobs'][0]}/reruns", 202),
        lambda programme, exam: programme.patch(programme.job(), exam_id=exam["id"]),
        lambda programme, exam: programme.patch(exam, protocol="two-field"),
        lambda programme, exam: programme.patch(exam, absent_eye="right"),
    ],
    ids=["retake", "rerun", "move in", "protocol", "absent eye"],
)
def test_a_change_outdates_the_review_which_keeps_what_was_seen(programme, change):
    exam = programme.exam(instance(PatientID="P"), instance(PatientID="P"))
    jobs, review = {job: programme.read(job)["result"] for job in exam["jobs"]}, programme.sign(exam)
    change(programme, exam)
    assert programme.found(reviewed=False) == [exam["id"]]
    assert programme.settled(exam)["review"] == review | {"outdated": True}
    seen = programme.get(f"{address(exam)}/reviews/{review['id']}")["seen"]
    assert (seen["result"], seen["jobs"], seen["patient_id"]) == (exam["result"], jobs, exam["patient_id"])


def test_a_research_rerun_leaves_the_exam_its_review_and_the_pacs_alone(programme, elsewhere):
    exam = programme.exam(instance())
    programme.sign(exam)
    programme.connect(elsewhere)
    signed = programme.read(exam)
    rerun = programme.settled(programme.post(f"/v1/jobs/{exam['jobs'][0]}/reruns", 202, research=True, eye="right"))
    assert (rerun["status"], rerun["exam_id"], events(rerun)) == (
        "succeeded",
        exam["id"],
        ["job.verdict_ready", "job.ended"],
    )
    assert programme.read(exam) == signed and not signed["review"]["outdated"]
    assert programme.read(exam["jobs"][0])["superseded_by"] is None


def test_retention_counts_from_the_last_review_whatever_a_webhook_does(programme, elsewhere):
    programme.connect(elsewhere)
    unsigned, signed = programme.exam(patient="A", priority="batch"), programme.exam(patient="B")
    programme.sign(signed)
    assert {each["status"] for each in unsigned["deliveries"]} == {"queued"}
    store = Store(programme.store.settings.model_copy(update={"retention_days": 30}))

    def left_after_ageing(column):
        with store.database.write() as connection:
            theirs = column.table.update().where(column.is_not(None), column.table.c.clinic == programme.clinic)
            connection.execute(theirs.values({column: now() - timedelta(days=31)}))
        list(erase_expired(store))
        return programme.found()

    assert left_after_ageing(records.c.ended_at) == [signed["id"]]
    assert left_after_ageing(reviews.c.created_at) == []
    assert programme.patients("A") == programme.patients("B") == {}
    store.database.close()
