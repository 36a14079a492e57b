import base64
import hashlib
import hmac
import json
from datetime import timedelta

import numpy as np
import pytest
from pydicom.uid import VLPhotographicImageStorage
from typer.testing import CliRunner

from clinical.fields import JobFields
from clinical.jobs import draft_job
from service.cli import app
from service.routes.deliveries import deliveries_of
from store.clinics import clinic_settings, update_clinic
from store.errors import RefusedError
from store.records import Urgency, list_records
from store.tables import now
from testkit.listener import listening, reply
from testkit.made_dicom import file_bytes, jpeg_bytes, jpeg_dataset
from testkit.programs import wait_until
from testkit.support import WAIT, finished, post_job
from worker.kinds.attempts import delay_after
from worker.remote.outbound import RemoteError
from worker.runner import Runner
from worker.wiring import KINDS

PIXELS = np.full((64, 64, 3), 128, np.uint8)
KEY = b"0123456789abcdef0123456789abcdef"
SECRET = f"whsec_{base64.b64encode(KEY).decode()}"


@pytest.fixture
def listener():
    with listening() as server:
        yield server


def work(store, lane):
    runner = Runner(store, KINDS, lane, "test")
    while runner.work_once():
        pass


@pytest.fixture
def analysed(store, clinic, tmp_path):
    """Sets the clinic's addresses, analyses a picture, and gives a function that shows the job's deliveries."""

    def analysed(upload=None, **settings):
        with store.database.write() as connection:
            update_clinic(connection, clinic, **settings)
        path = tmp_path / "upload"
        path.write_bytes(upload or file_bytes(jpeg_dataset(PIXELS)))
        job, _ = store.create(draft_job(store, clinic, path, JobFields()))
        work(store, "analysis")

        def deliveries():
            with store.read() as connection:
                return deliveries_of(connection, job.id)

        return deliveries

    return analysed


def attempt(store, deliveries):
    """Let one attempt of each be made now."""
    with store.transaction() as transaction:
        for delivery in deliveries():
            transaction.schedule(delivery.id)
    runner = Runner(store, KINDS, "transfer", "test")
    for _ in deliveries():
        assert runner.work_once()
    return deliveries()


def test_events_are_signed_and_hold_only_ids(service, clinic, listener, other_client):
    with service.client(clinic, webhook_url=f"{listener.url}/hook?token=hidden", webhook_secret=SECRET) as client:
        exam = finished(
            client, client.post("/v1/exams", files={"images": jpeg_bytes(PIXELS)}, data={"reference": "visit"})
        )
        wait_until(lambda: len(listener.requests) >= 4)
        (job,) = client.get("/v1/jobs").json()["data"]
        events = {json.loads(request.body)["type"]: json.loads(request.body) for request in listener.requests}
        assert {name: event["data"] for name, event in events.items()} == {
            "job.verdict_ready": {"job_id": job["id"], "exam_id": exam["id"]},
            "job.ended": {"job_id": job["id"], "exam_id": exam["id"]},
            "exam.triaged": {"job_id": None, "exam_id": exam["id"]},
            "exam.ended": {"job_id": None, "exam_id": exam["id"]},
        }
        for request in listener.requests:
            delivery_id, timestamp = request.headers["webhook-id"], request.headers["webhook-timestamp"]
            digest = hmac.digest(KEY, f"{delivery_id}.{timestamp}.".encode() + request.body, hashlib.sha256)
            assert request.headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"
            assert client.get(f"/v1/deliveries/{delivery_id}", headers=WAIT).json()["status"] == "succeeded"
        assert [each["event"] for each in job["deliveries"]] == ["job.verdict_ready", "job.ended"]
        assert other_client.post(f"/v1/deliveries/{delivery_id}/retry").status_code == 404
        client.post(f"/v1/deliveries/{delivery_id}/retry").raise_for_status()
        wait_until(lambda: len(listener.requests) == 5)
        assert listener.requests[4].body == listener.requests[3].body
        assert "hidden" not in client.get("/v1/deliveries").text + service.log.read_text()


