"""What reaches a record system, and in which order, whatever happens to the visit meanwhile."""

import json
from datetime import timedelta

import pytest

from clinical.retention import erase_expired
from store.clinics import update_clinic
from store.records import get_record
from store.tables import now, records, reviews
from testkit.listener import listening, reply
from testkit.mllp_receiver import acknowledgement, receiving, summary_of
from testkit.programme import UIDS, address, instance
from testkit.transfers import deliveries_to, drop_transfers, transfer
from worker.kinds.deliveries import deliver
from worker.runner import MAX_CRASHES, Runner
from worker.wiring import KINDS


def configure(programme, **settings):
    with programme.store.database.write() as connection:
        update_clinic(connection, programme.clinic, **settings)


@pytest.fixture
def receiver(programme):
    drop_transfers(programme)
    with receiving() as receiver:
        configure(programme, record_url=receiver.url)
        yield receiver


def received(programme, receiver):
    """Makes the deliveries, and gives the patient, status and outcome of each message since it was last asked."""
    transfer(programme)
    messages, receiver.messages[:] = list(receiver.messages), []
    return [summary_of(each)[1:] for each in messages]


def refusing(message):
    return acknowledgement(message, "AE")


def test_reports_wait_for_those_before_them_but_not_for_another_visit_s(programme, receiver):
    exam, other = programme.exam(patient="P-1"), programme.exam(patient="P-2")
    for outcome in ("ungradable", "refer", "urgent"):
        programme.sign(exam, outcome)
    programme.sign(other)
    receiver.answer = lambda message: refusing(message) if b"P-1" in message else acknowledgement(message)
    assert received(programme, receiver) == [("P-1", "F", "UNGRADABLE"), ("P-2", "F", "UNGRADABLE")]
    receiver.answer = acknowledgement
    assert received(programme, receiver) == [("P-1", "F", "UNGRADABLE"), ("P-1", "C", "REFER"), ("P-1", "C", "URGENT")]

    first, _, last = programme.read(exam)["deliveries"]
    assert programme.post(f"{address(first)}/retry", 409)["code"] == "superseded"
    programme.post(f"{address(last)}/retry")
    assert received(programme, receiver) == [("P-1", "C", "URGENT")]


def test_a_refused_report_gives_way_after_an_hour_to_its_amendment(programme, receiver):
    exam = programme.exam(patient="P-1", accession="WRONG")
    programme.sign(exam)
    programme.patch(exam, accession="RIGHT")
    first, _ = programme.read(exam)["deliveries"]
    with programme.store.transaction() as transaction:
        transaction.update(first["id"], state={"count": 20, "since": (now() - timedelta(hours=2)).isoformat()})
    receiver.answer = lambda message: refusing(message) if b"|F|" in message else acknowledgement(message)
    transfer(programme)
    assert [each["status"] for each in programme.read(exam)["deliveries"]] == ["failed", "succeeded"]


def test_the_right_patient_s_report_does_not_wait_on_a_withdrawal_that_is_rejected(programme, receiver):
    exam = programme.exam(patient="TYPO")
    programme.sign(exam, "urgent")
    receiver.answer = lambda message: refusing(message) if b"TYPO" in message else acknowledgement(message)
    transfer(programme)
    programme.patch(exam, patient="P-1")
    programme.sign(programme.settled(exam), "urgent")
    for _ in range(4):
        transfer(programme)
    ends = [(each["report"], each["status"]) for each in deliveries_to(programme, "record")]
    assert ends == [("final", "canceled"), ("withdrawn", "running"), ("final", "succeeded")]


def test_an_outage_keeps_a_withdrawal_before_the_right_patient_s_report(programme, receiver):
    exam = programme.exam(patient="TYPO")
    programme.sign(exam)
    received(programme, receiver)
    with listening() as busy:
        busy.answer = lambda request: reply(503)
        configure(programme, record_url=busy.url)
        programme.patch(exam, patient="P-1")
        programme.sign(programme.settled(exam))
        for _ in range(4):
            transfer(programme)
    assert [each["attempts"] > 0 for each in deliveries_to(programme, "record")[1:]] == [True, False]


def test_a_withdrawal_names_the_patient_as_the_attempt_that_arrived_did(programme, receiver):
    exam = programme.exam(patient="P-1")
    programme.sign(exam)
    receiver.answer = lambda message: acknowledgement(message, "AA" if b"&1.2.3&ISO" in message else "AE")
    transfer(programme)
    configure(programme, identifier_system="urn:oid:1.2.3")
    transfer(programme)
    programme.delete(address(exam))
    transfer(programme)
    (withdrawal,) = deliveries_to(programme, "record")
    assert (withdrawal["report"], withdrawal["status"]) == ("withdrawn", "succeeded")


