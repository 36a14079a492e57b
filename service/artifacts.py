"""A job's files, drawn on request and streamed."""

import mimetypes
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse

from core.artifacts.catalogue import artifacts_of
from core.artifacts.source import Artifact, Source
from service.access import Authenticated, Caller
from service.envelope import Id
from store.errors import RefusedError
from store.records import Record
from worker.jobs import JOB, UPLOAD, open_source

router = APIRouter(prefix="/v1/jobs/{id}", tags=["Jobs"])

_LARGE_BYTES = 32_000_000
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


async def _job_source(caller: Authenticated, job_id: Id, held: UntilSent) -> Source:
    return held.enter_context(open_source(caller.store, await caller.fetch(JOB, job_id)))


JobSource = Annotated[Source, Depends(_job_source)]
"""The job in the path: 404 if it is not the clinic's, 409 before its verdict. Use it through `Caller.compute`."""


def file_response(caller: Caller, artifact: Artifact, file_name: str, held: ExitStack) -> Response:
    if artifact.size > _LARGE_BYTES:
        held.enter_context(caller.shared.large_downloads.hold(caller.clinic))

    async def stream() -> AsyncIterator[bytes | memoryview]:
        chunks = iter(artifact.chunks)
        while (chunk := await to_thread.run_sync(next, chunks, None, limiter=caller.shared.streaming)) is not None:
            yield chunk

    headers = {"Content-Length": str(artifact.size), "Content-Disposition": f'attachment; filename="{file_name}"'}
    return StreamingResponse(stream(), headers=headers, media_type=artifact.media_type)


@router.get("/artifacts/{name}", **FILE_RESPONSE)
async def get_artifact(
    caller: Authenticated, job_id: Id, name: str, held: UntilSent, max_side: MaxSide = None
) -> Response:
    """One of the files that the job's `artifacts` lists. `original` is always the upload, byte for byte."""
    job = await caller.fetch(JOB, job_id)
    if name == UPLOAD:
        artifact = await to_thread.run_sync(_original, caller, job, held)
        return file_response(caller, artifact, job.id + (mimetypes.guess_extension(artifact.media_type) or ""), held)
    source = held.enter_context(open_source(caller.store, job))
    offered = artifacts_of(source.result)
    if name in offered:
        return file_response(caller, await caller.compute(partial(offered[name], source, max_side)), name, held)
    if not job.ended:
        raise RefusedError("not_ready", "The job has no such artifact yet: it is still running.")
    raise RefusedError("not_found", "The job has no such artifact. Its `artifacts` lists those it has.")


def _original(caller: Caller, job: Record, held: ExitStack) -> Artifact:
    path = caller.store.storage.local_path(job.files[UPLOAD], held.enter_context(caller.store.scratch()))
    file = held.enter_context(path.open("rb"))
    chunks: Iterator[bytes] = iter(partial(file.read, _CHUNK_BYTES), b"")
    return Artifact(job.input["media_type"], path.stat().st_size, chunks)
