"""Following an Orthanc's log of changes, so that no photograph stored there is missed.

Orthanc forwards a photograph once and gives up if that fails. DICOMweb cannot ask what has arrived since a given
moment, but this log can.
"""

import logging
import time
from collections.abc import Container, Iterator
from datetime import datetime, timedelta
from functools import partial

from pydantic import Field

from clinical.fields import JobFields
from clinical.imports import Unread
from core.imaging.photograph import identity_from
from core.values import Frozen
from store.clinics import clinic_settings
from store.clock import DATABASE_CLOCK
from store.records import Draft, Record, Urgency, list_records
from store.store import Store
from store.tallies import tally
from store.transaction import Transaction
from worker.kinds.attempts import Attempts
from worker.kinds.imports import STEP_S, is_photograph, pull_or_explain
from worker.remote.dicomweb import Pacs
from worker.remote.orthanc import Change, Changes, Orthanc
from worker.remote.outbound import RemoteError, understanding
from worker.steps import Outcome

log = logging.getLogger(__name__)

ORTHANC_FEED = "pacs_feed"
ORTHANC_FETCH = "pacs_fetch"
"""An instance that the feed could not take. It is tried by itself, for as long as Orthanc has it."""

# Some fundus cameras write the general XC or OT, which other departments use too: see docs/pacs.md.
_CAMERA_MODALITIES = ("OP", "XC", "OT")
# A rebuilt Orthanc may have another time zone, or a wrong clock.
_CLOCK_SLACK = timedelta(days=2)
_FETCH_REVIVAL_S = 6 * 3600
# On PostgreSQL an entry is numbered when it is written, and seen only once that commits, perhaps after later ones.
# Most numbers that never come are those of deleted instances. Orthanc has 50 writers by default.
_HOLE_PATIENCE = timedelta(minutes=10)
_MOST_HOLES = 1000


class FeedInput(Frozen):
    url: str


class FetchInput(FeedInput):
    instance_id: str


class Position(Frozen):
    """The feed's `state`."""

    after: int
    change: Change | None = None
    """The entry numbered `after`. Another under its number means that the log is another."""
    not_before: datetime | None = None
    """A log restored from a backup begins with entries that have been dealt with."""
    holes: dict[int, datetime] = Field(default_factory=dict)
    """Lower numbers that the log lacked, and when each was passed."""
    failures: int = 0
    last_error: str | None = None

    @classmethod
    def at_end_of(cls, newest: Changes) -> "Position":
        return cls(after=newest.last, change=next(iter(newest.entries), None))

    def is_lost_in(self, page: Changes) -> bool:
        """For a page that starts at this position's own entry."""
        if not page.entries:
            return page.last < self.after
        return page.entries[0].sequence == self.after and self.change not in (None, page.entries[0])

    def from_the_start(self) -> "Position":
        return Position(after=0, not_before=self.change.date - _CLOCK_SLACK if self.change else self.not_before)

    def past(self, change: Change) -> "Position":
        skipped = range(self.after + 1, change.sequence)[-_MOST_HOLES:]
        holes = sorted((self.holes | dict.fromkeys(skipped, DATABASE_CLOCK.read())).items())[-_MOST_HOLES:]
        return Position(after=change.sequence, change=change, not_before=self.not_before, holes=dict(holes))

    def without_holes(self, closed: Container[int]) -> "Position":
        return self.model_copy(update={"holes": {each: at for each, at in self.holes.items() if each not in closed}})

    def is_arrival(self, change: Change) -> bool:
        return change.type == "NewInstance" and change.date >= (self.not_before or change.date)


def feed_of(transaction: Transaction, clinic: str) -> Record | None:
    return next(iter(list_records(transaction.connection, clinic, ORTHANC_FEED, limit=1)), None)


def start_following(transaction: Transaction, clinic: str, url: str, position: Position) -> None:
    """A feed that already follows this address keeps its place, so that changing a password skips nothing."""
    feed = feed_of(transaction, clinic)
    if feed and feed.input["url"] == url:
        transaction.schedule(feed.id, crashes=0, interruptions=0)
        return
    stop_following(transaction, clinic)
    columns = {"state": position.model_dump(mode="json")}
    transaction.create(
        Draft(kind=ORTHANC_FEED, clinic=clinic, input=FeedInput(url=url), lane="transfer", columns=columns)
    )


def stop_following(transaction: Transaction, clinic: str) -> None:
    if feed := feed_of(transaction, clinic):
        transaction.delete(feed.id)


