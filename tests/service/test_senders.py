"""A report counts as filed only when the record system says so."""

import threading

import pytest

from testkit.listener import listening, reply
from testkit.mllp_receiver import END, START, acknowledgement, receiving, self_signed
from worker.remote import mllp
from worker.remote.fhir import FhirServer
from worker.remote.outbound import RemoteError

MESSAGE = "MSH|^~\\&|A||||20260304||ORU^R01^ORU_R01|abc123|P|2.5.1\rPID|1||P-1||李明\r".encode()


def failure_of(send, *arguments):
    try:
        return send(*arguments)
    except RemoteError as error:
        assert "hidden" not in error.detail and "127.0.0.1" not in error.detail
        return error.code


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (acknowledgement(MESSAGE), None),
        (acknowledgement(MESSAGE, "CA"), None),
        (acknowledgement(MESSAGE).replace(b"\rMSA", b"\r\nMSA").replace(b"hidden", b"re\xe7u"), None),
        *((acknowledgement(MESSAGE, code), "refused") for code in ("AE", "AR", "CE", "CR")),
        (START + b"MSH|^~\\&|EHR\rMSA|AR" + END, "refused"),
        (acknowledgement(MESSAGE, control_id="abc124"), "not_understood"),
        (acknowledgement(MESSAGE, "hidden"), "not_understood"),
        (START + MESSAGE + END, "not_understood"),
        (START + END, "not_understood"),
        (START + b"MSH" + END, "not_understood"),
        (START + b"hidden" + END, "not_understood"),
        (b"HTTP/1.1 400 hidden" + END, "not_understood"),
        pytest.param(START + b"x" * 2_000_000, "not_understood", id="endless"),
        (acknowledgement(MESSAGE)[:-2], "unreachable"),
        (b"", "unreachable"),
    ],
)
def test_a_message_needs_its_own_acknowledgement(answer, error):
    with receiving() as receiver:
        receiver.answer = lambda _: answer
        assert failure_of(mllp.send_message, receiver.url, MESSAGE) == error
    assert receiver.messages == [MESSAGE]


def test_a_silent_receiver_is_given_up_on(monkeypatch):
    monkeypatch.setattr(mllp, "SILENCE_S", 0.1)
    released = threading.Event()
    with receiving() as receiver:
        receiver.answer = lambda _: released.wait() and b""
        assert failure_of(mllp.send_message, receiver.url, MESSAGE) == "timeout"
        released.set()


def test_tls_sends_nothing_to_a_receiver_that_is_not_trusted(tmp_path):
    pem = self_signed(tmp_path)
    with receiving(pem) as receiver:
        assert failure_of(mllp.send_message, receiver.url, MESSAGE) == "untrusted_certificate"
        assert receiver.messages == []
        mllp.send_message(receiver.url, MESSAGE, pem.read_text())
        assert receiver.messages == [MESSAGE]


def answered(*statuses):
    entries = [{"response": {"status": status}} for status in statuses]
    return reply(200, {"resourceType": "Bundle", "type": "transaction-response", "entry": entries})


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (answered("201 Created", "200"), None),
        (answered("201", "412 Precondition Failed"), "refused"),
        (answered("hidden"), "not_understood"),
        (reply(400, {"resourceType": "OperationOutcome", "issue": [{"diagnostics": "hidden"}]}), "refused"),
        (reply(200, {"resourceType": "OperationOutcome"}), "not_understood"),
        (reply(200, b"<html>Log in</html>", Content_Type="text/html"), "not_understood"),
        (reply(200), "not_understood"),
        (reply(307, Location="/elsewhere"), "redirected"),
    ],
)
def test_a_transaction_needs_every_entry_taken(answer, error):
    with listening() as listener:
        listener.answer = lambda _: answer
        assert failure_of(FhirServer(f"{listener.url}/r4", "Bearer hidden", None).transact, b"{}") == error
    (request,) = listener.requests
    sent = request.path, request.headers["Authorization"], request.headers["Content-Type"]
    assert sent == ("/r4", "Bearer hidden", "application/fhir+json")
