"""Scores a job's masks against uploaded ground truth."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from core.evaluation import Evaluation, Subject, evaluate
from service.access import Authenticated
from service.artifacts import JobSource
from service.forms import FileField, Form

router = APIRouter(prefix="/v1/jobs/{id}", tags=["Jobs"])


class EvaluationFields(BaseModel):
    model_config = ConfigDict(extra="forbid")

    subject: Subject = Field(default="exudates", description="Which of the job's masks to score.")


_FORM = Form(
    EvaluationFields,
    mask=FileField("The ground truth, of the photograph's size, and black where nothing is marked."),
    within=FileField("A mask of where to count pixels. By default, the field of view.", required=False),
)


@router.post("/evaluations", openapi_extra=_FORM.openapi)
async def evaluate_job(caller: Authenticated, source: JobSource) -> Evaluation:
    """Pixel-level and lesion-level scores against your own mask. Nothing is stored."""
    async with _FORM.receive(caller) as form:
        return await caller.compute(lambda: evaluate(source, form.fields.subject, *form.paths))
