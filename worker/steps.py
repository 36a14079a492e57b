"""What a kind of background work provides: a step, which returns an outcome."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pydantic import BaseModel

from store.records import Record, Status
from store.store import Store
from store.transaction import Transaction


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What to save. It is saved whole, and only if the worker still holds the record."""

    status: Status = "succeeded"
    again_in_s: float | None = None
    """With the status "running": when the next step is due. None waits for `Transaction.schedule`."""
    result: BaseModel | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    columns: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def failure(cls, code: str, detail: str) -> "Outcome":
        return cls(status="failed", columns={"error": {"code": code, "detail": detail}})


@cache
def shape_of(result: type[BaseModel]) -> str:
    """Changes with the result's schema, at any depth."""
    return hashlib.sha256(json.dumps(result.model_json_schema(mode="serialization")).encode()).hexdigest()[:12]


def result_columns(result: BaseModel) -> dict[str, Any]:
    return {"result": result.model_dump(mode="json"), "result_shape": shape_of(type(result))}


Step = Callable[[Store, Record], Outcome]
"""May run more than once. An AnalysisError or RefusedError fails the record; an outage only puts it off."""


@dataclass(frozen=True)
class Kind:
    step: Step
    saved: Callable[[Transaction, Record, Outcome], None] = lambda *_: None
    """What follows from an outcome. It is given the record as saved, and commits with it or not at all."""
    long: bool = False
    """Whether a step has the long time limit."""
