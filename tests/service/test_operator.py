"""Commands as cron and containers run them."""

import subprocess
import sys
import uuid

import pytest
from pydantic import BaseModel
from typer.testing import CliRunner

from service.cli import app
from store.backup import back_up
from store.errors import RefusedError, StorageError
from store.records import Draft
from testkit.support import require_network_namespace


class Nothing(BaseModel):
    pass


def run(*arguments, **settings):
    environment = {f"FUNDUSIGHT_{name.upper()}": str(value) for name, value in settings.items() if value}
    return CliRunner().invoke(app, list(map(str, arguments)), env=environment, catch_exceptions=False)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_only_commands_that_begin_something_make_a_store(request, database, tmp_path, monkeypatch):
    url = database == "postgresql" and request.getfixturevalue("postgres").create_database(f"d{uuid.uuid4().hex}")
    monkeypatch.chdir(tmp_path)
    for command in ("backup copy", "audit", "health", "keys list", "clinics list", "clinics pacs a none"):
        with pytest.raises(RefusedError, match="There is no Fundusight data"):
            run(*command.split(), database_url=url)
    assert list(tmp_path.iterdir()) == []
    run("keys", "create", "riverside", database_url=url)
    assert "riverside" in run("clinics", "list", database_url=url).stdout


@pytest.fixture
def records(store, clinic):
    files = {"first": b"1", "second": b"2"}
    return [store.create(Draft(kind="note", clinic=clinic, input=Nothing(), files=files))[0] for _ in range(2)]


def test_a_backup_copies_all_that_there_is_and_names_what_is_missing(store, records, tmp_path):
    (store.settings.data_dir / "files" / records[0].files["first"]).unlink()
    with pytest.raises(RefusedError, match=f"lacks a file of these records:\n{records[0].id}$"):
        run("backup", tmp_path / "copy", data_dir=store.settings.data_dir)
    assert sorted(path.read_bytes() for path in (tmp_path / "copy/files").glob("*/*/*/*")) == [b"1", b"2", b"2"]


def test_a_backup_that_failed_or_was_killed_does_not_block_the_next(store, records, tmp_path, monkeypatch):
    def fail(*_):
        with pytest.raises(RefusedError, match="Another backup"):
            back_up(store, tmp_path / "copy")
        raise StorageError

    with monkeypatch.context() as patch, pytest.raises(StorageError):
        patch.setattr(store.storage, "local_path", fail)
        back_up(store, tmp_path / "copy")
    assert list(tmp_path.glob("copy*")) == []
    back_up(store, tmp_path / "killed")
    left = (tmp_path / "killed").rename(tmp_path / "copy.partial")
    (left / "notes.txt").touch()
    with pytest.raises(RefusedError, match="not an unfinished backup"):
        back_up(store, tmp_path / "copy")
    (left / "notes.txt").unlink()
    assert back_up(store, tmp_path / "copy").files == 4


@pytest.mark.parametrize(
    "limit", ["echo 50000 100000 > cpu.max", "cd cpu; echo 50000 > cpu.cfs_quota_us; echo 100000 > cpu.cfs_period_us"]
)
def test_a_containers_cpu_quota_is_heeded(limit, pytestconfig):
    """In a mount namespace of its own, with plain files in place of the kernel's."""
    require_network_namespace()
    script = f'mount -t tmpfs none /sys/fs/cgroup && (cd /sys/fs/cgroup && mkdir cpu && {limit}) && exec "$@"'
    check = [sys.executable, "-c", "from service.commands.cores import usable_cores; assert usable_cores() == 1"]
    command = ["unshare", "--mount", "--map-root-user", "sh", "-c", script, "sh", *check]
    subprocess.run(command, cwd=pytestconfig.rootpath, check=True)
