"""Taking work, second readings, arbitration, and what each reader may see."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from clinical.deliveries import DeliveryInput, add_delivery
from clinical.reading import release_second_readings
from core.exports.report.visit import Grades
from store.records import get_record
from store.tables import holds, now
from testkit.listener import listening
from testkit.made_visits import pages_of
from testkit.programme import address
from testkit.scripted import photograph
from worker.reports import open_issued


@pytest.fixture
def graders(admin):
    return [admin.colleague("grader", name) for name in ("First", "Second")]


@pytest.fixture
def twice(admin):
    """The admin of a clinic that reads twice, but samples no routine readings."""
    admin.configure(second_reading_percent=0)
    return admin


def test_next_holds_the_worst_visit_for_one_person_until_they_leave_or_vanish(admin, graders):
    (first, second), (routine, urgent) = graders, (admin.visit(level)["id"] for level in ("routine", "urgent"))
    assert (first.next(peek=True), second.next(peek=True)) == (urgent, urgent)
    assert (first.next(), first.next(), second.next(), admin.next()) == (urgent, urgent, routine, None)
    assert admin.colleague("grader", "FIRST").read(urgent)["hold"]["yours"]
    assert second.request("PUT", f"{address(urgent)}/hold").json()["values"] == {"by": "First"}

    second.delete(f"{address(urgent)}/hold")
    assert first.next(skip=[urgent]) is None and admin.next() == urgent
    admin.delete(f"{address(urgent)}/hold")
    assert first.next() == urgent
    with admin.store.database.write() as connection:
        connection.execute(holds.update().filter_by(exam_id=urgent).values(until=now() - timedelta(seconds=1)))
    assert second.next() == urgent
    second.decide(urgent, "urgent")
    assert (admin.read(urgent)["hold"], first.next()) == (None, routine)
    admin.colleague("photographer").post("/v1/exams/next", 403)


@pytest.mark.parametrize(
    ("percent", "triage", "outcome", "stage"),
    [
        (None, "routine", "refer", "signed"),
        (0, "routine", "routine", "signed"),
        (100, "routine", "routine", "second_reading"),
        (0, "routine", "ungradable", "second_reading"),
        (0, "refer", "routine", "second_reading"),
    ],
)
def test_which_first_readings_are_read_again(admin, percent, triage, outcome, stage):
    admin.configure(second_reading_percent=percent)
    visit = admin.visit(triage)
    assert admin.decide(visit, outcome)["final"] == (stage == "signed")
    assert admin.standing(visit)[0] == stage


def test_two_who_agree_sign_it_and_two_who_differ_leave_it_to_a_third(twice, graders):
    (first, second), arbitrator = graders, twice.colleague("arbitrator", "Third")
    agreed, disputed = twice.visit(), twice.visit()
    for visit in (agreed, disputed):
        first.decide(visit, "refer")
    assert twice.colleague("arbitrator", "first").decide(agreed, "refer", 409)["code"] == "already_read"
    assert first.next() is None and not first.read(agreed)["may_sign"]

    assert second.sign(agreed, "refer")["stage"] == "second_reading"
    assert twice.standing(agreed) == ("signed", "refer", "final")
    assert twice.found(outcome="refer", reviewer="second", order="signed") == [agreed["id"]]

    second.sign(disputed, "routine")
    assert second.standing(disputed) == ("arbitration", "refer", "preliminary")
    bystander = twice.colleague("grader", "Fourth")
    assert (bystander.next(), bystander.decide(disputed, "refer", 403)["code"]) == (None, "arbitrator_needed")
    assert arbitrator.next() == disputed["id"] and len(arbitrator.read(disputed)["reviews"]) == 2
    assert arbitrator.decide(disputed, "routine", 422)["code"] == "note_required"
    arbitrator.decide(disputed, "routine", note="A reflection.")
    assert [each["replaced"] for each in first.read(disputed)["reviews"]] == [False, True, True]
    assert first.standing(disputed) == ("signed", "routine", "final")


def test_a_second_reader_learns_nothing_of_the_first_reading(twice, graders):
    first, second = graders
    referred, visit = twice.visit("refer"), twice.visit(patient="P", drawable=True)
    with listening() as listener:
        twice.configure(record_url=listener.url)
    review = first.decide(visit, "urgent", note="Telltale words.", eyes={"left": {"retinopathy_grade": 4}})

    for informed in (first, twice.colleague("photographer")):
        shown = informed.read(visit)
        assert (shown["standing"]["level"], shown["follow_up"]["kind"]) == ("urgent", "referral")
        assert informed.found(order="worst") == [visit["id"], referred["id"]]
        (delivery,) = shown["deliveries"]
        assert (delivery["target"], delivery["review_id"]) == ("record", review["id"])

    for masked in (second, twice):
        shown = masked.read(visit)
        assert (shown["masked"], masked.standing(visit)) == (True, ("second_reading", "routine", "preliminary"))
        replies = [masked.get(each) for each in ("/v1/exams", "/v1/deliveries", address(visit["patient_id"]))]
        replies += [shown, masked.get(f"{address(visit)}/reviews"), masked.post("/v1/exams/search")]
        replies += [pages_of(masked.artifact(visit, "report.pdf").content)]
        replies += [masked.request("POST", "/v1/exams/search", {"Accept": "text/csv"}, json={}).text]
        assert [
            each for each in ("urgent", "Urgent", "Telltale", review["id"], "referral'") if each in str(replies)
        ] == []
        masked.get(f"{address(visit)}/reviews/{review['id']}", 404)
        masked.read(delivery, 404)
        assert masked.found(order="worst") == [referred["id"], visit["id"]]
        for search in ({"level": "urgent"}, {"outcome": "urgent"}, {"follow_up": "open"}, {"order": "due"}):
            assert masked.found(**search) == []
        assert masked.next(peek=True, level="urgent") is None
        assert 'urgent"} 1' not in masked.request("GET", "/metrics").text
    assert second.next() == visit["id"]
    assert not second.sign(visit, "routine")["final"]


def test_nor_does_a_withdrawal_give_an_urgent_first_reading_away(twice, graders):
    (first, second), visit = graders, twice.visit(patient="P")
    first.decide(visit, "urgent")
    with twice.store.transaction() as transaction:
        withdrawal = DeliveryInput(target="record", exam_id=visit["id"], report="withdrawn")
        delivery = add_delivery(transaction, get_record(transaction.connection, visit["id"]), withdrawal, outlive=True)
    assert [each["id"] for each in first.get("/v1/deliveries")["data"]] == [delivery.id]
    assert second.get("/v1/deliveries")["data"] == []


def test_a_retake_unmasks_nothing_and_no_reading_is_softened_unseen(twice, graders):
    (first, second), visit = graders, twice.visit()
    first.decide(visit, "urgent")
    twice.exam(photograph("left"), to=visit, analyses="")
    assert (second.read(visit)["reviews"], second.standing(visit)[:2]) == ([], ("first_reading", "routine"))
    second.decide(visit, "routine")
    twice.decide(visit, "routine")
    assert twice.standing(visit) == ("arbitration", "urgent", "preliminary")


def test_a_signed_outcome_stands_until_the_last_reader_has_replaced_it(twice, graders):
    (first, second), visit = graders, twice.visit()
    for reader in graders:
        reader.decide(visit, "refer")
    first.decide(visit, "routine", note="On second thoughts.")
    assert first.standing(visit) == second.standing(visit) == ("second_reading", "refer", "preliminary")
    second.decide(visit, "routine", note="An artefact.")
    assert twice.standing(visit) == ("signed", "routine", "amended")


def test_a_grader_passes_a_visit_to_an_arbitrator(admin, graders):
    (grader, _), visit, arbitrator = graders, admin.visit(), admin.colleague("arbitrator")
    assert grader.next() == visit["id"]
    grader.post(f"{address(visit)}/arbitration", 422, note=" ")
    passed = grader.post(f"{address(visit)}/arbitration", note="Is this a naevus?")
    assert (passed["standing"]["stage"], passed["arbitration"]["passed_by"]) == ("arbitration", "First")
    assert grader.post(f"{address(visit)}/arbitration", 409, note="Well?")["code"] == "already_passed"
    assert (grader.next(), arbitrator.next()) == (None, visit["id"])
    assert arbitrator.decide(visit, "refer")["stage"] == arbitrator.decide(visit, "urgent")["stage"] == "arbitration"
    assert (admin.read(visit)["arbitration"], admin.standing(visit)) == (None, ("signed", "urgent", "amended"))


def test_switching_second_reading_off_releases_the_waiting_visits(twice, graders):
    (first, second), (waiting, disputed, passed) = graders, (twice.visit() for _ in range(3))
    for visit in (waiting, disputed, passed):
        first.decide(visit, "refer")
    second.decide(disputed, "routine")
    second.post(f"{address(passed)}/arbitration", note="Unsure.")
    twice.configure(second_reading_percent=None)
    with twice.store.transaction() as transaction:
        assert release_second_readings(transaction, twice.clinic) == 2
    assert second.standing(waiting) == second.standing(disputed) == ("signed", "refer", "final")
    assert second.read(disputed)["review"]["reviewer"] == "First" and second.read(waiting)["follow_up"]
    assert second.standing(passed)[0] == "arbitration"


def test_a_clinic_can_hide_the_triage_until_the_grader_has_graded(admin, graders):
    admin.configure(hide_triage=True)
    admin.decide(admin.visit(patient="P", taken_at="2025-01-01"), "routine")
    (grader, _), visit = graders, admin.visit("urgent", patient="P", drawable=True)
    history = visit["history"]["left"]
    assert history["result"]["figures"] and not grader.read(history["comparison_id"])["result"]["figures"]
    assert not grader.read(visit)["history"]["left"]["result"]["figures"]
    shown, job = grader.read(visit), grader.read(visit["jobs"][0])
    assert (shown["triage_hidden"], shown["standing"]["level"], shown["artifacts"]) == (True, None, {})
    replies = [shown, job, grader.get("/v1/jobs"), grader.post("/v1/exams/search")]
    assert "urgent" not in str(replies) and "suspected" not in str(shown) and job["result"]["retinopathy"] is None
    assert grader.artifact(job, "photograph.jpg").is_success and grader.artifact(job, "exudates.png").status_code == 404
    assert grader.artifact(visit, "report.pdf").status_code == 403
    assert grader.post("/v1/exams/search", 403, level="urgent")["code"] == "triage_hidden"
    assert admin.standing(visit)[1] == "urgent"
    grader.decide(visit, "refer")
    assert grader.read(visit)["result"]["triage"]["level"] == grader.read(job)["result"]["triage"]["level"] == "urgent"


@pytest.mark.parametrize("count", [24, pytest.param(500, marks=pytest.mark.slow)])
def test_eight_graders_at_once_hold_no_visit_twice_and_leave_none_out(twice, count):
    """Every third visit is read twice."""
    levels = ("routine", "refer", "routine")
    visits = {
        twice.exam(photograph("left", levels[n % 3]), absent_eye="right", analyses="")["id"]: levels[n % 3]
        for n in range(count)
    }
    in_hand, readings = {}, []

    def grade(grader):
        while exam_id := grader.next():
            assert in_hand.setdefault(exam_id, grader) is grader
            version = grader.read(exam_id)["version"]
            del in_hand[exam_id]
            readings.append((exam_id, grader.sign(exam_id, visits[exam_id], version=version)["person_id"]))

    graders = [twice.colleague("grader", f"Grader {n}") for n in range(8)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(grade, graders))
    # Whoever was still at work at the end cannot give their own last readings a second one.
    for grader in graders[:2]:
        grade(grader)
    assert len(set(readings)) == len(readings) and twice.found(reviewed=False) == []
    assert Counter(exam_id for exam_id, _ in readings) == {
        each: 1 + (level == "refer") for each, level in visits.items()
    }


def test_the_report_of_two_who_agree_has_the_findings_of_both(twice, graders):
    (first, second), visit = graders, twice.visit(patient="P", drawable=True)
    found = {"left": {"retinopathy_grade": 4, "findings": ["detachment"]}, "right": {"maculopathy": True}}
    first.decide(visit, "urgent", note="A tear above.", eyes=found)
    second.decide(visit, "urgent", note="Ring today.", eyes={"left": {"retinopathy_grade": 3, "findings": ["myopia"]}})
    with twice.store.read() as connection:
        exam = get_record(connection, visit["id"])
    issued = DeliveryInput(
        target="record",
        exam_id=exam.id,
        patient_id=exam.patient_id,
        report="final",
        review_id=twice.read(visit)["review"]["id"],
    )
    with open_issued(twice.store, issued) as sent:
        assert sent.signature.grades == {
            "left": Grades(retinopathy_grade=4, findings=("detachment", "myopia")),
            "right": Grades(maculopathy=True),
        }
    printed = str(pages_of(twice.artifact(visit, "report.pdf").content)).lower()
    assert [
        each for each in ("detachment", "myopia", "first: a tear above.", "ring today.") if each not in printed
    ] == []


def test_the_note_for_an_arbitrator_stays_with_the_review_that_answers_it(admin, graders):
    visit, arbitrator = admin.visit(), admin.colleague("arbitrator")
    graders[0].post(f"{address(visit)}/arbitration", note="Is this a naevus?")
    assert arbitrator.decide(visit, "refer")["arbitration"]["note"] == "Is this a naevus?"
    admin.exam(photograph("left"), to=visit, analyses="")
    graders[1].decide(visit, "refer")
    later, answer = admin.read(visit)["reviews"]
    assert (later["arbitration"], answer["arbitration"]["passed_by"]) == (None, "First")


def test_no_refusal_gives_a_hidden_triage_away(admin, graders):
    admin.configure(hide_triage=True)
    visits = [admin.visit(level) for level in ("routine", "refer", "urgent")]
    for outcome in ("routine", "ungradable", "refer"):
        refusals = [graders[0].sign(visit, outcome, 409) for visit in visits]
        assert {(each["code"], each["values"].get("level")) for each in refusals} == {("version_required", None)}
    assert all(graders[0].sign(visit, "urgent")["final"] for visit in visits)
