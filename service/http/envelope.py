"""What jobs, exams, comparisons and models have in common: how they are shown, awaited, listed and deleted."""

import json
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

import sqlalchemy as sa
from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from clinical.scope import list_for
from core.values import Frozen
from service.http.access import Authenticated, Caller
from service.http.waiting import Prefer, seconds_to_wait
from store.keys import Key
from store.records import Record, Status
from store.transaction import Transaction

Id = Annotated[str, Path(alias="id")]
Milestone = Literal["quality", "triage"]
Until = Annotated[Milestone | None, Query(description="End the wait at the verdict, or at the triage.")]
Change = Callable[[Transaction, Record], object]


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
        """Fields not given are the record's, of the same names."""
        return cls.model_validate({name: getattr(record, name) for name in cls.model_fields.keys() - more} | more)

    @classmethod
    def present(cls, connection: sa.Connection, record: Record) -> Self:
        """Override it to show more than the record's own columns."""
        return cls.of(record)

    @classmethod
    def render(cls, connection: sa.Connection, record: Record) -> str:
        """The JSON that a client gets."""
        return cls.present(connection, record).model_dump_json()

    @classmethod
    def render_all(cls, connection: sa.Connection, records: Sequence[Record], key: Key) -> list[str]:
        """Override it where a page can be read at once, or where some keys are shown less."""
        return [cls.render(connection, record) for record in records]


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


def json_response(content: str, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(content, status, headers, "application/json")


class Resource(Generic[V]):
    """The records of one kind, under one path. `has_reached` tells what one can be awaited `Until`."""

    def __init__(
        self, kind: str, path: str, view: type[V], has_reached: Callable[[Record, Milestone], bool] = lambda *_: False
    ) -> None:
        self.kind = kind
        self.path = path
        self.view = view
        self._has_reached = has_reached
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
        self, caller: Caller, made: tuple[Record, bool], prefer: str | None, until: Until = None
    ) -> Response:
        """The reply to a POST, given what `create` returned."""
        record, is_new = made
        headers = {"Location": f"{self.path}/{record.id}"} | ({} if is_new else {"Idempotent-Replayed": "true"})
        record, content = await self._wait(caller, record.id, prefer, until, headers)
        return json_response(content, 201 if record.ended and seconds_to_wait(prefer) else 202, headers)

    async def show(self, caller: Caller, record_id: str, prefer: str | None = None, until: Until = None) -> Response:
        headers: dict[str, str] = {}
        _, content = await self._wait(caller, record_id, prefer, until, headers)
        return json_response(content, 200, headers)

    def list_page(
        self, caller: Caller, paging: Paging, *conditions: sa.ColumnElement[bool], **equal: str | None
    ) -> Response:
        """Keeps the records that meet the conditions and whose columns equal the values given. Blocks."""
        with caller.store.read() as connection:
            found = list_for(
                connection,
                caller.key,
                self.kind,
                *conditions,
                limit=paging.limit + 1,
                after_id=paging.starting_after,
                **equal,
            )
            shown = found[: paging.limit]
            data = ",".join(self.view.render_all(connection, shown, caller.key))
        for record in shown:
            caller.note(record)
        return json_response(f'{{"data":[{data}],"has_more":{json.dumps(len(found) > len(shown))}}}')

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

    def add_cancel(self, change: Change = lambda transaction, record: transaction.cancel(record.id)) -> None:
        @self.router.post("/{id}/cancel", response_model=self.view, name=f"cancel_{self.kind}")
        def cancel(caller: Authenticated, record_id: Id) -> Response:
            """Stop it. One that has already ended is returned unchanged."""
            with caller.store.transaction() as transaction:
                change(transaction, caller.require(transaction.connection, self.kind, record_id))
                record = caller.require(transaction.connection, self.kind, record_id)
                return json_response(self.view.render_all(transaction.connection, [record], caller.key)[0])

    def add_delete(self, change: Change = lambda transaction, record: transaction.delete(record.id)) -> None:
        @self.router.delete("/{id}", status_code=204, name=f"delete_{self.kind}")
        def delete(caller: Authenticated, record_id: Id) -> None:
            """Erase it for good, with its files and everything that belongs to it."""
            with caller.transaction() as transaction:
                change(transaction, caller.require_unnoted(transaction.connection, self.kind, record_id))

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
        until: Until,
        headers: dict[str, str],
    ) -> tuple[Record, str]:
        if wait_s := seconds_to_wait(prefer):
            headers["Preference-Applied"] = f"wait={wait_s}"
        watcher, deadline = caller.shared.watcher, time.monotonic() + wait_s

        def look(connection: sa.Connection) -> tuple[Record, str | None]:
            """The reply is made only once the wait is over."""
            record = caller.require(connection, self.kind, record_id)
            waits = time.monotonic() < deadline and not (
                record.ended or watcher.closed or (until and self._has_reached(record, until))
            )
            return record, None if waits else self.view.render_all(connection, [record], caller.key)[0]

        record, content = await caller.shared.reader.query(look)
        while content is None:
            await watcher.changed(record, deadline - time.monotonic())
            record, content = await caller.shared.reader.query(look)
        if not record.ended:
            headers["Retry-After"] = "1"
        return record, content
