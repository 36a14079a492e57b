import uuid

import pytest
from fastapi.testclient import TestClient

from service.app import create_app
from store.settings import Settings
from store.store import Store
from testkit.listener import listening
from testkit.programme import Programme


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def api_in_process(request, tmp_path_factory):
    url = None
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").create_database(f"test_{uuid.uuid4().hex}")
    settings = Settings(data_dir=tmp_path_factory.mktemp("programme"), database_url=url)
    store = Store(settings)
    store.database.migrate()
    store.database.close()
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
