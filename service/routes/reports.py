"""An exam's report and the patient's letter, drawn on request."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Response

from core.exports.report.artifacts import LETTER, REPORT_ARTIFACTS, draw_report
from core.imaging.encoding import Artifact
from core.language import LANGUAGES
from core.values import one_of
from service.http.access import Authenticated
from service.http.downloads import FILE_RESPONSE, UntilSent, file_response
from service.http.envelope import Id
from store.errors import RefusedError
from store.kinds import EXAM
from worker.reports import open_report

router = APIRouter(prefix="/v1/exams/{id}", tags=["Exams"])

Language = Annotated[Annotated[str, one_of(LANGUAGES)] | None, Query(description="By default, the site's.")]


@router.get("/artifacts/{name}", **FILE_RESPONSE)
async def get_report(
    caller: Authenticated, exam_id: Id, name: str, held: UntilSent, language: Language = None
) -> Response:
    """`report.pdf`, `report.fhir.json` or `report.hl7`, which are preliminary until it is signed; then `letter.pdf`."""
    exam = await caller.fetch(EXAM, exam_id)
    if name not in (*REPORT_ARTIFACTS, LETTER):
        raise RefusedError("not_found", "The exam has no such artifact. Its `artifacts` lists those it has.")

    def draw() -> Artifact:
        with open_report(caller.store, exam, caller.key) as visit:
            if name == LETTER and visit.signature is None:
                raise RefusedError("not_signed", "The patient's letter can be written once the exam is signed.")
            house = replace(visit.house, language=language or visit.house.language)
            return draw_report(name, replace(visit, house=house))

    return file_response(caller, await caller.compute(draw), f"{exam.id}-{name}", held)
