"""The database and the file storage, kept in step."""

import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from store.database import Database, lock_clinic
from store.errors import StorageError
from store.records import Draft, Lane, Record, folder_of
from store.settings import Settings
from store.storage import Storage, open_storage
from store.tables import now, unowned_folders
from store.transaction import Transaction

log = logging.getLogger(__name__)

_PUTS_AT_ONCE = 8


class Store:
    """`wake` tells a lane's workers that work is due. It must not raise: the work is safe whether they hear or not."""

    def __init__(
        self, settings: Settings, wake: Callable[[Lane], None] = lambda _: None, *, create: bool = True
    ) -> None:
        self.settings = settings
        self.scratch_root = settings.data_dir / "scratch"
        self.database = Database(settings)
        if create:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.scratch_root.mkdir(mode=0o700, exist_ok=True)
        else:
            self.database.require_existing()
        self.storage = open_storage(settings, create=create)
        self.wake = wake

    def read(self) -> sa.Connection:
        return self.database.read()

    @contextmanager
    def transaction(self, *drafts: Draft) -> Iterator[Transaction]:
        """First stores the drafts' files, then erases those of any draft that the block did not create."""
        folders = self._stage([draft for draft in drafts if draft.files])
        with self.database.write() as connection:
            transaction = Transaction(connection, self.settings)
            transaction.folders_to_erase.update(folders)
            try:
                for clinic in sorted({draft.clinic for draft in drafts}):
                    lock_clinic(connection, clinic)
                yield transaction
            except Exception:
                # A failed commit erases nothing, since the database may have kept it. The sweep decides then.
                self.erase(folders)
                raise
        for lane in transaction.lanes_to_wake:
            self.wake(lane)
        self.erase(transaction.folders_to_erase)

    def create(self, draft: Draft, *parent_ids: str | None) -> tuple[Record, bool]:
        """One draft in a transaction of its own. See `Transaction.create`."""
        with self.transaction(draft) as transaction:
            return transaction.create(draft, *parent_ids)

    def put_all(self, files: Mapping[str, bytes | Path]) -> None:
        """Side by side, since each mostly waits. Once it returns or raises, none is still being written."""
        with ThreadPoolExecutor(_PUTS_AT_ONCE) as threads:
            list(threads.map(self.storage.put, files, files.values()))

    def files_of(self, record: Record) -> Mapping[str, bytes]:
        return _StoredFiles(self.storage, record.files)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A private folder for the length of the block."""
        self.scratch_root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.scratch_root, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def erase(self, folders: Iterable[str]) -> None:
        """Erase now what the sweep would erase later."""
        try:
            for folder in folders:
                self.storage.erase(folder)
        except StorageError:
            log.warning("Erasing files is put off until the storage is back", exc_info=True)

    def _stage(self, drafts: Sequence[Draft]) -> list[str]:
        folders = [folder_of(draft.id) for draft in drafts]
        if folders:
            with self.database.write() as connection:
                connection.execute(unowned_folders.insert(), [{"folder": folder, "since": now()} for folder in folders])
        try:
            self.put_all({key: draft.files[name] for draft in drafts for name, key in draft.file_keys.items()})
        except StorageError:
            self.erase(folders)
            raise
        return folders


class _StoredFiles(Mapping[str, bytes]):
    """Reads each file when it is first asked for."""

    def __init__(self, storage: Storage, keys: Mapping[str, str]) -> None:
        self._storage = storage
        self._keys = keys
        self._read: dict[str, bytes] = {}

    def __getitem__(self, name: str) -> bytes:
        if name not in self._read:
            self._read[name] = self._storage.get(self._keys[name])
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)
