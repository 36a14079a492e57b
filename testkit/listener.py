"""Servers on loopback that stand in for a clinic's webhook, a misbehaving PACS or a slow network."""

import json
import socket
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer
from types import SimpleNamespace


def reply(status=200, body=b"", **headers):
    """A body that is not bytes is sent as DICOM JSON."""
    if not isinstance(body, bytes):
        body, headers = json.dumps(body).encode(), {"Content_Type": "application/dicom+json", **headers}
    return status, body, {name.replace("_", "-"): value for name, value in headers.items()}


@contextmanager
def listening():
    """Keeps `requests`, and answers each by `answer(request)`, which a test may replace."""
    listener = SimpleNamespace(requests=[], answer=lambda request: reply())

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            content = self.rfile.read(int(self.headers.get("content-length", 0)))
            request = SimpleNamespace(path=self.path, headers=dict(self.headers), body=content)
            listener.requests.append(request)
            status, body, headers = listener.answer(request)
            # The caller may have timed out or been killed.
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = handle_any  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        listener.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield listener
        finally:
            server.shutdown()


@contextmanager
def slow_link(port, bytes_per_s):
    """Another port, which leads to that one at no more than this rate."""

    def carry(source, target):
        with suppress(OSError):
            while data := source.recv(65_536):
                target.sendall(data)
                time.sleep(len(data) / bytes_per_s)

    class Handler(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as onward:
                threading.Thread(target=carry, args=(onward, self.request), daemon=True).start()
                carry(self.request, onward)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
