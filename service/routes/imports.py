"""The routes that fetch a study from the clinic's PACS."""

from dataclasses import replace

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from clinical.imports import ImportFields, draft_import
from service.http.access import Authenticated
from service.http.envelope import Resource
from service.http.forms import Form
from service.http.idempotency import IdempotencyKey, replay, uniqueness
from service.http.waiting import Prefer
from service.routes.deliveries import Retried
from store.clinics import clinic_settings
from store.kinds import PACS_IMPORT
from store.records import Record
from worker.kinds.imports import ImportResult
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
        with caller.store.read() as connection:
            Pacs.of(clinic_settings(connection, caller.clinic))
        return caller.store.create(replace(draft_import(caller.clinic, fields), **unique))

    async with _NEW_IMPORT.receive(caller) as form:
        made = await run_in_threadpool(accept, form.fields)
    return await imports.created(caller, made, prefer)


imports.add_standard_routes()
