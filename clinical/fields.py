"""The fields of requests that bring photographs and cubes."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from clinical.filing import Details, Filing
from core.analyses.intent import StatedField
from core.analyses.spectral.recipe import Recipe
from core.pipeline.options import Choices
from core.screening.exams.protocols import Protocol
from core.values import Eye

Reference = Annotated[str, Field(max_length=256, description="The caller's own text.")]
Priority = Literal["capture", "batch"]
Site = Annotated[str, Field(max_length=100, description="One of the clinic's sites. A site's key needs none.")]
AbsentEye = Annotated[Eye, Field(description="An eye that the patient does not have, or that cannot be photographed.")]


class JobOptions(Choices):
    """How a photograph is to be analysed."""

    model_config = ConfigDict(extra="forbid")

    spectral_model: str | None = Field(default=None, max_length=64, description="The id of a model of the clinic's.")
    eye: Eye | None = Field(default=None, description="The eye that the photographer meant to take.")
    field: StatedField | None = Field(default=None, description="The field that the photographer meant to take.")
    reference: Reference | None = None
    priority: Priority = Field(default="capture", description="`batch` runs only when no `capture` job is waiting.")


class JobFields(Details, Filing, JobOptions):
    """What a caller may say about a photograph."""

    model_config = ConfigDict(extra="forbid")

    site: Site | None = None


class RerunFields(JobOptions):
    """A rerun keeps its photograph's patient, time and exam."""

    research: bool = Field(default=False, description="Leave the exam's result, its review and the PACS as they are.")


class ExamOptions(JobOptions):
    protocol: Protocol | None = Field(default=None, description="The fields each eye needs; by default the site's.")
    absent_eye: AbsentEye | None = None


class ExamFields(JobFields, ExamOptions):
    """The protocol, and the job fields that apply to every photograph sent."""

    join: bool = Field(
        default=False, description="Add them to the patient's visit of this site and day, if there is one."
    )


class SpectralModelFields(Recipe):
    """How to train the model."""

    model_config = ConfigDict(extra="forbid")

    reference: Reference | None = None