def test_a_failed_job_is_announced_but_sends_no_results(service, clinic, listener):
    stream = file_bytes(jpeg_dataset(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)))
    damaged = stream[:-2000] + b"\xff\xd0" + stream[-1998:]
    with service.client(clinic, webhook_url=listener.url, webhook_secret=SECRET, pacs_url=listener.url) as client:
        job = finished(client, post_job(client, damaged))
        assert (job["error"]["code"], [each["event"] for each in job["deliveries"]]) == ("damaged_image", ["job.ended"])
        wait_until(lambda: listener.requests)


def test_another_department_s_picture_gets_no_results_in_its_study(analysed, listener):
    wound = jpeg_dataset(PIXELS, SOPClassUID=VLPhotographicImageStorage, Modality="XC")
    assert analysed(file_bytes(wound), pacs_url=listener.url)() == []


def failures(*reasons):
    return {"00081198": {"vr": "SQ", "Value": [{"00081197": {"vr": "US", "Value": [each]}} for each in reasons]}}


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (reply(200, {}), None),
        (reply(200), None),
        (reply(202, {"00081199": {"vr": "SQ", "Value": [{}]}}), None),
        (reply(409, failures(0x0111)), None),
        (reply(409, failures(45070)), None),
        (reply(409, failures(45070, 45071)), "refused"),
        (reply(202, failures(0x0111, 0x0122)), "refused"),
        (reply(200, failures(0xA700)), "refused"),
        (reply(409), "refused"),
        (reply(401, b"Bad token hidden"), "refused"),
        (reply(503), "refused"),
        (reply(307, Location="/elsewhere"), "redirected"),
        (reply(200, b"<html>Log in</html>", Content_Type="text/html"), "not_understood"),
        (reply(202, "text"), "not_understood"),
        (reply(200, b"{", Content_Type="application/json", Content_Length=100), "unreachable"),
    ],
)
def test_results_count_as_delivered_only_when_the_pacs_has_them(store, analysed, listener, answer, error):
    listener.answer = lambda _: answer
    deliveries = analysed(pacs_url=f"{listener.url}/dicom-web", pacs_authorization="Bearer hidden")
    (delivery,) = attempt(store, deliveries)
    assert (delivery.status, delivery.attempts) == ("running" if error else "succeeded", 1)
    assert (delivery.last_error and delivery.last_error.code) == error
    assert (delivery.next_attempt_at is not None) == bool(error)
    assert "hidden" not in delivery.model_dump_json()
    (request,) = listener.requests
    assert (request.path, request.headers["Authorization"]) == ("/dicom-web/studies", "Bearer hidden")


def test_only_dicom_photographs_go_to_the_pacs(analysed, listener):
    assert analysed(jpeg_bytes(PIXELS), pacs_url=listener.url)() == []


def test_a_retry_keeps_its_id_and_body_and_heeds_retry_after(store, analysed, listener):
    deliveries = analysed(webhook_url=listener.url, webhook_secret=SECRET)
    listener.answer = lambda _: reply(429, Retry_After=600)
    assert all(each.next_attempt_at > now() + timedelta(seconds=400) for each in attempt(store, deliveries))
    listener.answer = lambda _: reply(204)
    assert {(each.status, each.attempts, each.last_error) for each in attempt(store, deliveries)} == {
        ("succeeded", 2, None)
    }
    sent = [(request.headers["webhook-id"], request.body) for request in listener.requests]
    assert sent[:2] == sent[2:]


def test_a_failing_webhook_s_new_events_wait_behind_other_work(store, clinic, analysed, listener):
    def urgencies():
        with store.read() as connection:
            return [each.urgency for each in list_records(connection, clinic, "delivery", limit=10, status="queued")]

    listener.answer = lambda _: reply(500)
    first = analysed(jpeg_bytes(PIXELS), webhook_url=listener.url, webhook_secret=SECRET)
    assert urgencies() == [Urgency.VERDICT] * 2
    attempt(store, first)
    analysed(jpeg_bytes(PIXELS))
    assert urgencies() == [Urgency.BATCH] * 2


