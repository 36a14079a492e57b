"""An exam's report, drawn on request."""

from fastapi import APIRouter, Response

from core.exports.report.artifacts import REPORT_ARTIFACTS, draw_report
from core.imaging.encoding import Artifact
from service.http.access import Authenticated
from service.http.downloads import FILE_RESPONSE, UntilSent, file_response
from service.http.envelope import Id
from store.errors import RefusedError
from store.kinds import EXAM
from worker.reports import open_visit

router = APIRouter(prefix="/v1/exams/{id}", tags=["Exams"])


@router.get("/artifacts/{name}", **FILE_RESPONSE)
async def get_report(caller: Authenticated, exam_id: Id, name: str, held: UntilSent) -> Response:
    """`report.pdf`, or `report.fhir.json`, a FHIR R4 Bundle. It is preliminary until the exam has a current review."""
    exam = await caller.fetch(EXAM, exam_id)
    if name not in REPORT_ARTIFACTS:
        raise RefusedError("not_found", "The exam has no such artifact. Its `artifacts` lists those it has.")

    def draw() -> Artifact:
        with open_visit(caller.store, exam, caller.key) as visit:
            return draw_report(name, visit)

    return file_response(caller, await caller.compute(draw), f"{exam.id}-{name}", held)
