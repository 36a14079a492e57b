"""Files in replies: streamed, with a bound on how many large ones a clinic fetches at once."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Query, Response
from fastapi.responses import StreamingResponse

from core.imaging.encoding import Artifact
from service.http.access import Caller

_LARGE_BYTES = 32_000_000
_MOST_IN_MEMORY_BYTES = 4_000_000
_CHUNK_BYTES = 1 << 20

FILE_RESPONSE: dict[str, Any] = {
    "response_class": Response,
    "responses": {
        200: {"description": "The file.", "content": {"*/*": {"schema": {"type": "string", "format": "binary"}}}}
    },
}
MaxSide = Annotated[int | None, Query(ge=1, le=1_000_000, description="Shrink it to fit this many pixels.")]


async def _until_sent() -> AsyncIterator[ExitStack]:
    with ExitStack() as stack:
        yield stack


UntilSent = Annotated[ExitStack, Depends(_until_sent)]
"""Holds what a response needs until its last byte has gone."""


async def drawn(caller: Caller, draw: Callable[[], Artifact], held: ExitStack) -> Artifact:
    """Drawn in the clinic's turn. A big file waits for its reader on disk, so that slow readers take no memory."""

    def draw_and_put_aside() -> Artifact:
        artifact = draw()
        if artifact.size <= _MOST_IN_MEMORY_BYTES or not isinstance(artifact.chunks, list):
            return artifact
        path = held.enter_context(caller.store.scratch()) / "artifact"
        with path.open("wb") as file:
            file.writelines(artifact.chunks)
        return from_file(path, artifact.media_type, held)

    return await caller.compute(draw_and_put_aside)


def from_file(path: Path, media_type: str, held: ExitStack) -> Artifact:
    file = held.enter_context(path.open("rb"))
    return Artifact(media_type, path.stat().st_size, iter(partial(file.read, _CHUNK_BYTES), b""))


def file_response(caller: Caller, artifact: Artifact, file_name: str, held: ExitStack) -> Response:
    if artifact.size > _LARGE_BYTES:
        held.enter_context(caller.shared.large_downloads.hold(caller.clinic))
    response = streamed(caller, artifact.chunks, artifact.media_type, file_name)
    response.headers["Content-Length"] = str(artifact.size)
    return response


def streamed(caller: Caller, chunks: Iterable[bytes | memoryview], media_type: str, file_name: str) -> Response:
    """Each chunk is made in the clinic's turn, once the one before has gone."""

    async def stream() -> AsyncIterator[bytes | memoryview]:
        next_chunk = partial(next, iter(chunks), None)
        while (chunk := await caller.shared.streaming.run(caller.clinic, next_chunk)) is not None:
            yield chunk

    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return StreamingResponse(stream(), headers=headers, media_type=media_type)
