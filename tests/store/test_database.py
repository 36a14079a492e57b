from contextlib import ExitStack, suppress
from unittest.mock import Mock

import psycopg
import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

from clinical.imports import imports_of
from store import access_tables, database, keys, tables
from store.clinics import add_clinic, clinic_names
from store.errors import OUTAGES, RefusedError
from store.settings import Settings


def test_the_migrations_give_the_tables(store):
    store.database.migrate()
    with store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        # Alembic does not compare the conditions of partial indexes.
        option = f"{connection.dialect.name}_where"
        for index in sa.inspect(connection).get_indexes("records"):
            condition = str(index.get("dialect_options", {}).get(option, "")).strip("()")
            column = index["name"].removeprefix("records_with_").replace("verdict_by_status", "verdict")
            assert condition == ("" if column == index["name"] else f"{column} IS NOT NULL")


def test_an_import_of_the_first_release_can_be_found_by_its_study(tmp_path):
    old, config = database.Database(Settings(data_dir=tmp_path)), Config()
    config.set_main_option("script_location", "store:migrations")
    row = {"id": "pacs_import_1", "kind": "pacs_import", "clinic": "c", "status": "failed", "lane": "transfer"}
    row |= dict.fromkeys(("revision", "urgency", "attempt", "crashes", "interruptions"), 0)
    row |= {"created_at": tables.now(), "input": {"study_instance_uid": "1.2"}, "state": {}, "files": {}}
    with old.write() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        add_clinic(connection, "c")
        connection.execute(tables.records.insert(), row)
    old.migrate()
    with old.read() as connection:
        assert [each.id for each in imports_of(connection, "c", "1.2")] == [row["id"]]


def test_a_newer_releases_database_is_left_alone(store):
    with store.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(RefusedError, match="newer release"):
        store.database.migrate()


def test_a_failed_transaction_leaves_nothing(store, clinic):
    with pytest.raises(ZeroDivisionError), store.database.write() as connection:
        add_clinic(connection, "half-made")
        raise ZeroDivisionError
    with store.read() as connection:
        assert clinic_names(connection) == [clinic]


def backends(store, count):
    """The server processes behind that many connections held at once."""
    with ExitStack() as held:
        return {held.enter_context(store.read()).scalar(sa.func.pg_backend_pid()) for _ in range(count)}


@pytest.mark.parametrize("store", ["postgresql"], indirect=True)
def test_a_burst_of_connections_is_kept_for_the_next(store):
    assert backends(store, 12) == backends(store, 12)


@pytest.mark.parametrize("store", ["postgresql"], indirect=True)
@pytest.mark.parametrize(("trusted_s", "failures"), [(0, 0), (3600, 1)], ids=["idle", "busy"])
def test_dead_connections_fail_one_read_of_a_busy_pool_and_none_of_an_idle(store, monkeypatch, trusted_s, failures):
    monkeypatch.setattr(database, "_TRUSTED_IDLE_S", trusted_s)
    with psycopg.connect(store.settings.database_url.get_secret_value()) as operator:
        for pid in backends(store, 3):
            operator.execute("SELECT pg_terminate_backend(%s, 60000)", [pid])
    answers = []
    for _ in range(5):
        with suppress(*OUTAGES), store.read() as connection:
            answers.append(clinic_names(connection))
    assert len(answers) == 5 - failures


def test_keys_are_stored_hashed_and_can_be_revoked(store):
    with store.database.write() as connection:
        secret = keys.create_key(connection, "Øyeklinikken Süd")
        key = keys.find_key(connection, secret)
        assert key.clinic == "Øyeklinikken Süd"
        assert secret.removeprefix(key.id) not in str(connection.execute(access_tables.keys.select()).all())
        assert keys.find_key(connection, key.id) is None
        keys.revoke_key(connection, key.id)
        assert keys.find_key(connection, secret) is None


@pytest.mark.parametrize("name", ["", " padded", "two\nlines", "x" * 101])
def test_odd_clinic_names_are_refused(name):
    with pytest.raises(RefusedError, match="printable"):
        add_clinic(None, name)


@pytest.mark.parametrize("store", ["postgresql"], indirect=True)
def test_each_transaction_asks_once_for_each_clinics_lock(store):
    held = sa.text("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()")
    for _ in range(2):
        with store.database.write() as connection:
            statements = Mock()
            sa.event.listen(connection, "before_cursor_execute", statements)
            for clinic in ("one", "other", "one"):
                database.lock_clinic(connection, clinic)
            assert statements.call_count == connection.scalar(held) == 2
