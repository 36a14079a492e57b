"""Describes a region that a user outlines on a job's photograph."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from core.artifacts.source import Source
from core.errors import AnalysisError
from core.lesions.exudates.inspection import Region, inspect_region
from core.pipeline import Findings, scene_of
from core.values import Point
from service.access import Authenticated
from service.artifacts import JobSource

router = APIRouter(prefix="/v1/jobs/{id}", tags=["Jobs"])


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


def _inspect(source: Source, polygon: list[Point]) -> Region:
    if source.result.image.kind != "fundus":
        raise AnalysisError("not_fundus", "The picture shows no retina, so a region of it cannot be described.")
    return inspect_region(scene_of(source.upload(), source.options, Findings(source.result, source.files)), polygon)
