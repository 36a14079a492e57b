import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from store import keys, tables
from store.clinics import add_clinic, clinic_names
from store.errors import RefusedError


def test_the_migrations_give_the_tables(store):
    store.database.migrate()
    with store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        # Alembic does not compare the conditions of partial indexes.
        option = f"{connection.dialect.name}_where"
        for index in sa.inspect(connection).get_indexes("records"):
            condition = str(index.get("dialect_options", {}).get(option, "")).strip("()")
            column = index["name"].removeprefix("records_with_")
            assert condition == ("" if column == index["name"] else f"{column} IS NOT NULL")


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


def test_keys_are_stored_hashed_and_can_be_revoked(store):
    with store.database.write() as connection:
        secret = keys.create_key(connection, "Øyeklinikken Süd")
        key = keys.find_key(connection, secret)
        assert key.clinic == "Øyeklinikken Süd"
        assert secret.removeprefix(key.id) not in str(connection.execute(tables.keys.select()).all())
        assert keys.find_key(connection, key.id) is None
        keys.revoke_key(connection, key.id)
        assert keys.find_key(connection, secret) is None


@pytest.mark.parametrize("name", ["", " padded", "two\nlines", "x" * 101])
def test_odd_clinic_names_are_refused(name):
    with pytest.raises(RefusedError, match="printable"):
        add_clinic(None, name)
