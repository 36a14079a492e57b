"""What tests of the service share, besides fixtures."""

import io
import os
import shutil
import subprocess
from functools import cache

import pytest
from PIL import Image
from skimage.data import retina

from testkit.programs import wait_until, without_network

WAIT = {"Prefer": "wait=60"}


def require_program(name):
    """The program's path. Without it the test skips, or in CI fails."""
    if path := shutil.which(name):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def require_network_namespace():
    for program in ("unshare", "ip"):
        require_program(program)
    if subprocess.run(without_network(["true"]), capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("network namespaces are not allowed here")


@cache
def retina_jpeg(side=600):
    buffer = io.BytesIO()
    Image.fromarray(retina()).resize((side, side), Image.Resampling.LANCZOS).save(buffer, "JPEG", quality=95)
    return buffer.getvalue()


def post_job(client, image=None, headers=None, **fields):
    files = {"image": ("photograph.jpg", retina_jpeg() if image is None else image)}
    return client.post("/v1/jobs", files=files, data=fields, headers=headers)


def finished(client, response):
    """The JSON of what a POST created, once it has ended."""
    assert response.status_code in (201, 202), response.text

    def ended():
        record = client.get(response.headers["Location"], headers=WAIT).raise_for_status().json()
        return record if record["ended_at"] else None

    return wait_until(ended, 300)
