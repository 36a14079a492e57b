"""Streams a request's multipart body to disk, part by part."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fastapi import Request
from python_multipart.multipart import parse_options_header

from service.http.access import Caller
from service.http.gateway import BODY_LIMIT
from store.errors import RefusedError
from worker.multipart import Part, PartSplitter


def media_type_of(request: Request) -> str:
    return parse_options_header(request.headers.get("content-type"))[0].decode("latin-1").lower()


@contextmanager
def upload_folder(caller: Caller) -> Iterator[Path]:
    """Where a request's parts lie while it lasts."""
    with caller.shared.uploads.hold(caller.clinic), caller.store.scratch() as folder:
        yield folder


async def stream_parts(
    request: Request, folder: Path, limit_of: Callable[[str], int], *, max_body_bytes: int, cut_oversize: bool = False
) -> AsyncIterator[Part]:
    """Each part once it is whole. `limit_of` gives the most bytes for a part of that name, or raises to refuse it."""
    request.scope[BODY_LIMIT] = max_body_bytes
    boundary = parse_options_header(request.headers.get("content-type"))[1].get(b"boundary", b"")
    splitter = PartSplitter(boundary, folder, limit_of, cut_oversize=cut_oversize)
    try:
        async for chunk in request.stream():
            for part in splitter.feed(chunk):
                yield part
    finally:
        splitter.close()
    if not splitter.complete:
        raise RefusedError("malformed_body", "The multipart body ends before its closing boundary.")
