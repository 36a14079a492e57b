"""The result of an exam."""

from typing import Literal

from pydantic import Field

from core.analyses.quality.result import Reason, Verdict
from core.pipeline.triage import Triage
from core.values import Eye, Frozen, RetinalField

Use = Literal["best", "surpassed", "eye_unknown", "field_unknown", "external", "not_fundus", "rerun", "not_analysed"]
FindingState = Literal["suspected", "not_found", "undetermined", "not_assessed", "measured"]


class SortedPhotograph(Frozen):
    """Where one photograph went."""

    job_id: str
    use: Use = Field(description="`best` counts for its eye and field. Any other value says why this one does not.")
    eye: Eye | None = None
    field: RetinalField | None = None
    score: float | None = None
    verdict: Verdict | None = Field(default=None, description="Also `retake` for a good shot that cannot be screened.")
    reasons: tuple[Reason, ...] = ()


class Finding(Frozen):
    """One thing that holds for an eye, from all its photographs."""

    code: str = Field(description="The measurement's place in a job's result, such as `retinopathy.grade`.")
    value: bool | int | float | str | None
    state: FindingState = Field(description="`measured` for a figure that is no sign of disease by itself.")
    job_id: str | None = Field(description="The photograph that shows it, or leaves it open.")


class EyeSummary(Frozen):
    """One eye's photographs, taken together."""

    score: float | None = Field(ge=1, le=5, description="Null if no photograph of this eye's retina was recognised.")
    verdict: Verdict = Field(description="`retake` if a field is missing or needs a retake, or there is no score.")
    missing_fields: tuple[RetinalField, ...] = Field(description="Fields of the protocol that have no photograph.")
    retake_fields: tuple[RetinalField, ...] = Field(description="Fields that have to be photographed again.")
    best_shots: dict[RetinalField, str] = Field(description="The id of the job that counts for each field.")
    absent: bool = Field(default=False, description="The eye is recorded as absent, so nothing is asked of it.")
    triage: Triage | None = Field(default=None, description="Null for an absent eye, and when the exam's is null.")
    findings: tuple[Finding, ...] = Field(default=(), description="Empty for an absent eye.")


class Eyes(Frozen):
    """The patient's left and right."""

    left: EyeSummary
    right: EyeSummary


class ExamResult(Frozen):
    """Whether a visit's photographs are enough."""

    verdict: Verdict = Field(description="`accept` only if both eyes are accepted.")
    eyes: Eyes
    photographs: tuple[SortedPhotograph, ...] = Field(description="Every photograph, in the order received.")
    triage: Triage | None = Field(
        default=None, description="Of both eyes together. Null until all jobs have ended, or without screening."
    )
