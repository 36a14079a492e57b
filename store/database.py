"""Connections to SQLite or PostgreSQL, and the schema's migrations."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from pysqlite3 import dbapi2 as sqlite3
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.pool import ConnectionPoolEntry

from store.clock import DATABASE_CLOCK
from store.errors import RefusedError
from store.settings import Settings

SQLITE_FILE = "fundusight.sqlite3"
# Before this, a checkpoint beside another process's write can lose commits: sqlite.org/wal.html#walresetbug. Python's
# own module uses the system's SQLite, which is often older, while pysqlite3's wheels bring their own.
_SAFE_SQLITE = (3, 51, 3)
_MIGRATION_LOCK = 0x46554E44
_MOST_CONNECTIONS = 20
_TRUSTED_IDLE_S = 0.5
_UNIX_TIME = {
    "sqlite": "SELECT round((julianday('now') - 2440587.5) * 86400, 3)",
    "postgresql": "SELECT extract(epoch FROM clock_timestamp())",
}
_LOCK_CLINIC = sa.text("SELECT pg_advisory_xact_lock(1, hashtext(:clinic))")


class Database:
    """Belongs to one process: close it before forking."""

    def __init__(self, settings: Settings) -> None:
        default = sa.URL.create("sqlite", database=str(settings.data_dir / SQLITE_FILE))
        url = sa.make_url(settings.database_url.get_secret_value()) if settings.database_url else default
        self.is_sqlite = url.get_backend_name() == "sqlite"
        if self.is_sqlite and sqlite3.sqlite_version_info < _SAFE_SQLITE:
            raise RefusedError(
                "conflict",
                f"SQLite {sqlite3.sqlite_version} can lose data. Install pysqlite3 from a wheel, or use PostgreSQL.",
            )
        self._engine = sa.create_engine(
            url,
            module=sqlite3 if self.is_sqlite else None,
            connect_args={"timeout": 30} if self.is_sqlite else {"connect_timeout": 5, "tcp_user_timeout": 30_000},
            # One past the pool's size is closed after each use, and PostgreSQL starts a process for each.
            pool_size=_MOST_CONNECTIONS,
            max_overflow=-1 if self.is_sqlite else 0,
            hide_parameters=True,
            isolation_level="AUTOCOMMIT",
        )
        # SQLite makes a second writer sleep and retry; threads that queue here go in order, without the sleeps.
        self._one_writer = threading.Lock() if self.is_sqlite else nullcontext()
        if self.is_sqlite:
            sa.event.listen(self._engine, "connect", _configure_sqlite)
        else:
            sa.event.listen(self._engine, "checkin", _note_return)
        sa.event.listen(self._engine, "checkout", self._ask_time_if_stale)

    def require_existing(self) -> None:
        """Makes nothing, unlike a connection to SQLite."""
        path = Path(str(self._engine.url.database))
        if not self.is_sqlite or path.exists():
            with self.read() as connection:
                if sa.inspect(connection).has_table("alembic_version"):
                    return
        place = f"at {path.absolute()}" if self.is_sqlite else "in the database that FUNDUSIGHT_DATABASE_URL names"
        raise RefusedError(
            "not_found",
            f"There is no Fundusight data {place}. Run this with the service's settings, and from its folder.",
        )

    def read(self) -> sa.Connection:
        """A connection on which each statement stands alone."""
        return self._engine.connect()

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """A transaction, on disk once the block ends."""
        with self._one_writer, self._engine.connect() as connection, connection.begin():
            # SQLite does not wait for the write lock in a transaction that has already read.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
            yield connection.execution_options(locks_held=set())

    @contextmanager
    def frozen(self) -> Iterator[sa.Connection]:
        """A connection that reads the database as it was at its first query, and holds up no writer."""
        with self._engine.connect() as connection, connection.begin():
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield connection

    def migrate(self) -> None:
        """Bring the schema up to date. Processes that start together take turns."""
        config = Config()
        config.set_main_option("script_location", "store:migrations")
        with self.write() as connection:
            if not self.is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise RefusedError("conflict", f"The database seems to be a newer release's. {error}") from error

    def drop_old_pages(self) -> None:
        """SQLite's write-ahead log keeps copies of deleted rows until it is emptied."""
        if self.is_sqlite:
            # Writers wait while this waits for readers, so it gives up quickly.
            with closing(sqlite3.connect(str(self._engine.url.database), timeout=0.2)) as connection:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()

    def _ask_time_if_stale(self, connection: DBAPIConnection, entry: ConnectionPoolEntry, _: object) -> None:
        """Also replaces connections that died in the pool. `pool_pre_ping` would double a busy pool's round trips."""
        clock_trusted_until = DATABASE_CLOCK.set_at + _TRUSTED_IDLE_S
        if time.monotonic() > min(entry.info.get("trusted_until", clock_trusted_until), clock_trusted_until):
            try:
                DATABASE_CLOCK.set_by(partial(self._unix_time, connection))
            except self._engine.dialect.loaded_dbapi.Error as error:
                raise sa.exc.InvalidatePoolError from error

    def _unix_time(self, connection: DBAPIConnection) -> float:
        with closing(connection.cursor()) as cursor:
            cursor.execute(_UNIX_TIME[self._engine.dialect.name])
            return float(cursor.fetchall()[0][0])


def upsert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes an ON CONFLICT clause."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def lock_clinic(connection: sa.Connection, clinic: str) -> None:
    """Be the clinic's only writer until the transaction ends, as SQLite's writer always is. Call it before any write.

    Exams, comparisons and patients refer to each other in every direction, so no order of row locks avoids deadlocks.
    """
    if connection.dialect.name != "sqlite" and ("clinic", clinic) not in (held := locks_held(connection)):
        connection.execute(_LOCK_CLINIC, {"clinic": clinic})
        held.add(("clinic", clinic))


def locks_held(connection: sa.Connection) -> set[tuple[str, str]]:
    """What this transaction has locked so far. Asking for a lock again would cost a round trip."""
    held: set[tuple[str, str]] = connection.get_execution_options().get("locks_held", set())
    return held


def _note_return(_: object, entry: ConnectionPoolEntry) -> None:
    entry.info["trusted_until"] = time.monotonic() + _TRUSTED_IDLE_S


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
