"""An HL7 v2 receiver on loopback. It frames by hand and parses with hl7apy, neither of which the product does."""

import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from types import SimpleNamespace

from hl7apy.parser import parse_message

from testkit.support import require_program

START, END = b"\x0b", b"\x1c\r"


def acknowledgement(message, code="AA", control_id=None):
    control_id = message.split(b"|")[9].decode() if control_id is None else control_id
    text = f"MSH|^~\\&|EHR||||20260304120000||ACK^R01^ACK|1|P|2.5.1\rMSA|{code}|{control_id}|hidden\r"
    return START + text.encode() + END


def parsed(message):
    return parse_message(message.decode(), find_groups=False)


def summary_of(message):
    """The report's number, its patient, its status and the code of its outcome."""
    read = parsed(message)
    parts = read.obr.obr_3.ei_1, read.pid.pid_3.cx_1, read.obr.obr_25, read.obx[0].obx_5
    return tuple(part.to_er7().partition("^")[0] for part in parts)


def self_signed(folder):
    """A file with a certificate for loopback, and its key."""
    pem = folder / "receiver.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=receiver"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem]
    subprocess.run([require_program("openssl"), *request.split(), *names], check=True, capture_output=True)
    return pem


@contextmanager
def receiving(certificate=None):
    """Keeps `messages`, and answers each with the bytes of `answer(message)`, which a test may replace."""
    receiver = SimpleNamespace(messages=[], answer=acknowledgement)

    class Handler(BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                link, block = tls.wrap_socket(self.request, server_side=True) if certificate else self.request, b""
                while not block.endswith(END):
                    if not (data := link.recv(65_536)):
                        return
                    block += data
                if block.startswith(START):
                    receiver.messages.append(block[1:-2])
                    link.sendall(receiver.answer(block[1:-2]))

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    if certificate:
        tls.load_cert_chain(certificate)
    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        receiver.url = f"{'mllps' if certificate else 'mllp'}://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield receiver
        finally:
            server.shutdown()
