"""Empty databases with today's schema. Each is a copy of one that was migrated once."""

import shutil
import tempfile
import uuid
from contextlib import closing
from functools import cache
from pathlib import Path

from store.database import SQLITE_FILE, Database
from store.settings import Settings

_FOLDER = tempfile.TemporaryDirectory()


def on_new_database(folder, postgres=None, **settings):
    """Settings that lead to one: on that PostgreSQL server, or else in the folder."""
    if postgres:
        settings["database_url"] = postgres.create_database(f"test_{uuid.uuid4().hex}", _template_on(postgres))
    else:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(_sqlite_template(), folder)
    return Settings(data_dir=folder, **settings)


def postgres_if_asked(request):
    """The server, if the fixture's parameter is "postgresql"."""
    return request.getfixturevalue("postgres") if request.param == "postgresql" else None


@cache
def _sqlite_template():
    _migrate(Settings(data_dir=_FOLDER.name))
    return Path(_FOLDER.name, SQLITE_FILE)


@cache
def _template_on(postgres):
    _migrate(Settings(database_url=postgres.create_database("migrated")))
    return "migrated"


def _migrate(settings):
    with closing(Database(settings)) as database:
        database.migrate()
