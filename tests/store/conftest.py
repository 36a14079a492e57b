import uuid

import pytest

from store.clinics import add_clinic
from store.settings import Settings
from store.store import Store


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, tmp_path, clinic):
    """A bare store on each database."""
    url = None
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").create_database(f"test_{uuid.uuid4().hex}")
    opened = Store(Settings(data_dir=tmp_path, database_url=url))
    opened.database.migrate()
    with opened.database.write() as connection:
        add_clinic(connection, clinic)
    yield opened
    opened.database.close()
