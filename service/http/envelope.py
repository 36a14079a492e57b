"""What jobs, exams, comparisons and models have in common: how they are shown, awaited, listed and deleted."""

import time
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Generic, Self, TypeVar

import sqlalchemy as sa
from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from core.values import Frozen
from service.http.access import Authenticated, Caller
from service.http.waiting import Prefer, seconds_to_wait
from store.audit import Entry, append_entries
from store.records import Record, Status, list_records, require_record
from store.tables import now

Id = Annotated[str, Path(alias="id")]


class Failure(Frozen):
    code: str = Field(description="Stable: branch on this.")
    detail: str = Field(description="The cause, for people.")


class Envelope(Frozen):
    """Subclasses add `input` and `result`."""

    id: str
    status: Status
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
    error: Failure | None = Field(description="Why it failed.")

    @classmethod
    def of(cls, record: Record, **more: Any) -> Self:
        """Fields not given are the record's columns of the same names."""
        return cls.model_validate(
            {name: value for name, value in vars(record).items() if name in cls.model_fields} | more
        )

    @classmethod
    def present(cls, connection: sa.Connection, record: Record) -> Self:
        """Override it to show more than the record's own columns."""
        return cls.of(record)


V = TypeVar("V", bound=Envelope)


class Page(Frozen, Generic[V]):
    """Newest first."""

    data: list[V]
    has_more: bool


class Paging(BaseModel):
    # An ignored filter would pass other patients' records off as matches.
    model_config = ConfigDict(extra="forbid")

    limit: int = Field(default=20, ge=1, le=100)
    starting_after: str | None = Field(default=None, description="The id of the last one on the previous page.")


def has_ended(record: Record) -> bool:
    return record.ended


def json_response(view: BaseModel, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(view.model_dump_json(), status, headers, "application/json")


class Resource(Generic[V]):
    """The records of one kind, under one path."""

    def __init__(self, kind: str, path: str, view: type[V]) -> None:
        self.kind = kind
        self.path = path
        self.view = view
        self._plural = path.rpartition("/")[2].replace("-", "_")
        self.page: type[Page[V]] = Page[view]  # type: ignore[valid-type]
        self.router = APIRouter(prefix=path, tags=[self._plural.replace("_", " ").capitalize()])

    @property
    def creating(self) -> dict[str, Any]:
        """The route arguments of a POST that answers with `created`."""
        ended = {"model": self.view, "description": "It ended within the wait."}
        accepted = "Stored, and under way. `Location` has its address."
        return {
            "status_code": 202,
            "response_model": self.view,
            "response_description": accepted,
            "responses": {201: ended},
        }

    async def created(
        self, caller: Caller, made: tuple[Record, bool], prefer: str | None, until: Callable[[Record], bool] = has_ended
    ) -> Response:
        """The reply to a POST, given what `create` returned."""
        record, is_new = made
        headers = {"Location": f"{self.path}/{record.id}"} | ({} if is_new else {"Idempotent-Replayed": "true"})
        record, view = await self._wait(caller, record.id, prefer, until, headers)
        return json_response(view, 201 if record.ended and seconds_to_wait(prefer) else 202, headers)

    async def show(
        self, caller: Caller, record_id: str, prefer: str | None = None, until: Callable[[Record], bool] = has_ended
    ) -> Response:
        headers: dict[str, str] = {}
        _, view = await self._wait(caller, record_id, prefer, until, headers)
        return json_response(view, 200, headers)

    def list_page(self, caller: Caller, paging: Paging, **equal: str | None) -> Response:
        """Keeps the records whose columns equal the values given. Blocks."""
        with caller.store.read() as connection:
            after = None
            if paging.starting_after:
                after = require_record(connection, caller.clinic, self.kind, paging.starting_after)
            found = list_records(connection, caller.clinic, self.kind, limit=paging.limit + 1, after=after, **equal)
            shown = found[: paging.limit]
            views = [self.view.present(connection, record) for record in shown]
        for record in shown:
            caller.note(record)
        return json_response(self.page(data=views, has_more=len(found) > len(shown)))

    def add_get(self) -> None:
        @self.router.get("/{id}", response_model=self.view, name=f"get_{self.kind}")
        async def get(caller: Authenticated, record_id: Id, prefer: Prefer = None) -> Response:
            return await self.show(caller, record_id, prefer)

    def add_list(self) -> None:
        class Filters(Paging):
            status: Status | None = None

        @self.router.get("", response_model=self.page, name=f"list_{self._plural}")
        def list_all(caller: Authenticated, filters: Annotated[Filters, Query()]) -> Response:
            return self.list_page(caller, filters, status=filters.status)

    def add_cancel(self) -> None:
        @self.router.post("/{id}/cancel", response_model=self.view, name=f"cancel_{self.kind}")
        def cancel(caller: Authenticated, record_id: Id) -> Response:
            """Stop it. One that has already ended is returned unchanged."""
            with caller.store.transaction() as transaction:
                transaction.cancel(caller.require(transaction.connection, self.kind, record_id).id)
                record = caller.require(transaction.connection, self.kind, record_id)
                return json_response(self.view.present(transaction.connection, record))

    def add_delete(self) -> None:
        @self.router.delete("/{id}", status_code=204, name=f"delete_{self.kind}")
        def delete(caller: Authenticated, record_id: Id) -> None:
            """Erase it for good, with its files and everything that belongs to it."""
            with caller.store.transaction() as transaction:
                require_record(transaction.connection, caller.clinic, self.kind, record_id)
                erased = transaction.delete(record_id)
                entries = (Entry(now(), caller.clinic, caller.key.id, "delete", record.id) for record in erased)
                append_entries(transaction.connection, entries)

    def add_standard_routes(self) -> None:
        self.add_list()
        self.add_get()
        self.add_cancel()
        self.add_delete()

    async def _wait(
        self,
        caller: Caller,
        record_id: str,
        prefer: str | None,
        until: Callable[[Record], bool],
        headers: dict[str, str],
    ) -> tuple[Record, V]:
        def look(connection: sa.Connection) -> tuple[Record, V]:
            record = caller.require(connection, self.kind, record_id)
            return record, self.view.present(connection, record)

        if wait_s := seconds_to_wait(prefer):
            headers["Preference-Applied"] = f"wait={wait_s}"
        watcher, deadline = caller.shared.watcher, time.monotonic() + wait_s
        record, view = await caller.query(look)
        while not (record.ended or until(record) or watcher.closed) and time.monotonic() < deadline:
            await watcher.changed(record, deadline - time.monotonic())
            record, view = await caller.query(look)
        if not record.ended:
            headers["Retry-After"] = "1"
        return record, view
