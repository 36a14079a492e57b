"""Every change to a row of `records`. What else has to change with it is for the caller to say."""

import hashlib
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from store.audit import Entry, append_entries
from store.database import lock_clinic, upsert
from store.errors import RefusedError, StorageError
from store.patients import enrol, forget_unless_used
from store.records import RECORD_COLUMNS, Draft, Lane, Record, Status, folder_of, get_record, lock_clinic_of
from store.settings import Settings
from store.tables import CONDEMNED, now, records, unowned_folders


class Transaction:
    """Made by `Store.transaction`, which afterwards wakes `lanes_to_wake` and erases `folders_to_erase`."""

    def __init__(self, connection: sa.Connection, settings: Settings) -> None:
        self.connection = connection
        self.settings = settings
        self.actor: str | None = None
        """On whose behalf it acts, if anyone's. It is what records' `sender` and the audit trail name."""
        self.lanes_to_wake: list[Lane] = []
        self.folders_to_erase: set[str] = set()

    def create(
        self, draft: Draft, parent_id: str | None = None, second_parent_id: str | None = None
    ) -> tuple[Record, bool]:
        """The record, and whether it is new rather than an earlier one with the same unique key."""
        lock_clinic(self.connection, draft.clinic)
        parents = [get_record(self.connection, each) for each in (parent_id, second_parent_id) if each]
        if None in parents:
            raise RefusedError("not_found", "The record that this belongs to has been deleted.")
        sites = {parent.site for parent in parents if parent} or {draft.site}
        insert = upsert(self.connection, records).on_conflict_do_nothing().returning(*RECORD_COLUMNS)
        patient_id = enrol(self.connection, draft.clinic, draft.patient) if draft.patient else None
        values = {
            **dict.fromkeys(("revision", "attempt", "crashes", "interruptions"), 0),
            "id": draft.id,
            "kind": draft.kind,
            "clinic": draft.clinic,
            "site": sites.pop() if len(sites) == 1 else None,
            "parent_id": parent_id,
            "second_parent_id": second_parent_id,
            "status": "queued",
            "created_at": now(),
            "unique_key": key_digest(draft.unique_key),
            "fingerprint": draft.fingerprint,
            "patient_id": patient_id,
            "sender": self.actor,
            "lane": draft.lane,
            "urgency": int(draft.urgency),
            "due_at": _after(draft.delay_s),
            "input": draft.input.model_dump(mode="json"),
            "state": {},
            "files": draft.file_keys,
            **draft.columns,
        }
        row = self.connection.execute(insert, values).first()
        if row is None:
            forget_unless_used(self.connection, patient_id)
            if earlier := earlier_record(
                self.connection, draft.clinic, draft.kind, draft.unique_key, draft.fingerprint
            ):
                return earlier, False
            raise RefusedError("conflict", "An earlier request with this key was being deleted. Try again.")
        record = Record.of(row)
        if draft.files:
            self._take_folder(folder_of(record.id))
        if draft.delay_s == 0:
            self.lanes_to_wake.append(record.lane)
        return record, True

    def require(self, record: Record) -> Record:
        """The record as it is now, which nobody else can change until the transaction ends."""
        current = get_record(self.connection, record.id, lock=True)
        if current is None:
            raise RefusedError("not_found", "It has been deleted.")
        return current

    def update(self, record_id: str, **columns: Any) -> Record:
        lock_clinic_of(self.connection, record_id)
        statement = records.update().where(records.c.id == record_id).returning(*RECORD_COLUMNS)
        row = self.connection.execute(statement.values(revision=records.c.revision + 1, **columns)).first()
        if row is None:
            raise RefusedError("not_found", "It has been deleted.")
        return Record.of(row)

    def amend(self, record_id: str, **fields: Any) -> Record:
        """Change some fields of the record's input."""
        record = get_record(self.connection, record_id, lock=True)
        return self.update(record_id, input=record and record.input | fields)

    def release(self, record_id: str, delay_s: float | None, **columns: Any) -> Record:
        """Take the record from whoever holds it; it is next due after `delay_s`, or with None not at all."""
        return self.update(record_id, due_at=_after(delay_s), worker=None, attempt=records.c.attempt + 1, **columns)

    def schedule(self, record_id: str, delay_s: float | None = 0, **columns: Any) -> Record:
        """Have the record's step run afresh, even if it is running now or has ended."""
        reopened = {"status": "running", "ended_at": None, "error": None}
        record = self.release(record_id, delay_s, **reopened | columns)
        if delay_s == 0:
            self.lanes_to_wake.append(record.lane)
        return record

    def end(self, record_id: str, status: Status, **columns: Any) -> Record:
        return self.release(record_id, None, status=status, ended_at=now(), **columns)

    def cancel(self, record_id: str) -> Record | None:
        """The canceled record. One that has ended stays as it is, and gives None."""
        record = get_record(self.connection, record_id, lock=True)
        return self.end(record_id, "canceled") if record and not record.ended else None

    def delete(self, record_id: str) -> list[Record]:
        """Erase the record and all that belongs to it, and return them."""
        erased = self._erase(record_id)
        self.audit("delete", *erased)
        for patient_id in {record.patient_id for record in erased}:
            forget_unless_used(self.connection, patient_id)
        return erased

    def audit(self, action: str, *about: Record) -> None:
        if self.actor:
            append_entries(self.connection, (Entry.about(record, self.actor, action) for record in about))

    def _take_folder(self, folder: str) -> None:
        staged = unowned_folders.delete().where(unowned_folders.c.folder == folder, unowned_folders.c.since > CONDEMNED)
        if not self.connection.execute(staged).rowcount:
            raise StorageError("The upload took so long that the sweep has begun to erase its files.")
        self.folders_to_erase.discard(folder)

    def _erase(self, record_id: str) -> list[Record]:
        record = get_record(self.connection, record_id, lock=True)
        if record is None:
            return []
        belonging = (records.c.parent_id == record_id) | (records.c.second_parent_id == record_id)
        children = self.connection.scalars(sa.select(records.c.id).where(belonging)).all()
        erased = [descendant for child in children for descendant in self._erase(child)]
        self.connection.execute(records.delete().where(records.c.id == record_id))
        # The sweep erases the folder again later, in case this process dies or a worker is still writing there.
        self.connection.execute(unowned_folders.insert().values(folder=folder_of(record_id), since=now()))
        self.folders_to_erase.add(folder_of(record_id))
        return [*erased, record]


def earlier_record(
    connection: sa.Connection, clinic: str, kind: str, unique_key: str | None, fingerprint: str | None
) -> Record | None:
    """The record that holds this unique key. It must have the same fingerprint."""
    holder = sa.select(*RECORD_COLUMNS).where(records.c.unique_key == sa.literal(key_digest(unique_key)))
    row = connection.execute(holder.filter_by(clinic=clinic, kind=kind)).first()
    if row and row.fingerprint != fingerprint:
        raise RefusedError("idempotency_key_reused", "This Idempotency-Key was used with a different request.")
    return Record.of(row) if row else None


def _after(delay_s: float | None) -> datetime | None:
    return None if delay_s is None else now() + timedelta(seconds=delay_s)


def key_digest(unique_key: str | None) -> str | None:
    return unique_key and hashlib.sha256(unique_key.encode()).hexdigest()
