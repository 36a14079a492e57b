import pytest
from fastapi.testclient import TestClient

from service.app import create_app
from testkit.databases import on_new_database, postgres_if_asked
from testkit.scripted import Scripted


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def api(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clinical")
    settings = on_new_database(folder, postgres_if_asked(request), max_exam_images=4, exam_quiet_s=0.001)
    with TestClient(create_app(settings)) as client:
        yield client


@pytest.fixture
def admin(api, clinic):
    """An admin's key of a new clinic, on each database."""
    return Scripted(api, clinic, name="Admin")
