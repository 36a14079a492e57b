"""`Idempotency-Key`: telling a repeated request from a new one."""

import hashlib
from pathlib import Path
from typing import Annotated, TypedDict

from fastapi import Depends, Header
from pydantic import BaseModel

from service.http.access import Authenticated, Caller
from store.records import Record
from store.transaction import earlier_record

_Sent = Annotated[
    str | None,
    Header(max_length=255, description="Repeating a request with the same key returns the first one's record."),
]


async def _within_site(caller: Authenticated, idempotency_key: _Sent = None) -> str | None:
    """Prefix the key with the site, as two may choose the same. A header has no line break, so it cannot forge one."""
    key = idempotency_key and idempotency_key.strip('"')
    return f"{caller.key.site}\n{key}" if key and caller.key.site else key


IdempotencyKey = Annotated[str | None, Depends(_within_site)]


class Uniqueness(TypedDict):
    unique_key: str | None
    fingerprint: str | None


def uniqueness(key: str | None, fields: BaseModel, *parts: Path | str) -> Uniqueness:
    """A `Draft`'s arguments for an Idempotency-Key. Reads the files, so call it in a thread."""
    if not key:
        return Uniqueness(unique_key=None, fingerprint=None)
    # Without defaults, a retry still matches after an upgrade that adds a field.
    digest = hashlib.sha256(fields.model_dump_json(exclude_defaults=True).encode())
    for part in parts:
        if isinstance(part, Path):
            with part.open("rb") as file:
                part = hashlib.file_digest(file, "sha256").hexdigest()
        digest.update(f"\n{part}".encode())
    return Uniqueness(unique_key=f"request:{key}", fingerprint=digest.hexdigest())


def replay(caller: Caller, kind: str, unique: Uniqueness) -> tuple[Record, bool] | None:
    """What `create` would return for a repeat. Ask before drafting, whose checks only a new request must pass."""
    if unique["unique_key"] is None:
        return None
    with caller.store.read() as connection:
        earlier = earlier_record(connection, caller.clinic, kind, **unique)
    return (earlier, False) if earlier else None
