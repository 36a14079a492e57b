"""Who is calling, and what the API's process holds for all callers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Annotated, TypeVar

import sqlalchemy as sa
from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from clinical.scope import require_for
from service.http.audit_log import AuditLog
from service.http.cookies import session_secret
from service.http.limits import ClinicThreads, RateLimit, Slots
from service.http.reader import Reader
from service.http.roles import require_role
from service.http.waiting import Watcher
from store.audit import Entry
from store.clinics import ClinicSettings
from store.errors import RefusedError
from store.keys import Key, find_key
from store.records import Draft, Record
from store.sessions import find_session
from store.sites import settings_in_force
from store.store import Store
from store.transaction import Transaction

T = TypeVar("T")

_SIGN_INS_AT_ONCE = 4

Credentials = Annotated[
    HTTPAuthorizationCredentials | None,
    Depends(HTTPBearer(auto_error=False, scheme_name="key", description="From `fundusight keys create CLINIC`.")),
]


class Shared:
    """One for each API process."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.reader = Reader(store)
        self.watcher = Watcher(self.reader)
        self.audit = AuditLog(store)
        self.rate = RateLimit(store.settings.max_requests_per_s)
        self.uploads = Slots(store.settings.max_uploads, "uploads")
        self.large_downloads = Slots(store.settings.max_large_downloads, "large downloads")
        self.drawing = ClinicThreads(store.settings.max_drawings)
        self.fetching = ClinicThreads(store.settings.max_large_downloads)
        self.streaming = ClinicThreads(store.settings.max_drawings)
        self.signing_in = ClinicThreads(_SIGN_INS_AT_ONCE)


def shared_of(request: Request) -> Shared:
    shared: Shared = request.app.state.shared
    return shared


@dataclass(frozen=True)
class Caller:
    """A request with a valid key."""

    request: Request
    shared: Shared
    key: Key

    @property
    def store(self) -> Store:
        return self.shared.store

    @property
    def clinic(self) -> str:
        return self.key.clinic

    @property
    def site(self) -> str | None:
        return self.key.site

    def settings(self, connection: sa.Connection) -> ClinicSettings:
        """Those in force at the key's site."""
        return settings_in_force(connection, self.clinic, self.site)

    def require(self, connection: sa.Connection, kind: str, record_id: str) -> Record:
        """The record as the key may read it, or a 404. The audit trail notes the access."""
        record = self.require_unnoted(connection, kind, record_id)
        self.note(record)
        return record

    def require_unnoted(self, connection: sa.Connection, kind: str, record_id: str) -> Record:
        """`require`, for a change that the audit trail notes by itself."""
        record = require_for(connection, self.key, kind, record_id)
        self.request.scope["record_id"] = record.id
        return record

    async def fetch(self, kind: str, record_id: str) -> Record:
        """`require`, for async routes."""
        return await self.shared.reader.query(lambda connection: self.require(connection, kind, record_id))

    async def compute(self, work: Callable[[], T]) -> T:
        """Run image work in a thread, in the clinic's turn. Read the request's body first."""
        return await self.shared.drawing.run(self.clinic, work, self.request)

    @contextmanager
    def transaction(self, *drafts: Draft) -> Iterator[Transaction]:
        """`Store.transaction`, on the key's behalf."""
        with self.store.transaction(*drafts) as transaction:
            transaction.actor = self.key.id
            yield transaction

    def note_use(self) -> None:
        """Put a request that concerns no one record in the audit trail."""
        self.shared.audit.note(Entry.about_key(self.key, self.request.scope["route"].name))

    def note_patient(self, patient_id: str) -> None:
        self.shared.audit.note(
            Entry.about_patient(self.clinic, patient_id, self.key.id, self.request.scope["route"].name)
        )

    def note(self, record: Record) -> None:
        """Put the record in the audit trail, under the route's name."""
        self.shared.audit.note(Entry.about(record, self.key.id, self.request.scope["route"].name))


async def authenticate(request: Request, credentials: Credentials) -> Caller:
    shared = shared_of(request)
    key = None
    if credentials:
        key = await shared.reader.query(partial(find_key, secret=credentials.credentials))
    elif secret := session_secret(request):
        idle_s = shared.store.settings.session_idle_s
        key = await shared.reader.query(partial(find_session, secret=secret, idle_s=idle_s))
    if key is None:
        raise RefusedError("unauthorized", "Send a valid API key as `Authorization: Bearer KEY`, or sign in again.")
    request.scope["key_id"] = key.id
    shared.rate.take(key.clinic)
    require_role(key, request.method, request.scope["route"].name)
    return Caller(request, shared, key)


Authenticated = Annotated[Caller, Depends(authenticate)]
