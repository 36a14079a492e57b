"""The routes that fetch a study from the clinic's PACS."""

from dataclasses import replace

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from clinical.imports import ImportFields, ImportResult, draft_import
from clinical.scope import site_for
from service.http.access import Authenticated
from service.http.envelope import Resource
from service.http.forms import Form
from service.http.idempotency import IdempotencyKey, replay, uniqueness
from service.http.waiting import Prefer
from service.routes.deliveries import Retried
from store.errors import RefusedError
from store.kinds import PACS_IMPORT
from store.records import Record
from store.sites import own_settings, settings_in_force
from worker.remote.dicomweb import Pacs


class PacsImport(Retried):
    """The fetching of one study's photographs. It succeeds once each has a job, and is erased with their visit."""

    input: ImportFields
    result: ImportResult | None


imports = Resource(PACS_IMPORT, "/v1/pacs-imports", PacsImport)
router = imports.router
_NEW_IMPORT = Form(ImportFields)


@router.post("", **imports.creating, openapi_extra=_NEW_IMPORT.openapi)
async def create_pacs_import(
    caller: Authenticated, prefer: Prefer = None, idempotency_key: IdempotencyKey = None
) -> Response:
    """Fetch a study by QIDO-RS and WADO-RS, and analyse its photographs as one exam. 409 if the clinic has no PACS."""

    def accept(fields: ImportFields) -> tuple[Record, bool]:
        unique = uniqueness(idempotency_key, fields)
        if repeat := replay(caller, PACS_IMPORT, unique):
            return repeat
        fields = fields.model_copy(update={"site": site_for(caller.key, fields.site)})
        with caller.store.read() as connection:
            Pacs.of(settings_in_force(connection, caller.clinic, fields.site))
            # The clinic's PACS holds the other sites' studies too.
            if caller.site and "pacs_url" not in own_settings(connection, caller.clinic, caller.site):
                raise RefusedError("not_configured", "A site's key imports only from a PACS of the site's own.")
        return caller.store.create(replace(draft_import(caller.clinic, fields), **unique))

    async with _NEW_IMPORT.receive(caller) as form:
        made = await run_in_threadpool(accept, form.fields)
    return await imports.created(caller, made, prefer)


imports.add_standard_routes()
