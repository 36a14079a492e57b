import pytest

from store.clinics import add_clinic
from store.store import Store
from testkit.databases import on_new_database, postgres_if_asked


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, tmp_path, clinic):
    """A bare store on each database."""
    opened = Store(on_new_database(tmp_path, postgres_if_asked(request)))
    with opened.database.write() as connection:
        add_clinic(connection, clinic)
    yield opened
    opened.database.close()
