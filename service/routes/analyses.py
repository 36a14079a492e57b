"""What this release can find, for programs that draw or list results."""

from fastapi import APIRouter
from pydantic import ConfigDict, Field

from clinical.grades import GRADING, Grading
from core.analyses.declaration import Group, Layer, Measurement, Option
from core.exports.comparison import CHANGE_COLOURS
from core.pipeline.catalogue import DECLARED
from core.pipeline.triage import TriageReason
from core.pipeline.triage_rule import SIGN_REASONS
from core.screening.exams.protocols import PROTOCOLS, CaptureProtocol
from core.values import Frozen
from service.http.access import Authenticated

router = APIRouter(tags=["Jobs"])


class AnalysisEntry(Frozen):
    """A value of `analyses`, and the section of that name in a job's result."""

    model_config = ConfigDict(from_attributes=True)

    name: str
    label: str
    group: Group = Field(description="Analyses of one group belong together on a screen.")
    options: tuple[Option, ...]
    layers: tuple[Layer, ...]
    measurements: tuple[Measurement, ...]


class Analyses(Frozen):
    data: tuple[AnalysisEntry, ...]
    protocols: tuple[CaptureProtocol, ...] = Field(description="The values of an exam's `protocol`.")
    findings: tuple[TriageReason, ...] = Field(description="The signs of disease that a triage can give as reasons.")
    grading: Grading
    change_colours: dict[str, tuple[int, int, int]] = Field(description="The colours of a comparison's `change.png`.")


_ANALYSES = Analyses(
    data=tuple(map(AnalysisEntry.model_validate, DECLARED)),
    protocols=PROTOCOLS,
    findings=SIGN_REASONS,
    grading=GRADING,
    change_colours=CHANGE_COLOURS,
)


@router.get("/v1/analyses")
async def list_analyses(caller: Authenticated) -> Analyses:
    """Each analysis with its options, its masks and its measurements."""
    return _ANALYSES