def follow(store: Store, feed: Record) -> Outcome:
    """Deal with some changes. The record never ends."""
    position, deadline = Position.model_validate(feed.state), time.monotonic() + STEP_S
    orthanc, fields = _connect(store, feed)
    # Any instance of the page may be what ended the last step, so each gets a record of its own.
    one_by_one = bool(feed.crashes or position.failures)
    try:
        page = orthanc.changes(since=max(position.after - 1, 0))
        if position.is_lost_in(page):
            log.warning("Orthanc's log of changes has been replaced, and is followed from its start")
            return _again(position.from_the_start(), 0)
        expired = {each for each, at in position.holes.items() if DATABASE_CLOCK.read() > at + _HOLE_PATIENCE}
        late = _in_holes(orthanc, sorted(position.holes)) if page.done else ()
        for change in [*late, *(each for each in page.entries if each.sequence > position.after)]:
            if position.is_arrival(change) and (one_by_one or not _try_to_take(store, feed, orthanc, fields, change)):
                _set_aside(store, feed, change)
            is_late = change.sequence in position.holes
            position = position.without_holes({change.sequence}) if is_late else position.past(change)
            if time.monotonic() > deadline:
                return _again(position, 0)
        if page.done:
            position = position.without_holes(expired)
    except RemoteError as error:
        if position.last_error != error.detail:
            log.warning("Orthanc's changes cannot be followed", extra={"code": error.code, "http_status": error.status})
        return _again(position.model_copy(update={"last_error": error.detail}), store.settings.orthanc_poll_s)
    position = position.model_copy(update={"failures": 0, "last_error": None})
    return _again(position, store.settings.orthanc_poll_s if page.done else 0, crashes=0)


def fetch(store: Store, record: Record) -> Outcome:
    orthanc, fields = _connect(store, record)
    try:
        _take(store, record.clinic, orthanc, fields, FetchInput.model_validate(record.input).instance_id)
    except RemoteError as error:
        return Attempts.model_validate(record.state).failed(error, patience=timedelta.max)
    return Outcome()


def revive(transaction: Transaction, record: Record, _: Outcome) -> None:
    """A crash or a time limit ends other work for good. A feed must go on, and so must what it has set aside."""
    if record.kind == ORTHANC_FEED and record.ended:
        state = record.state | {"failures": record.state["failures"] + 1}
        transaction.schedule(record.id, transaction.settings.orthanc_poll_s, crashes=0, interruptions=0, state=state)
    elif record.status == "failed":
        transaction.schedule(record.id, _FETCH_REVIVAL_S, crashes=0, interruptions=0)


def _in_holes(orthanc: Orthanc, holes: list[int]) -> Iterator[Change]:
    """The entries that have come under these numbers, which are in order."""
    while holes:
        page = orthanc.changes(since=holes[0] - 1)
        yield from (each for each in page.entries if each.sequence in holes)
        holes = [] if page.done or not page.entries else [each for each in holes if each > page.entries[-1].sequence]


def _connect(store: Store, record: Record) -> tuple[Orthanc, JobFields]:
    with store.read() as connection:
        settings = clinic_settings(connection, record.clinic)
    return Orthanc(record.input["url"], Pacs.of(settings)), JobFields(priority=settings.pacs_priority)


def _try_to_take(store: Store, feed: Record, orthanc: Orthanc, fields: JobFields, change: Change) -> bool:
    try:
        _take(store, feed.clinic, orthanc, fields, change.resource)
    except RemoteError as error:
        # A full queue would refuse every later instance too, so the feed waits here.
        if error.code == "queue_full":
            raise
        return False
    return True


def _take(store: Store, clinic: str, orthanc: Orthanc, fields: JobFields, instance_id: str) -> None:
    tags = orthanc.tags(instance_id)
    if tags is None:
        # Orthanc says so of a file that it cannot reach, too. Its log shows that the 404 is not a proxy's.
        if orthanc.has(instance_id):
            raise RemoteError("refused", "Orthanc lists the instance, but cannot find its file.", 404)
        orthanc.newest_change()
        return
    with understanding():
        instance, modality = identity_from(tags), tags.get("Modality")
    if is_photograph(instance) and modality in _CAMERA_MODALITIES:
        pulled = pull_or_explain(store, clinic, instance, partial(orthanc.download, instance_id), fields)
        if isinstance(pulled, Unread):
            log.warning(
                "A photograph in Orthanc cannot be read", extra={"code": pulled.code, "orthanc_id": instance_id}
            )
            with store.database.write() as connection:
                tally(connection, clinic, f"{ORTHANC_FETCH}_ended", "failed")


def _set_aside(store: Store, feed: Record, change: Change) -> None:
    given = FetchInput(url=feed.input["url"], instance_id=change.resource)
    key = f"{feed.id}:{change.model_dump_json()}"
    store.create(Draft(kind=ORTHANC_FETCH, clinic=feed.clinic, input=given, lane="transfer", unique_key=key), feed.id)


def _again(position: Position, delay_s: float, **columns: int) -> Outcome:
    urgency = Urgency.BATCH if position.last_error else Urgency.NORMAL
    saved = {"state": position.model_dump(mode="json"), "urgency": urgency.value, **columns}
    return Outcome(status="running", again_in_s=delay_s, columns=saved)
