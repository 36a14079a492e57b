"""Records, leases and the fence, with real steps run in this process."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from pydantic import BaseModel

from core.errors import AnalysisError
from store import leases, tables
from store.audit import read_entries
from store.errors import RefusedError, StorageError
from store.records import Draft, Urgency, folder_of, get_record, list_records
from worker import sweep
from worker.runner import Runner
from worker.steps import Kind, Outcome


class Note(BaseModel):
    text: str = ""


@pytest.fixture
def draft(clinic):
    return lambda text="", **more: Draft(kind="note", clinic=clinic, input=Note(text=text), **more)


def runner(store, step, name="one"):
    return Runner(store, {"note": Kind(step)}, "analysis", name)


def write(text):
    return lambda *_: Outcome(result=Note(text=text), files={"out": text.encode()})


def reread(store, record):
    with store.read() as connection:
        return get_record(connection, record.id)


def stored_files(store):
    return sorted(path.read_bytes() for path in (store.settings.data_dir / "files").rglob("*") if path.is_file())


def age(store, column, **delta):
    with store.database.write() as connection:
        older = column.table.update().where(column.is_not(None))
        connection.execute(older.values({column: tables.now() - timedelta(**delta)}))


def test_verdicts_go_first_then_the_rest_then_batches_each_oldest_first(store, draft):
    for text in ("batch 1", "normal 1", "verdict 1", "batch 2", "verdict 2"):
        store.create(draft(text, urgency=Urgency[text.split()[0].upper()]))
    store.create(draft("later", delay_s=600))
    store.create(draft("other lane", lane="transfer"))
    order = []
    worker = runner(store, lambda _, record: order.append(record.input["text"]) or Outcome())
    while worker.work_once():
        pass
    assert order == ["verdict 1", "verdict 2", "normal 1", "batch 1", "batch 2"]


def test_competing_workers_take_each_record_once(store, draft):
    made = [store.create(draft())[0].id for _ in range(24)]
    taken = []

    def drain(name):
        worker = runner(store, lambda _, record: taken.append(record.id) or Outcome(), name)
        while worker.work_once():
            pass

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(drain, "abcd"))
    assert sorted(taken) == sorted(made)


def test_racing_drafts_with_one_key_make_one_record_and_one_file(store, draft):
    with ThreadPoolExecutor(4) as threads:
        made = list(threads.map(store.create, [draft(unique_key="k", files={"in": b"x"}) for _ in range(8)]))
    assert len({record.id for record, _ in made}) == sum(is_new for _, is_new in made) == 1
    with pytest.raises(RefusedError, match="different request"):
        store.create(draft(unique_key="k", fingerprint="other", files={"in": b"y"}))
    assert stored_files(store) == [b"x"]


def test_files_that_are_alike_are_stored_once(store, draft):
    record, _ = store.create(draft())
    files = {"first": b"same", "second": b"other", "third": b"same"}
    runner(store, lambda *_: Outcome(files=files)).work_once()
    assert dict(store.files_of(reread(store, record))) == files
    assert stored_files(store) == [b"other", b"same"]


def test_a_worker_presumed_dead_cannot_overwrite_the_newer_result(store, draft):
    record, _ = store.create(draft())

    def stall(*_):
        assert not runner(store, write("early"), "two").work_once()
        age(store, tables.records.c.due_at, seconds=1)
        assert runner(store, write("new"), "two").work_once()
        return write("stale")()

    runner(store, stall).work_once()
    assert reread(store, record).result == {"text": "new"}
    assert stored_files(store) == [b"new"]


@pytest.mark.parametrize(("action", "status", "files"), [("delete", None, []), ("cancel", "canceled", [b"in"])])
def test_a_worker_cannot_bring_back_what_was_deleted_or_canceled(store, draft, action, status, files):
    record, _ = store.create(draft(files={"in": b"in"}))

    def overtaken(*_):
        with store.transaction() as transaction:
            getattr(transaction, action)(record.id)
        return write("late")()

    runner(store, overtaken).work_once()
    assert getattr(reread(store, record), "status", None) == status
    assert stored_files(store) == files


def die(*_):
    raise SystemExit


def test_files_of_an_attempt_that_died_are_erased_and_those_of_earlier_steps_kept(store, draft):
    store.create(draft(files={"in": b"in"}))
    runner(store, lambda *_: Outcome(status="running", again_in_s=0, files={"first": b"first"})).work_once()

    def die_while_saving(_, record):
        store.storage.put(f"{folder_of(record.id)}/{record.attempt}/out", b"half")
        die()

    with pytest.raises(SystemExit):
        runner(store, die_while_saving).work_once()
    runner(store, write("whole")).work_once()
    assert stored_files(store) == [b"first", b"in", b"whole"]


def test_a_crash_is_counted_even_if_another_worker_takes_the_record_next(store, draft):
    record, _ = store.create(draft())
    with pytest.raises(SystemExit):
        runner(store, die).work_once()
    runner(store, die).recover()
    assert runner(store, write("whole"), "two").work_once()
    assert reread(store, record).crashes == 1


def test_crashes_count_against_the_attempts_but_restarts_do_not(store, draft):
    record, _ = store.create(draft())
    for restart in range(5):
        with pytest.raises(SystemExit):
            runner(store, die, f"restart {restart}").work_once()
        age(store, tables.records.c.due_at, seconds=1)
    for _ in range(3):
        with pytest.raises(SystemExit):
            runner(store, die).work_once()
    runner(store, die).work_once()
    assert reread(store, record).error["code"] == "worker_crashed"


@pytest.mark.parametrize(
    ("error", "status", "code"),
    [
        (AnalysisError("damaged_image", "Damaged."), "failed", "damaged_image"),
        (KeyError("Jane Doe"), "failed", "internal_error"),
        (StorageError(), "running", None),
    ],
)
def test_an_outage_puts_work_off_while_other_errors_fail_it(store, draft, error, status, code):
    def step(*_):
        raise error

    record, _ = store.create(draft())
    runner(store, step).work_once()
    record = reread(store, record)
    assert (record.status, record.error and record.error["code"]) == (status, code)
    assert (record.due_at is None) == record.ended
    assert "Jane" not in str(record.error)


@pytest.mark.parametrize("deleted", [False, True])
def test_a_missing_file_is_logged_as_a_failure_unless_its_record_was_deleted(store, draft, caplog, deleted):
    def step(_, record):
        if deleted:
            with store.transaction() as transaction:
                transaction.delete(record.id)
        raise FileNotFoundError

    store.create(draft())
    runner(store, step).work_once()
    assert ("A step failed" in caplog.text) != deleted


def test_an_outcome_and_what_follows_from_it_commit_together(store, draft):
    record, _ = store.create(draft())
    with pytest.raises(ZeroDivisionError):
        Runner(store, {"note": Kind(write("lost"), saved=lambda *_: 1 / 0)}, "analysis", "one").work_once()
    assert reread(store, record).result is None


def test_deleting_either_parent_deletes_the_child_and_its_files(store, draft, clinic):
    first, second = (store.create(draft(files={"in": name}))[0] for name in (b"first", b"second"))
    store.create(draft(files={"in": b"child"}), first.id, second.id)
    with store.transaction() as transaction:
        transaction.delete(second.id)
    with pytest.raises(RefusedError, match="deleted"):
        store.create(draft(files={"in": b"late"}), second.id)
    with store.read() as connection:
        assert list_records(connection, clinic, "note", limit=9) == [first]
    assert stored_files(store) == [b"first"]


def test_the_sweep_wakes_only_idle_workers_with_work_due(store, draft):
    def to_wake():
        with store.read() as connection:
            return leases.lanes_to_wake(connection)

    store.create(draft())
    store.create(draft())
    assert to_wake() == []
    seen = []
    worker = runner(store, lambda *_: seen.append(to_wake()) or Outcome())
    worker.beat()
    assert to_wake() == ["analysis"]
    worker.work_once()
    assert seen == [[]]


def test_the_sweep_erases_an_upload_whose_process_died_before_its_record(store, draft):
    store.create(draft(files={"in": b"kept"}))
    with pytest.raises(SystemExit), store.transaction(draft(files={"in": b"orphan"})):
        die()
    sweep.erase_unowned_folders(store)
    assert stored_files(store) == [b"kept", b"orphan"]
    age(store, tables.unowned_folders.c.since, hours=2)
    sweep.erase_unowned_folders(store)
    assert stored_files(store) == [b"kept"]


def test_nothing_expires_unless_a_retention_period_is_set(store, draft):
    old, busy = (store.create(draft())[0] for _ in range(2))
    while runner(store, lambda *_: Outcome()).work_once():
        pass
    age(store, tables.records.c.ended_at, days=31)
    recent, _ = store.create(draft())
    runner(store, lambda *_: Outcome()).work_once()
    child, _ = store.create(draft(), busy.id)
    runner(store, lambda *_: Outcome()).work_once()
    store.create(draft(), recent.id, child.id)
    sweep.apply_retention(store)
    assert reread(store, old)

    store.settings = store.settings.model_copy(update={"retention_days": 30})
    sweep.apply_retention(store)
    assert [bool(reread(store, record)) for record in (old, busy, recent)] == [False, True, True]
    with store.read() as connection:
        assert [entry.record_id for entry in read_entries(connection, actors=["retention"])] == [old.id]
