"""A backup of either database, restored to PostgreSQL."""

from contextlib import closing

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from service.app import create_app
from store import copying
from store.backup import back_up, restore
from store.errors import RefusedError
from store.settings import Settings
from store.store import Store
from store.tables import metadata
from testkit.databases import on_new_database
from testkit.programme import address
from testkit.scripted import Scripted


def rows_of(store):
    """But for the audit entries of reads, which are written a moment after the reply."""
    with store.read() as connection:
        assert set(sa.inspect(connection).get_table_names()) == {*metadata.tables, "alembic_version"}
        queries = {name: each.select() for name, each in metadata.tables.items()}
        queries["audit"] = queries["audit"].where(metadata.tables["audit"].c.action.in_(["create", "review", "delete"]))
        return {name: sorted(map(str, connection.execute(each))) for name, each in queries.items()}


def test_a_restored_backup_has_every_row_and_file_and_can_be_worked_on(admin, postgres, tmp_path, monkeypatch):
    monkeypatch.setattr(copying, "_BATCH", 2)
    admin.decide(admin.visit(patient="P", taken_at="2025-01-01"), "routine")
    visit = admin.visit("refer", patient="P")
    back_up(admin.store, tmp_path / "copy")

    store = Store(on_new_database(tmp_path / "new", postgres))
    with closing(store.database):
        assert restore(store, tmp_path / "copy").incomplete == []
        assert rows_of(store) == rows_of(admin.store)
        with pytest.raises(RefusedError, match="already holds a clinic"):
            restore(store, tmp_path / "copy")
    with TestClient(create_app(store.settings)) as api:
        again = Scripted(api, admin.clinic, name="Admin")
        assert again.sign(visit, "refer", version=visit["version"])["final"]
        job = visit["jobs"][0]
        assert again.artifact(job, "original").content == admin.artifact(job, "original").content


@pytest.mark.parametrize("api", ["postgresql"], indirect=True)
def test_what_changes_between_two_tables_is_not_in_the_backup(admin, tmp_path, monkeypatch):
    visit, copy_pages = admin.visit(), copying._copy_pages
    admin.decide(visit, "routine")
    before, pending = rows_of(admin.store), [visit]

    def copy_and_delete(*arguments):
        copy_pages(*arguments)
        if pending:
            admin.delete(address(pending.pop()))

    monkeypatch.setattr(copying, "_copy_pages", copy_and_delete)
    assert back_up(admin.store, tmp_path / "copy").incomplete == []
    copy = Store(Settings(data_dir=tmp_path / "copy"))
    with closing(copy.database):
        assert rows_of(copy) == before != rows_of(admin.store)
