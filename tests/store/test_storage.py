import os
import uuid

import pytest

from store import storage as storage_module
from store.errors import StorageError
from store.storage import FolderStorage, S3Storage
from testkit.listener import slow_link


@pytest.fixture(params=["folder", "s3"])
def storage(request, tmp_path):
    if request.param == "s3":
        return S3Storage(f"{request.getfixturevalue('s3').url}/{uuid.uuid4().hex}")
    return FolderStorage(tmp_path / "files")


def test_bytes_and_files_come_back_unchanged(storage, tmp_path):
    content = os.urandom(6_000_000)
    (tmp_path / "upload").write_bytes(content)
    storage.put("job/a/original", tmp_path / "upload")
    storage.put("job/a/1/small", b"small")
    assert storage.get("job/a/1/small") == b"small"
    assert storage.local_path("job/a/original", tmp_path).read_bytes() == content


def test_erasing_takes_the_whole_folder_and_not_its_neighbour(storage, tmp_path):
    for key in ("job/a/original", "job/a/1/layer", "job/ab/original"):
        storage.put(key, b"x")
    storage.erase("job/a")
    storage.erase("job/a")
    with pytest.raises(FileNotFoundError):
        storage.get("job/a/1/layer")
    with pytest.raises(FileNotFoundError):
        storage.local_path("job/a/original", tmp_path)
    assert storage.get("job/ab/original") == b"x"


def test_a_folder_that_has_dropped_out_is_an_outage(tmp_path):
    storage = FolderStorage(tmp_path / "share")
    (tmp_path / "share").rmdir()
    for use in (storage.get, storage.erase, lambda key: storage.put(key, b"x")):
        with pytest.raises(StorageError):
            use("job/a/original")


def test_a_failed_write_leaves_no_file(tmp_path):
    with pytest.raises(StorageError):
        FolderStorage(tmp_path).put("job/a/original", tmp_path / "gone")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_a_missing_bucket_is_an_outage(s3, tmp_path):
    storage = S3Storage("s3://mistyped/files")
    for use in (storage.get, storage.erase, lambda key: storage.local_path(key, tmp_path)):
        with pytest.raises(StorageError):
            use("job/a/original")


def test_a_transfer_may_outlast_the_time_that_a_stall_may(s3, tmp_path, monkeypatch):
    monkeypatch.setattr(storage_module, "_STALL_S", 2)
    content = os.urandom(3_000_000)
    with slow_link(int(s3.environment["AWS_ENDPOINT"].rpartition(":")[2]), bytes_per_s=1_000_000) as port:
        monkeypatch.setenv("AWS_ENDPOINT", f"http://127.0.0.1:{port}")
        storage = S3Storage(f"{s3.url}/{uuid.uuid4().hex}")
        storage.put("slow", content)
        assert storage.local_path("slow", tmp_path).read_bytes() == content
