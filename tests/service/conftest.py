import pytest
from fastapi.testclient import TestClient

from service.app import create_app
from testkit.databases import on_new_database, postgres_if_asked
from testkit.listener import listening
from testkit.programme import Programme


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def api_in_process(request, tmp_path_factory):
    settings = on_new_database(tmp_path_factory.mktemp("programme"), postgres_if_asked(request))
    with TestClient(create_app(settings)) as api:
        yield api


@pytest.fixture
def programme(api_in_process, clinic):
    """An admin's key of a new clinic, on each database."""
    return Programme(api_in_process, clinic, name="Admin")


@pytest.fixture(scope="session")
def elsewhere():
    """Stands for a PACS and a webhook."""
    with listening() as listener:
        yield listener
