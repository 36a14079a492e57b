"""A job's files, drawn on request and streamed."""

import mimetypes
from contextlib import ExitStack
from functools import partial

from fastapi import APIRouter, Response

from clinical.jobs import UPLOAD
from core.exports.catalogue import artifacts_of
from core.imaging.encoding import Artifact
from service.http.access import Authenticated, Caller
from service.http.downloads import FILE_RESPONSE, MaxSide, UntilSent, drawn, file_response, from_file
from service.http.envelope import Id
from store.errors import RefusedError
from store.kinds import JOB
from store.records import Record
from worker.kinds.jobs import open_source

router = APIRouter(prefix="/v1/jobs/{id}", tags=["Jobs"])


@router.get("/artifacts/{name}", **FILE_RESPONSE)
async def get_artifact(
    caller: Authenticated, job_id: Id, name: str, held: UntilSent, max_side: MaxSide = None
) -> Response:
    """One of the files that the job's `artifacts` lists. `original` is always the upload, byte for byte."""
    job = await caller.fetch(JOB, job_id)
    if name == UPLOAD:
        artifact = await caller.shared.fetching.run(
            caller.clinic, partial(_original, caller, job, held), caller.request
        )
        return file_response(caller, artifact, job.id + (mimetypes.guess_extension(artifact.media_type) or ""), held)
    source = held.enter_context(open_source(caller.store, job))
    offered = artifacts_of(source.result)
    if name in offered:
        return file_response(caller, await drawn(caller, partial(offered[name], source, max_side), held), name, held)
    if not job.ended:
        raise RefusedError("not_ready", "The job has no such artifact yet: it is still running.")
    raise RefusedError("not_found", "The job has no such artifact. Its `artifacts` lists those it has.")


def _original(caller: Caller, job: Record, held: ExitStack) -> Artifact:
    path = caller.store.storage.local_path(job.files[UPLOAD], held.enter_context(caller.store.scratch()))
    return from_file(path, job.input["media_type"], held)
