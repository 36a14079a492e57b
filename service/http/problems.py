"""Every error leaves the service as an RFC 9457 problem with a stable code."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Scope

from core.errors import AnalysisError
from store.errors import OUTAGES, RefusedError, is_disk_full

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"

# Any other code is a 422.
_STATUS_OF_CODE = {
    "malformed_body": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "arbitrator_needed": 403,
    "triage_hidden": 403,
    "not_found": 404,
    "request_timeout": 408,
    "conflict": 409,
    "not_ready": 409,
    "exam_changed": 409,
    "patient_mismatch": 409,
    "two_people": 409,
    "version_required": 409,
    "already_read": 409,
    "already_signed": 409,
    "already_passed": 409,
    "held": 409,
    "no_follow_up": 409,
    "not_signed": 409,
    "superseded": 409,
    "no_spectral_cube": 409,
    "not_configured": 409,
    "image_too_large": 413,
    "upload_too_large": 413,
    "cube_too_large": 413,
    "too_many_files": 413,
    "too_many_frames": 413,
    "unsupported_format": 415,
    "unsupported_media_type": 415,
    "queue_full": 429,
    "rate_limited": 429,
    "too_many_transfers": 429,
}
# For the description only. A faulty photograph or cube has further codes, which the manual gives.
_OTHER_CODES = {
    400: ("bad_request",),
    422: (
        *("invalid_request", "idempotency_key_reused", "several_frames", "future_time", "unknown_site"),
        *("milder_than_grades", "eye_missing", "eye_absent", "note_required"),
        *("mask_size_mismatch", "mask_inverted", "mask_empty", "not_a_mask", "not_analysed"),
        *("invalid_polygon", "outside_image", "outside_field_of_view"),
    ),
    503: ("unavailable",),
    507: ("disk_full",),
}
_HEADERS_OF_STATUS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "2"},
    503: {"Retry-After": "5"},
    507: {"Retry-After": "60"},
}


def _codes_by_status() -> str:
    """As a Markdown list."""
    codes = {status: list(names) for status, names in _OTHER_CODES.items()}
    for code, status in _STATUS_OF_CODE.items():
        codes.setdefault(status, []).append(code)
    return "\n".join(f"- {status}: `{'`, `'.join(names)}`" for status, names in sorted(codes.items()))


class FieldError(BaseModel):
    pointer: str = Field(description="Which field or parameter is wrong.", examples=["#/body/eye"])
    code: str = Field(description="The kind of fault.", examples=["literal_error"])
    detail: str = Field(examples=["Input should be 'left' or 'right'"])


class Problem(BaseModel):
    """An RFC 9457 problem."""

    type: str = "about:blank"
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    code: str = Field(description=f"Stable: branch on this.\n\n{_codes_by_status()}", examples=["not_found"])
    detail: str = Field(description="The cause, for people.", examples=["There is no job with this id."])
    request_id: str = Field(description="Finds the request in the service's log.", examples=["9f3c1a7be2d04c55"])
    values: dict[str, Any] = Field(default_factory=dict, description="What `detail` says beyond the code.")
    errors: list[FieldError] = Field(default_factory=list)


def handle_problems(app: FastAPI) -> None:
    """Expected errors only. The gateway catches the rest."""

    async def handle(request: Request, error: Exception) -> JSONResponse:
        return problem_for(error, request.scope)

    for expected in (AnalysisError, RefusedError, HTTPException, RequestValidationError):
        app.add_exception_handler(expected, handle)


def problem_for(error: BaseException, scope: Scope) -> JSONResponse:
    match error:
        case AnalysisError() | RefusedError():
            return _response(
                scope, _STATUS_OF_CODE.get(error.code, 422), error.code, error.message, values=error.values
            )
        case RequestValidationError():
            return _invalid_request(scope, error.errors())
        case HTTPException(__cause__=RefusedError() as cause):
            return problem_for(cause, scope)
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            return _response(scope, error.status_code, code, error.detail, headers=error.headers)
        case ClientDisconnect():
            return _response(scope, 400, "malformed_body", "The connection closed before the body ended.")
        case FileNotFoundError() if scope.get("path_params"):
            log.warning("A file is missing", exc_info=error)
            return _response(scope, 404, "not_found", "A file of this record is gone; it may have just been deleted.")
    if is_disk_full(error):
        log.error("A disk is full", exc_info=error)
        return _response(scope, 507, "disk_full", "The service's disk is full. Nothing was stored; try again later.")
    if isinstance(error, OUTAGES):
        log.error("The database or storage is away", exc_info=error)
        return _response(
            scope, 503, "unavailable", "The service's database or storage cannot be reached. Try again shortly."
        )
    log.error("A request failed", exc_info=error)
    return _response(scope, 500, "internal_error", "The request failed unexpectedly. The service's log has the cause.")


def _invalid_request(scope: Scope, errors: Sequence[Mapping[str, Any]]) -> JSONResponse:
    # A client's own field names come back, and may not be valid Unicode.
    places = ["/".join(map(str, error["loc"])).encode(errors="replace").decode()[:100] for error in errors[:20]]
    found = [
        FieldError(pointer=f"#/{place}", code=error["type"], detail=error["msg"])
        for place, error in zip(places, errors, strict=False)
    ]
    detail = "; ".join(
        f"{place.partition('/')[2] or place}: {each.detail}" for place, each in zip(places, found, strict=True)
    )
    return _response(scope, 422, "invalid_request", detail, errors=found)


def _response(
    scope: Scope,
    status: int,
    code: str,
    detail: str,
    *,
    values: Mapping[str, Any] | None = None,
    errors: Sequence[FieldError] = (),
    headers: Mapping[str, str] | None = None,
) -> JSONResponse:
    problem = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        code=code,
        detail=detail,
        request_id=scope["request_id"],
        values=dict(values or {}),
        errors=list(errors),
    )
    content = problem.model_dump(exclude={name for name in ("values", "errors") if not getattr(problem, name)})
    return JSONResponse(content, status, headers or _HEADERS_OF_STATUS.get(status), MEDIA_TYPE)
