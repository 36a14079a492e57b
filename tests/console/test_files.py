import io

import httpx
import numpy as np
import pytest
from PIL import Image
from skimage.data import retina


@pytest.fixture
def anyone(service):
    with httpx.Client(base_url=service.url, timeout=60, verify=False) as session:
        yield session


@pytest.mark.parametrize("path", ["/", "/console/index.html", "/console/logo.svg", "/console/viewer/screen.js"])
def test_files_need_no_key_and_carry_a_strict_policy(anyone, path):
    response = anyone.get(path).raise_for_status()
    policy = dict(each.split(" ", 1) for each in response.headers["Content-Security-Policy"].split("; "))
    assert (policy["default-src"], policy["frame-ancestors"]) == ("'none'", "'none'")
    assert (policy["script-src"], policy["style-src"], policy["connect-src"]) == ("'self'",) * 3
    assert anyone.get(path, headers={"If-None-Match": response.headers["ETag"]}).status_code == 304


@pytest.mark.parametrize("name", ["", "styles", "missing.js", "..%2Fapp.py", "%00"])
def test_nothing_else_is_served(anyone, name):
    assert anyone.get(f"/console/{name}").json()["code"] == "not_found"


def test_the_sample_is_the_cc0_retina(anyone):
    assert np.array_equal(Image.open(io.BytesIO(anyone.get("/console/sample.jpg").content)), retina())