def test_an_erasure_reaches_the_name_that_went_out_under_a_mistyped_identifier(programme, receiver):
    exam = programme.exam(patient="TYPO", patient_name="Misfiled, Name")
    programme.sign(exam)
    received(programme, receiver)
    programme.patch(exam, patient="P-1", patient_name="Misfiled, Name")
    programme.request("DELETE", f"/v1/patients/{programme.read(exam)['patient_id']}").raise_for_status()
    assert b"Misfiled" not in programme.everything_stored()
    assert received(programme, receiver) == [("TYPO", "X", "")]


@pytest.mark.parametrize("deleted_first", [True, False])
def test_a_withdrawal_that_is_given_up_keeps_no_name_of_a_patient_who_has_gone(programme, receiver, deleted_first):
    def is_kept():
        programme.store.database.drop_old_pages()
        return name.encode() in programme.everything_stored()

    name = f"Stranded{deleted_first}"
    reported, other = programme.exam(patient="P-1", patient_name=name), programme.exam(patient="P-1")
    programme.sign(reported)
    received(programme, receiver)
    programme.delete(address(reported))
    (withdrawal,) = deliveries_to(programme, "record")
    steps = [lambda: programme.post(f"{address(withdrawal)}/cancel"), lambda: programme.delete(address(other))]
    for step in reversed(steps) if deleted_first else steps:
        assert is_kept()
        step()
    assert not is_kept()
    programme.post(f"{address(withdrawal)}/retry")
    assert received(programme, receiver) == [("P-1", "X", "")]


def test_no_number_of_kills_loses_a_report(programme, receiver):
    programme.sign(programme.exam(patient="P-1"))
    (delivery,) = deliveries_to(programme, "record")
    with programme.store.transaction() as transaction:
        transaction.update(delivery["id"], crashes=MAX_CRASHES)
    Runner(programme.store, KINDS, "transfer", "test").work_once()
    resting = programme.read(delivery)
    assert (resting["status"], resting["error"], resting["last_error"]["code"]) == ("running", None, "worker_crashed")
    assert received(programme, receiver) == [("P-1", "F", "UNGRADABLE")]


def test_a_signed_report_still_goes_after_a_retake_but_not_once_a_photograph_has_left(programme, receiver):
    retaken, emptied = programme.exam(patient="P-1"), programme.exam(to=programme.exam(patient="P-2"))
    for exam in (retaken, emptied):
        programme.sign(exam, "urgent")
    programme.exam(to=retaken)
    programme.patch(emptied["jobs"][0], patient="P-3")
    assert received(programme, receiver) == [("P-1", "F", "URGENT")]


def test_only_a_warning_that_is_new_since_the_signature_stops_a_waiting_report(programme, receiver):
    warned = programme.exam(to=programme.exam(patient="P-1", patient_name="One"), patient_name="Another")
    clean = programme.exam(patient="P-2", patient_name="One")
    assert [each["code"] for each in warned["warnings"]] == ["different_name"]
    for exam in (warned, clean):
        programme.sign(exam, "urgent")
        programme.exam(to=exam, patient_name="Another")
    assert received(programme, receiver) == [("P-1", "F", "URGENT")]


def test_a_report_that_was_signed_for_no_patient_is_not_filed_under_a_later_one(programme, receiver):
    exam = programme.exam()
    programme.sign(exam, "urgent")
    assert received(programme, receiver) == []
    (failed,) = programme.patch(exam, patient="P-1")["deliveries"]
    programme.post(f"{address(failed)}/retry")
    assert received(programme, receiver) == []
    programme.sign(exam, "urgent")
    assert received(programme, receiver) == [("P-1", "F", "URGENT")]


def test_what_never_went_out_is_not_withdrawn_and_a_visit_needs_a_patient(programme, receiver):
    refiled, deleted, nobodys = programme.exam(patient="P-1"), programme.exam(patient="P-2"), programme.exam()
    for exam in (refiled, deleted, nobodys):
        programme.sign(exam)
    programme.patch(refiled, patient="P-3")
    programme.delete(address(deleted))
    assert received(programme, receiver) == []
    ends = [(each["status"], each["error"] and each["error"]["code"]) for each in deliveries_to(programme, "record")]
    assert ends == [("canceled", None), ("failed", "no_patient")]


@pytest.mark.parametrize("way", ["refile", "refile the job", "delete", "delete the job", "correct the header"])
def test_a_report_is_withdrawn_however_its_visit_leaves_the_patient(programme, receiver, way):
    job = programme.stow(instance(PatientID="P-1", PatientName="Mistaken^Person", **UIDS))
    exam = programme.settled(job["exam_id"])
    programme.sign(exam)
    assert received(programme, receiver) == [("P-1", "F", "UNGRADABLE")]
    {
        "refile": lambda: programme.patch(exam, patient="P-2"),
        "refile the job": lambda: programme.patch(job, patient="P-2"),
        "delete": lambda: programme.delete(address(exam)),
        "delete the job": lambda: programme.delete(address(job)),
        "correct the header": lambda: programme.stow(instance(PatientID="P-2", **UIDS)),
    }[way]()
    programme.work()
    assert received(programme, receiver) == [("P-1", "X", "")]
    withdrawal = deliveries_to(programme, "record")[-1]
    assert (withdrawal["report"], withdrawal["exam_id"], withdrawal["status"]) == ("withdrawn", exam["id"], "succeeded")
    assert programme.post(f"{address(withdrawal)}/retry", 409)["code"] == "conflict"


