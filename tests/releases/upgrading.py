"""A copy of what a release stored, on either database."""

import lzma
import shutil
import uuid
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from store.database import SQLITE_FILE


def unpack(release, request, folder):
    """Into `folder`/data. Returns the settings that lead to it on the database that the fixture's parameter names."""
    data = shutil.copytree(Path(__file__).parent / release / "data", folder / "data")
    for packed in data.rglob("*.xz"):
        packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
    if request.param == "sqlite":
        return {}
    url = request.getfixturevalue("postgres").create_database(f"test_{uuid.uuid4().hex}")
    _move_to_postgres(data / SQLITE_FILE, url)
    return {"database_url": url}


def as_far_as(old, new):
    """The new value, without the fields that the old one lacks."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_far_as(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


def _move_to_postgres(sqlite_file, url):
    """The same rows in the same schema, which the release's own migration makes."""
    source, target, tables = sa.create_engine(f"sqlite:///{sqlite_file}"), sa.create_engine(url), sa.MetaData()
    with source.connect() as old, target.begin() as new:
        config = Config(attributes={"connection": new})
        config.set_main_option("script_location", "store:migrations")
        command.upgrade(config, old.scalar(sa.text("SELECT version_num FROM alembic_version")))
        tables.reflect(old)
        for table in tables.sorted_tables:
            rows = old.execute(table.select().order_by(*_parents_first(table))).mappings()
            for row in rows if table.name != "alembic_version" else ():
                serial = "id" if table.name == "audit" else None
                new.execute(table.insert(), {name: v for name, v in row.items() if v is not None and name != serial})
    source.dispose()
    target.dispose()
    sqlite_file.unlink()


def _parents_first(table):
    """A withdrawn job is older than the job that it belongs to."""
    return [table.c.second_parent_id.is_not(None), table.c.created_at] if table.name == "records" else []