def test_delays_grow_to_half_an_hour():
    delays = [delay_after(failures, RemoteError("refused", "")) for failures in range(1, 5000)]
    assert delays[0] <= 2
    assert delays[:15] == sorted(delays[:15])
    assert 1400 < min(delays[20:]) < max(delays) <= 1800


def test_trying_ends_after_a_week(store, analysed, listener):
    listener.answer = lambda _: reply(500)
    deliveries = analysed(pacs_url=listener.url)
    with store.transaction() as transaction:
        transaction.update(deliveries()[0].id, state={"count": 350, "since": (now() - timedelta(days=8)).isoformat()})
    (delivery,) = attempt(store, deliveries)
    assert (delivery.status, delivery.error.code, delivery.attempts) == ("failed", "refused", 351)


def test_a_webhook_that_is_gone_is_switched_off(store, analysed, listener):
    listener.answer = lambda _: reply(410)
    deliveries = analysed(webhook_url=listener.url, webhook_secret=SECRET)
    assert [each.error.code for each in attempt(store, deliveries)] == ["webhook_gone", "not_configured"]
    assert len(listener.requests) == 1


@pytest.fixture
def command(store, clinic):
    def command(name, *arguments, typed=None):
        environment = {"FUNDUSIGHT_DATA_DIR": str(store.settings.data_dir)}
        run = CliRunner().invoke(
            app, ["clinics", name, *([clinic] if arguments else []), *arguments], typed, environment, False
        )
        with store.read() as connection:
            return run.stdout, clinic_settings(connection, clinic)

    return command


@pytest.mark.parametrize(
    ("userinfo", "options", "header"),
    [
        ("", (), None),
        ("name:p%40ss@", (), "Basic bmFtZTpwQHNz"),
        ("", ("--user", "name"), "Basic bmFtZTpwQHNz"),
        ("", ("--authorization", "-"), "p@ss"),
    ],
)
def test_credentials_are_kept_apart_from_the_address(command, listener, userinfo, options, header):
    _, settings = command("pacs", listener.url.replace("//", f"//{userinfo}") + "/dicom-web/", *options, typed="p@ss\n")
    assert (settings.pacs_url, settings.pacs_authorization) == (f"{listener.url}/dicom-web", header)
    assert str(header) not in command("list")[0]
    assert command("pacs", "none")[1].pacs_authorization is None


def test_addresses_are_checked(command, listener):
    for arguments in (
        ["ftp" + listener.url[4:]],
        ["http://"],
        [f"{listener.url}?token=1"],
        [listener.url, "--authorization", "a\nb"],
    ):
        with pytest.raises(RefusedError):
            command("pacs", *arguments)


def test_the_secret_is_printed_once_and_kept(command, listener):
    printed, first = command("webhook", listener.url)
    assert printed == f"{first.webhook_secret}\n"
    assert len(base64.b64decode(printed.removeprefix("whsec_"))) == 32
    printed, moved = command("webhook", f"{listener.url}/moved")
    assert (printed, moved.webhook_secret) == ("", first.webhook_secret)
    assert command("webhook", listener.url, "--new-secret")[0].strip() not in ("", first.webhook_secret)


def test_a_corrected_address_gets_what_was_waiting(store, analysed, command, listener):
    listener.answer = lambda request: reply(200) if request.path == "/right/studies" else reply(404, Retry_After=3600)
    deliveries = analysed(pacs_url=f"{listener.url}/wrong")
    attempt(store, deliveries)
    command("pacs", f"{listener.url}/right")
    work(store, "transfer")
    assert [each.status for each in deliveries()] == ["succeeded"]
