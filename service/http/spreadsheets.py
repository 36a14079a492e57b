"""Replies as CSV, for callers who ask for that."""

import re
from typing import Any

from fastapi import Request

CSV_MEDIA_TYPE = "text/csv; charset=utf-8"
CSV_RESPONSE: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}
"""A route's `responses`, beside its JSON."""


def wants_csv(request: Request) -> bool:
    """Whether `Accept` ranks CSV above JSON, or equal and before it."""
    weights: dict[str, float] = {}
    for item in request.headers.get("accept", "").lower().replace(" ", "").split(","):
        media_type, weight = item.partition(";")[0], re.search(r";q=([01](\.\d*)?)", item)
        if media_type in ("text/csv", "application/json"):
            weights[media_type] = float(weight[1]) if weight else 1
    return weights.get("text/csv", 0) > 0 and max(weights, key=weights.__getitem__) == "text/csv"
