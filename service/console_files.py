"""Serves the web console's files, its words, and the photograph that it offers as a sample."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from service.console_messages import Messages, best_language, messages_in

router = APIRouter(include_in_schema=False)

SAMPLE = Path(__file__).with_name("sample.jpg")
"""Mikael Häggström's photograph of a left eye (CC0)."""

_FILES = StaticFiles(directory=Path(__file__).with_name("console"))
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' blob:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy to vouch for it, no string can be parsed as markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    # Checked at each load, so that an upgrade never leaves old modules beside new ones.
    "Cache-Control": "no-cache",
}


@router.get("/")
async def get_console(request: Request) -> Response:
    return await get_console_file(request, "index.html")


@router.get("/console/sample.jpg")
def get_sample() -> Response:
    return FileResponse(SAMPLE)


@router.get("/console/messages.json")
def get_messages(wanted: str = "") -> Messages:
    return messages_in(best_language(wanted.split(",")))


@router.get("/console/{name:path}")
async def get_console_file(request: Request, name: str) -> Response:
    response = await _FILES.get_response(name, request.scope)
    response.headers.update(_HEADERS)
    return response
