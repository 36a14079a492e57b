"""Questions about a job's photograph that store nothing: scores against a mask, a region's features, a spectrum."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, ConfigDict, Field

from core.analyses.lesions.exudates.inspection import Region, inspect_region
from core.analyses.spectral.cube import spectrum_at
from core.analyses.spectral.result import Spectrum
from core.errors import AnalysisError
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.running import ResultWithFiles, scene_of
from core.screening.evaluation import Evaluation, Subject, evaluate
from core.values import Point
from service.http.access import Authenticated
from service.http.downloads import UntilSent
from service.http.envelope import Id
from service.http.forms import FileField, Form
from store.kinds import JOB
from worker.kinds.jobs import open_source

router = APIRouter(prefix="/v1/jobs/{id}", tags=["Jobs"])


async def _job_source(caller: Authenticated, job_id: Id, held: UntilSent) -> AnalysedPhotograph:
    return held.enter_context(open_source(caller.store, await caller.fetch(JOB, job_id)))


JobSource = Annotated[AnalysedPhotograph, Depends(_job_source)]
"""The job in the path: 404 if it is not the clinic's, 409 before its verdict. Use it through `Caller.compute`."""


class EvaluationFields(BaseModel):
    model_config = ConfigDict(extra="forbid")

    subject: Subject = Field(default="exudates", description="Which of the job's masks to score.")
    preview: bool = Field(default=False, description="Also return `mask` as a PNG of 2048 pixels at most, to show it.")
    classes: str = Field(
        default="",
        max_length=200,
        description="Which of a mask's several colours or levels mark the subject, or `all`. A refusal names them. "
        "By default, red is arteries and blue is veins, and all are `vessels` or `disc`.",
        examples=["1,3", "red,#800000"],
    )


_FORM = Form(
    EvaluationFields,
    mask=FileField("The ground truth, of the photograph's size, and black where nothing is marked."),
    within=FileField("A mask of where to count pixels. By default, the field of view.", required=False),
)


@router.post("/evaluations", openapi_extra=_FORM.openapi)
async def evaluate_job(caller: Authenticated, source: JobSource) -> Evaluation:
    """Pixel-level and lesion-level scores against your own mask. Nothing is stored."""
    async with _FORM.receive(caller) as form:
        fields, classes = form.fields, form.fields.classes.lower().replace(",", " ").split()
        return await caller.compute(
            lambda: evaluate(source, fields.subject, *form.paths, preview=fields.preview, classes=classes)
        )


class Outline(BaseModel):
    model_config = ConfigDict(extra="forbid")

    polygon: list[Point] = Field(
        min_length=3,
        max_length=2000,
        description="The corners in order, either way round. The last is joined to the first.",
        examples=[[{"x": 410, "y": 300}, {"x": 450, "y": 305}, {"x": 430, "y": 340}]],
    )


@router.post("/regions")
async def describe_region(caller: Authenticated, source: JobSource, outline: Outline) -> Region:
    """The 13 features that the exudate classifiers use, and the polygon's geometry. Nothing is stored."""
    return await caller.compute(lambda: _inspect(source, outline.polygon))


def _inspect(source: AnalysedPhotograph, polygon: list[Point]) -> Region:
    if source.result.image.kind != "fundus":
        raise AnalysisError("not_fundus", "The picture shows no retina, so a region of it cannot be described.")
    return inspect_region(
        scene_of(source.upload(), source.options, ResultWithFiles(source.result, source.files)), polygon
    )


@router.get("/spectrum")
async def get_spectrum(
    caller: Authenticated,
    source: JobSource,
    x: Annotated[int, Query(description="The column, from 0 at the left.")],
    y: Annotated[int, Query(description="The row, from 0 at the top.")],
) -> Spectrum:
    """The same values as `cube.npy` has at [y, x]. A pixel outside the field of view has none."""
    return await caller.compute(partial(spectrum_at, source, x, y))
