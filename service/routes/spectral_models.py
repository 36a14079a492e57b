"""`/v1/spectral-models`: a clinic's own mappings from colour to spectrum."""

from dataclasses import replace

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from clinical.fields import SpectralModelFields
from clinical.jobs import SPECTRAL_MODEL_FILE
from clinical.spectral_models import draft_model
from core.analyses.spectral.cube_files import MAX_CUBE_BYTES
from core.analyses.spectral.measurements import MAX_CUBES
from core.analyses.spectral.training import Training
from core.imaging.encoding import Artifact
from service.http.access import Authenticated
from service.http.downloads import FILE_RESPONSE, UntilSent, file_response
from service.http.envelope import Envelope, Id, Resource
from service.http.forms import FileField, Form, Received
from service.http.idempotency import IdempotencyKey, replay, uniqueness
from service.http.waiting import Prefer
from store.errors import RefusedError
from store.kinds import SPECTRAL_MODEL
from store.records import Record


class SpectralModel(Envelope):
    """Once it has succeeded, its `id` is a value for a job's `spectral_model`."""

    input: SpectralModelFields
    result: Training | None


models = Resource(SPECTRAL_MODEL, "/v1/spectral-models", SpectralModel)
router = models.router
models.add_standard_routes()

_FORM = Form(
    SpectralModelFields,
    cubes=FileField(
        "Measured cubes: `.npz` or `.mat` with `cube`, `wavelengths` and optionally `rgb` and `mask`, or an ENVI header"
        " and its data file.",
        many=True,
        max_count=2 * MAX_CUBES,
        max_bytes=MAX_CUBE_BYTES,
    ),
    images=FileField("A registered RGB image for each cube, in order.", required=False, many=True, max_count=MAX_CUBES),
    masks=FileField("A mask for each cube, in order, of what to use.", required=False, many=True, max_count=MAX_CUBES),
)


@router.post("", **models.creating, openapi_extra=_FORM.openapi)
async def create_spectral_model(
    caller: Authenticated, prefer: Prefer = None, idempotency_key: IdempotencyKey = None
) -> Response:
    """Train a model on measured cubes, and validate it by leaving each out in turn."""

    def accept(form: Received[SpectralModelFields]) -> tuple[Record, bool]:
        unique = uniqueness(idempotency_key, form.fields, *form.paths)
        if repeat := replay(caller, SPECTRAL_MODEL, unique):
            return repeat
        draft = draft_model(caller.store, caller.clinic, form.files, form.fields)
        return caller.store.create(replace(draft, site=caller.site, **unique))

    async with _FORM.receive(caller) as form:
        made = await run_in_threadpool(accept, form)
    return await models.created(caller, made, prefer)


@router.get(f"/{{id}}/{SPECTRAL_MODEL_FILE}", **FILE_RESPONSE)
async def get_spectral_model_file(caller: Authenticated, model_id: Id, held: UntilSent) -> Response:
    """The model's arrays, for `fundusight analyze --spectral-model`."""
    record = await caller.fetch(SPECTRAL_MODEL, model_id)
    if record.status != "succeeded":
        raise RefusedError("not_ready", f"The spectral model has no file: it is {record.status}.")
    content = await run_in_threadpool(lambda: caller.store.files_of(record)[SPECTRAL_MODEL_FILE])
    return file_response(caller, Artifact.whole("application/octet-stream", content), SPECTRAL_MODEL_FILE, held)
