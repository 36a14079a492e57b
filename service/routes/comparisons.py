"""The routes that compare two jobs."""

from dataclasses import replace
from typing import Self

import sqlalchemy as sa
from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from clinical.cautions import Caution
from clinical.comparisons import ComparisonInput, Pair, draft_comparison, in_order_taken
from clinical.erasure import erase_comparison
from core.exports.comparison import pictures_of
from core.imaging.encoding import Artifact
from core.screening.comparison.renewal import restored
from core.screening.comparison.result import ComparisonResult
from service.http.access import Authenticated
from service.http.downloads import FILE_RESPONSE, MaxSide, UntilSent, drawn, file_response
from service.http.envelope import Envelope, Id, Resource
from service.http.idempotency import IdempotencyKey, replay, uniqueness
from service.http.waiting import Prefer
from store.errors import RefusedError
from store.kinds import COMPARISON, JOB
from store.records import Record, patients_of
from worker.kinds.jobs import open_source


class Comparison(Envelope):
    """Two photographs compared. Deleting either job deletes it."""

    input: ComparisonInput
    history_of: str | None = Field(description="The exam for whose history it was made automatically.")
    patient_ids: tuple[str | None, str | None] = Field(description="The patients of its two jobs.")
    result: ComparisonResult | None
    warnings: list[Caution]
    artifacts: dict[str, str] = Field(description="The address of each picture that can be fetched now.")

    @classmethod
    def present(cls, connection: sa.Connection, record: Record) -> Self:
        result = ComparisonResult.model_validate(record.result) if record.result else None
        names = pictures_of(result) if result else ()
        pair = Pair.model_validate(record.input)
        patient_ids = patients_of(connection, pair.jobs)
        warnings = []
        if result and result.same_eye and all(patient_ids) and len(set(patient_ids)) > 1:
            warnings.append(Caution.of("one_eye_two_patients"))
        if result and result.same_eye is False and pair.eye:
            warnings.append(Caution.of("different_eye", pair.eye))
        return cls.of(
            record,
            input={"jobs": pair.jobs},
            history_of=pair.history_of,
            patient_ids=patient_ids,
            warnings=warnings,
            result=result,
            artifacts={name: f"{comparisons.path}/{record.id}/artifacts/{name}" for name in names},
        )


comparisons = Resource(COMPARISON, "/v1/comparisons", Comparison)
router = comparisons.router


@router.post("", **comparisons.creating)
async def create_comparison(
    caller: Authenticated, given: ComparisonInput, prefer: Prefer = None, idempotency_key: IdempotencyKey = None
) -> Response:
    """Tell whether two jobs show the same eye and, if so, align them and measure the change in lesions."""
    first, second = in_order_taken(*[await caller.fetch(JOB, job_id) for job_id in given.jobs])

    def accept() -> tuple[Record, bool]:
        unique = uniqueness(idempotency_key, given)
        if repeat := replay(caller, COMPARISON, unique):
            return repeat
        draft = replace(draft_comparison(caller.store, first, second), **unique)
        return caller.store.create(draft, first.id, second.id)

    return await comparisons.created(caller, await run_in_threadpool(accept), prefer)


@router.get("/{id}/artifacts/{name}", **FILE_RESPONSE)
async def get_comparison_artifact(
    caller: Authenticated, comparison_id: Id, name: str, held: UntilSent, max_side: MaxSide = None
) -> Response:
    """One of the pictures that the comparison's `artifacts` lists, 2048 pixels across at most."""
    comparison = await caller.fetch(COMPARISON, comparison_id)
    if not comparison.ended:
        raise RefusedError("not_ready", "The comparison has no pictures yet: it is still running.")
    result = ComparisonResult.model_validate(comparison.result) if comparison.result else None
    if result is None or name not in (offered := pictures_of(result)):
        raise RefusedError("not_found", "The comparison has no such artifact. Its `artifacts` lists those it has.")
    jobs = [await caller.fetch(JOB, job_id) for job_id in comparison.input["jobs"]]
    first, second = (held.enter_context(open_source(caller.store, job)) for job in jobs)

    def draw() -> Artifact:
        return offered[name](*restored(first, second, caller.store.files_of(comparison)), result, max_side)

    return file_response(caller, await drawn(caller, draw, held), name, held)


comparisons.add_list()
comparisons.add_get()
comparisons.add_cancel()
comparisons.add_delete(erase_comparison)