def test_a_withdrawal_waits_for_a_report_that_is_on_the_wire_when_its_visit_is_deleted(programme, receiver):
    exam = programme.exam(patient="P-1")
    programme.sign(exam)
    meanwhile = []

    def delete_before_answering(message):
        receiver.answer = acknowledgement
        programme.delete(address(exam))
        with programme.store.read() as connection:
            withdrawal = get_record(connection, deliveries_to(programme, "record")[-1]["id"])
        meanwhile.append(deliver(programme.store, withdrawal).status)
        return acknowledgement(message)

    receiver.answer = delete_before_answering
    assert received(programme, receiver) == [("P-1", "F", "UNGRADABLE"), ("P-1", "X", "")]
    assert meanwhile == ["running"]


def test_an_urgent_first_reading_goes_at_once_as_preliminary(programme, receiver):
    configure(programme, second_reading_percent=0)
    first, second = (programme.colleague("grader", name) for name in ("First", "Second"))
    urgent, mild = programme.exam(patient="P-1"), programme.exam(patient="P-2")
    first.sign(urgent, "urgent")
    first.sign(mild, "refer")
    assert received(programme, receiver) == [("P-1", "P", "URGENT")]
    assert deliveries_to(second, "record") == []
    for name in ("report.hl7", "report.fhir.json"):
        assert b"URGENT" in first.request("GET", f"{address(urgent)}/artifacts/{name}").content
        shown = second.request("GET", f"{address(urgent)}/artifacts/{name}").raise_for_status().content
        assert b"URGENT" not in shown and b"First" not in shown
    second.sign(urgent, "urgent")
    assert received(programme, receiver) == [("P-1", "F", "URGENT")]


def test_an_erasure_says_where_reports_went_and_neither_it_nor_retention_withdraws(programme, receiver, monkeypatch):
    exam, expired = programme.exam(patient="P-1", patient_name="Erasable, Name"), programme.exam(patient="P-2")
    for each in (exam, expired):
        programme.sign(each)
    programme.request("PATCH", f"{address(expired)}/follow-up", json={"state": "attended"})
    assert len(received(programme, receiver)) == 2
    (sent,) = programme.request("DELETE", f"/v1/patients/{exam['patient_id']}").json()["reports_sent"]
    assert sent.pop("sent_at")
    assert sent == {"exam_id": exam["id"], "target": "record", "address": receiver.url, "report": "final"}
    assert b"Erasable" not in programme.everything_stored()

    long_ago = now() - timedelta(days=9001)
    with programme.store.database.write() as connection:
        connection.execute(records.update().filter_by(id=expired["id"]).values(ended_at=long_ago))
        connection.execute(reviews.update().filter_by(exam_id=expired["id"]).values(created_at=long_ago))
    monkeypatch.setattr(
        programme.store, "settings", programme.store.settings.model_copy(update={"retention_days": 9000})
    )
    assert expired["id"] in list(erase_expired(programme.store))
    assert received(programme, receiver) == []


def test_a_withdrawal_outlives_its_patient_with_only_the_identifier_and_then_with_nothing(programme, receiver):
    exam = programme.exam(patient="GONE-1", patient_name="Forgotten, Name", birth_date="1961-05-03")
    programme.exam(patient="GONE-1")
    programme.sign(exam)
    received(programme, receiver)
    programme.delete(address(exam))
    assert programme.request("DELETE", f"/v1/patients/{exam['patient_id']}").status_code == 200
    assert b"Forgotten" not in programme.everything_stored()
    assert received(programme, receiver) == [("GONE-1", "X", "")]
    programme.store.database.drop_old_pages()
    assert b"GONE-1" not in programme.everything_stored()


def test_a_webhook_hears_only_what_it_chose_and_of_a_withdrawal_after_the_visit_has_gone(programme):
    drop_transfers(programme)
    with listening() as hook:
        chosen = ("report.amended", "report.withdrawn")
        configure(programme, webhook_url=hook.url, webhook_secret="whsec_AAAA", webhook_events=chosen)
        exam, unsigned = programme.exam(patient="P-1"), programme.exam(patient="P-2")
        programme.sign(exam)
        programme.patch(exam, patient_name="Private, Name")
        transfer(programme)
        for each in (exam, unsigned):
            programme.delete(address(each))
        transfer(programme)
    events = [json.loads(each.body) for each in hook.requests]
    assert [(each["type"], each["data"]) for each in events] == [
        (name, {"job_id": None, "exam_id": exam["id"]}) for name in chosen
    ]
