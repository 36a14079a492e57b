"""One worker process: claims records, runs their steps and saves the outcomes behind the fence."""

import logging
import os
import signal
import time
from collections.abc import Mapping
from typing import NoReturn

from core.errors import AnalysisError
from store import leases
from store.errors import OUTAGES, RefusedError, is_disk_full
from store.records import Lane, Record, folder_of, get_record
from store.store import Store
from store.tallies import tally
from store.transaction import Transaction
from worker.logs import log_context
from worker.steps import Kind, Outcome, result_columns

log = logging.getLogger(__name__)

MAX_CRASHES = 3
# Restarts are not a record's fault, unless it is what takes the whole machine down each time.
MAX_INTERRUPTIONS = 20
_OUTAGE_DELAY_S = 5
_UNKNOWN_KIND_DELAY_S = 60
_KILL_GRACE_S = 60


class Runner:
    """A process that replaces a dead one takes over its `name`."""

    def __init__(self, store: Store, kinds: Mapping[str, Kind], lane: Lane, name: str) -> None:
        self._store = store
        self._kinds = kinds
        self._lane = lane
        self._name = name
        self._recovered = False
        self._running: tuple[Record, float] | None = None

    def recover(self) -> None:
        """Whatever is held under this name at the start, the process before this one died of."""
        if self._recovered:
            return
        with self._store.transaction() as transaction:
            for record in leases.held_by(transaction.connection, self._name):
                log.error("A worker died", extra={"record_id": record.id, "crashes": record.crashes + 1})
                transaction.release(record.id, 0, crashes=record.crashes + 1)
        self._recovered = True

    def work_once(self) -> bool:
        """Run the most urgent step that is due. False if there is none."""
        self.recover()
        with self._store.database.write() as connection:
            record = leases.claim(connection, self._lane, self._name, self._store.settings.lease_s)
        if record is None:
            return False
        started = time.monotonic()
        self._running = record, started
        # The kernel ends a process that is stuck too deep for `beat` to run.
        signal.alarm(int(self._time_limit_s(record)) + _KILL_GRACE_S)
        try:
            with log_context(record_id=record.id):
                self._save(record, self._step(record), time.monotonic() - started)
        finally:
            signal.alarm(0)
            self._running = None
        return True

    def beat(self) -> None:
        """Show that this process lives, renew its lease, and end it if its step has run out of time."""
        lease_s = self._store.settings.lease_s
        running = self._running
        if running and time.monotonic() - running[1] > self._time_limit_s(running[0]):
            self._abandon(running[0])
        with self._store.database.write() as connection:
            leases.report_alive(connection, self._name, self._lane, lease_s)
            if running:
                leases.renew(connection, running[0], lease_s)

    def _time_limit_s(self, record: Record) -> float:
        settings = self._store.settings
        return settings.long_time_limit_s if self._kind_of(record).long else settings.time_limit_s

    def _kind_of(self, record: Record) -> Kind:
        return self._kinds.get(record.kind, Kind(_leave_to_another_release))

    def _abandon(self, record: Record) -> NoReturn:
        limit_s = self._time_limit_s(record)
        with log_context(record_id=record.id):
            self._save(record, Outcome.failure("time_limit", f"The work took longer than {limit_s:g} s."), limit_s)
        os._exit(1)

    def _step(self, record: Record) -> Outcome:
        if record.crashes >= MAX_CRASHES or record.interruptions >= MAX_INTERRUPTIONS:
            attempts = record.crashes + record.interruptions
            return Outcome.failure("worker_crashed", f"The worker died on each of {attempts} attempts.")
        try:
            return self._kind_of(record).step(self._store, record)
        except (AnalysisError, RefusedError) as error:
            return Outcome.failure(error.code, error.message)
        except Exception as error:
            if isinstance(error, OUTAGES) or is_disk_full(error):
                log.warning("Put off by an outage", exc_info=True)
                return Outcome(status="running", again_in_s=_OUTAGE_DELAY_S)
            # Deleting a record takes its files from under its step, which is no fault.
            with self._store.read() as connection:
                if get_record(connection, record.id):
                    log.exception("A step failed")
            return Outcome.failure("internal_error", "The work failed unexpectedly. The service's log has the cause.")

    def _save(self, record: Record, outcome: Outcome, seconds: float) -> None:
        """If an outage prevents this, the lease runs out and the step runs again."""
        folder = f"{folder_of(record.id)}/{record.attempt}"
        # Files that are alike are stored once.
        key_of_content = {content: f"{folder}/{name}" for name, content in outcome.files.items()}
        keys = {name: key_of_content[content] for name, content in outcome.files.items()}
        try:
            self._store.put_all({key: content for content, key in key_of_content.items()})
        except OUTAGES:
            log.warning("Put off by an outage", exc_info=True)
            self._store.erase([folder])
            keys, outcome = {}, Outcome(status="running", again_in_s=_OUTAGE_DELAY_S)
        with self._store.transaction() as transaction:
            if leases.still_holds(transaction.connection, record):
                self._kind_of(record).saved(transaction, _apply(transaction, record, outcome, keys, seconds), outcome)
                transaction.folders_to_erase.update(_abandoned_folders(record) if keys else ())
            elif keys:
                transaction.folders_to_erase.add(folder)
        log.info("Step ended", extra={"status": outcome.status, "seconds": round(seconds, 3)})


def _leave_to_another_release(_: Store, record: Record) -> Outcome:
    log.error("This release does not know the kind of work, and puts it off", extra={"kind": record.kind})
    return Outcome(status="running", again_in_s=_UNKNOWN_KIND_DELAY_S)


def _abandoned_folders(record: Record) -> set[str]:
    """Where attempts that were cut short may have left files."""
    if not (record.crashes or record.interruptions):
        return set()
    earlier = {f"{folder_of(record.id)}/{attempt}" for attempt in range(1, record.attempt)}
    return earlier - {key.rpartition("/")[0] for key in record.files.values()}


def _apply(transaction: Transaction, record: Record, outcome: Outcome, keys: dict[str, str], seconds: float) -> Record:
    columns = {"files": record.files | keys, "interruptions": 0, **outcome.columns}
    if outcome.result is not None:
        columns |= result_columns(outcome.result)
    if outcome.status == "running":
        saved = transaction.release(record.id, outcome.again_in_s, **columns)
    else:
        saved = transaction.end(record.id, outcome.status, **columns)
    gave_verdict = saved.verdict != record.verdict
    stage = f"{record.kind}_verdict" if gave_verdict else record.kind
    tally(transaction.connection, record.clinic, "stage", stage, seconds)
    if gave_verdict:
        tally(transaction.connection, record.clinic, f"{record.kind}_verdict", str(saved.verdict))
    if outcome.status != "running":
        tally(transaction.connection, record.clinic, f"{record.kind}_ended", outcome.status)
    return saved
