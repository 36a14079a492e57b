import pytest

from store import database
from store.errors import RefusedError
from store.settings import Settings


def test_the_default_database_is_a_release_without_the_wal_reset_bug(tmp_path):
    opened = database.Database(Settings(data_dir=tmp_path))
    with opened.read() as connection:
        version = connection.exec_driver_sql("SELECT sqlite_version()").scalar_one()
    opened.close()
    assert tuple(map(int, version.split("."))) >= (3, 51, 3)


def test_an_older_release_is_refused_before_it_touches_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(database.sqlite3, "sqlite_version_info", (3, 40, 1))
    with pytest.raises(RefusedError, match="can lose data"):
        database.Database(Settings(data_dir=tmp_path))
    assert not (tmp_path / database.SQLITE_FILE).exists()
