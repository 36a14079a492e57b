"""What tests of the service share, besides fixtures."""

import ctypes
import io
import os
import shutil
import subprocess
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
from PIL import Image
from skimage.data import retina

from testkit.programs import wait_until, without_network

WAIT = {"Prefer": "wait=60"}
# From Linux's sched.h. Python has `os.unshare` only from 3.12.
_CLONE_NEWNET = 0x40000000


def require_program(name):
    """The program's path. Without it the test skips, or in CI fails."""
    if path := shutil.which(name):
        return path
    return give_up(f"{name} is not installed")


def give_up(reason):
    """Skips the test, or in CI fails it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_network_namespace():
    for program in ("unshare", "ip"):
        require_program(program)
    if subprocess.run(without_network(["true"]), capture_output=True).returncode:
        give_up("network namespaces are not allowed here")


@contextmanager
def only_loopback():
    """Keeps this thread, and what it starts, in a new network namespace for the length of the block. Needs root."""
    require_program("ip")
    libc = ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open("rb") as outside:
        if libc.unshare(_CLONE_NEWNET):
            give_up("only root can enter a network namespace")
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert libc.setns(outside.fileno(), _CLONE_NEWNET) == 0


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
