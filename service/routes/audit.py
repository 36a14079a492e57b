"""The audit trail, for those who have no shell."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from clinical.scope import audience_of
from core.values import Frozen
from service.http.access import Authenticated, Caller
from store.audit import latest_entries
from store.keys import actors_named

router = APIRouter(prefix="/v1/audit", tags=["Operations"])

_Time = Annotated[AwareDatetime, Field(ge=datetime(1970, 1, 1, tzinfo=UTC), le=datetime(9999, 1, 1, tzinfo=UTC))]


class AuditEntry(Frozen):
    model_config = ConfigDict(from_attributes=True)

    id: int
    at: datetime
    actor: str = Field(description="A key's id, or what acted by itself, such as `pacs` or `retention`.")
    name: str | None = Field(description="The person whose key it is.")
    action: str = Field(description="An operation's id, or a change such as `review`, `correct` or `delete`.")
    record_id: str
    exam_id: str | None
    patient_id: str | None
    site: str | None


class AuditEntries(Frozen):
    """Newest first."""

    data: list[AuditEntry]
    has_more: bool


class AuditSearch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    patient_id: str | None = Field(default=None, description="It still works once the patient is erased.")
    record_id: str | None = Field(default=None, description="Also finds what belongs to the record.")
    person: str | None = Field(default=None, description="A person's name, or an `actor`.")
    action: str | None = None
    since: _Time | None = None
    until: _Time | None = None
    limit: int = Field(default=100, ge=1, le=1000)
    starting_after: int | None = Field(
        default=None, ge=0, lt=2**53, description="The id of the last one on the previous page."
    )


@router.get("")
def list_audit(caller: Authenticated, search: Annotated[AuditSearch, Query()]) -> AuditEntries:
    """Who read, made, corrected, signed or deleted what.

    A site's key gets what concerns its site. One that can sign gets nothing on a visit that it may yet read second.
    """
    return _page(caller, search)


@router.post("/search")
def search_audit(caller: Authenticated, search: AuditSearch) -> AuditEntries:
    """The same, with names kept out of the address."""
    return _page(caller, search)


def _page(caller: Caller, search: AuditSearch) -> AuditEntries:
    caller.shared.audit.flush()
    with caller.store.read() as connection:
        found = latest_entries(
            connection,
            limit=search.limit + 1,
            before_id=search.starting_after,
            clinic=caller.clinic,
            site=caller.site,
            signer=audience_of(caller.key).signer,
            actors=None if search.person is None else actors_named(connection, search.person, caller.clinic),
            patient_ids=None if search.patient_id is None else [search.patient_id],
            **search.model_dump(include={"record_id", "action", "since", "until"}),
        )
    caller.note_use()
    shown = [AuditEntry.model_validate(entry) for entry in found[: search.limit]]
    return AuditEntries(data=shown, has_more=len(found) > len(shown))
