"""The service behind real nginx, configured by the block in docs/operations.md."""

import re
import ssl
import subprocess
from contextlib import suppress

import httpx
import numpy as np
import pytest

from testkit.made_dicom import file_bytes, jpeg_dataset, related
from testkit.programs import Program, free_port
from testkit.support import post_job, require_program, retina_jpeg


class Nginx(Program):
    def __init__(self, folder, manual, service_url):
        self.url = f"https://127.0.0.1:{free_port()}"
        make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout fundusight.key -out fundusight.pem"
        subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(
            [require_program("openssl"), *make.split(), *subject], cwd=folder, check=True, capture_output=True
        )
        self.trust = ssl.create_default_context(cafile=folder / "fundusight.pem")
        block = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1].replace("http://127.0.0.1:8000", service_url)
        block = block.replace("listen 443", f"listen {self.url.removeprefix('https://')}").replace("/etc/ssl/", "")
        paths = "".join(f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "nginx.conf").write_text(f"daemon off; pid nginx.pid; events {{}} http {{ {paths} {block} }}")
        command = [require_program("nginx"), "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
        super().__init__(command, folder / "nginx.log")

    def is_ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", verify=self.trust).is_success
        return False


@pytest.fixture(scope="module")
def nginx(service, tmp_path_factory, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/operations.md").read_text()
    with Nginx(tmp_path_factory.mktemp("nginx"), manual, service.url) as running:
        yield running


@pytest.fixture
def proxied(nginx, client):
    # nginx closes a connection whose body it has cut short, and a request that reused it would race with that.
    fresh = httpx.HTTPTransport(verify=nginx.trust, limits=httpx.Limits(max_keepalive_connections=0))
    with httpx.Client(base_url=nginx.url, headers=client.headers, transport=fresh, timeout=120) as session:
        yield session


def test_a_refusal_that_comes_before_the_body_has_ended_gets_through(proxied):
    body = bytes(20_000_000)
    for _ in range(5):
        assert post_job(proxied, body, headers={"Authorization": "Bearer wrong"}).status_code == 401
        assert proxied.post("/v1/comparisons", content=body).status_code == 413


def test_addresses_in_replies_are_the_proxys(proxied, nginx):
    instance = file_bytes(jpeg_dataset(np.full((64, 64, 3), 128, np.uint8)))
    (stored,) = proxied.post("/dicomweb/studies", **related(instance)).json()["00081199"]["Value"]
    (address,) = stored["00081190"]["Value"]
    assert address.startswith(nginx.url)
    assert proxied.get(address).content == instance


def test_a_second_prefer_header_counts(proxied):
    headers = [("Prefer", "respond-async"), ("Prefer", "wait=60")]
    assert post_job(proxied, retina_jpeg(300), headers, analyses="quality").headers["Preference-Applied"] == "wait=60"
