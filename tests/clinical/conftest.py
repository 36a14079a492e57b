import uuid

import pytest

from testkit.scripted import Scripted, api_on


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def api(request, tmp_path_factory):
    url = None
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").create_database(f"test_{uuid.uuid4().hex}")
    with api_on(tmp_path_factory.mktemp("clinical"), url, max_exam_images=4, exam_quiet_s=0.001) as client:
        yield client


@pytest.fixture
def admin(api, clinic):
    """An admin's key of a new clinic, on each database."""
    return Scripted(api, clinic, name="Admin")
