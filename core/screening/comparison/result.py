"""The result of comparing two photographs. The first is taken to be the earlier visit."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, create_model

from core.analyses.lesions.result import LesionSection
from core.pipeline.catalogue import DECLARED
from core.values import Frozen, Section, one_of

LESION_KINDS = tuple(each.name for each in DECLARED if issubclass(each.section, LesionSection))
"""Each is the name of an analysis and of its layer."""

LesionKind = Annotated[str, one_of(LESION_KINDS)]
Doubt = Literal["not_fundus", "too_poor", "no_shared_landmark", "different_magnification", "weak_agreement"]
Omission = Literal["not_analysed", "too_poor", "uncertain", "different_methods"]
_Row3 = tuple[float, float, float]
_Row6 = tuple[float, float, float, float, float, float]


class Evidence(Frozen):
    """How well the best alignment holds, whether or not it was good enough."""

    keypoint_matches: int = Field(description="SIFT matches behind it; 0 if it started from the disc and fovea.")
    vessel_agreement: float = Field(description="The share of the shared region's vessel length that coincides.")
    signature_similarity: float = Field(description="The correlation of the angular and radial partition signatures.")


class Alignment(Frozen):
    """Where a point (x, y) of the first upload lies in the second, both in pixels as displayed."""

    quadratic: tuple[_Row6, _Row6] = Field(description="For x, then y: the factors of 1, x, y, x², xy and y².")
    affine: tuple[_Row3, _Row3] = Field(description="The nearest affine map. For x, then y: the factors of x, y and 1.")
    rotation_deg: float = Field(description="Clockwise as displayed, from the first to the second.")
    zoom: float = Field(description="Pixels of the second upload per pixel of the first.")
    shared: float = Field(description="The share of the first field of view that the second shows too.")
    error_px: float = Field(description="Root mean square distance between matched vessels, in the second's pixels.")


class LesionChange(Frozen):
    """Candidates' areas in the region that both photographs show, on the first's scale."""

    first_mm2: float
    second_mm2: float
    gained_mm2: float = Field(description="In the second, and not at or just beside a lesion of the first.")
    lost_mm2: float = Field(description="In the first, and not at or just beside a lesion of the second.")
    estimated: bool = Field(description="Square millimetres are estimates unless DICOM gave the first's spacing.")


class FigureChange(Frozen):
    """A measurement at both visits. A length is on the first's scale."""

    first: float | None
    second: float | None
    change: float | None = Field(description="The second less the first. Null when `omitted` says why.")
    omitted: Literal["not_measured", "different_methods"] | None = None


class _Matched(Section):
    same_eye: bool | None = Field(description="Null when it cannot be told; `doubt` says why.")
    doubt: Doubt | None = None
    evidence: Evidence | None = None
    alignment: Alignment | None = Field(default=None, description="Null unless `same_eye` is true.")


if TYPE_CHECKING:
    _Changes = _Matched
else:
    _Changes = create_model("Changes", __base__=_Matched, **dict.fromkeys(LESION_KINDS, (LesionChange | None, None)))


class ComparisonResult(_Changes):
    """Whether two photographs show one eye and, if they do, how they align and what changed."""

    omitted: dict[LesionKind, Omission] = Field(default={}, description="Why an aligned pair's change is null.")
    figures: dict[str, FigureChange] = Field(
        default={}, description="An aligned pair's measurements, by their place in a result, as `vasculature.avr`."
    )

    def without_changes(self) -> Self:
        return self.model_copy(update={**dict.fromkeys(LESION_KINDS), "figures": {}})

    @property
    def changes(self) -> dict[LesionKind, LesionChange]:
        return {kind: change for kind in LESION_KINDS if (change := getattr(self, kind))}
