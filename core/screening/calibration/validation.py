"""What a validation of a labelled archive found: the content of `validation.json`."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field

from core.networks import WEIGHTS, weights_version
from core.screening.calibration.cases import Case
from core.screening.calibration.figures import Figures

VALIDATION_FILE = "validation.json"
UNKNOWN_CAMERA = "unknown"


def models_version() -> str:
    """Scores can be compared only while this stays the same."""
    return weights_version(*sorted(path.name for path in WEIGHTS.iterdir()))


class LabelledCase(Case):
    patient: str | None = Field(description="Null for a lone photograph.")
    camera: str | None
    images: tuple[str, ...] = Field(description="Relative to the archive's folder.")


class Findings(Figures):
    misses: tuple[LabelledCase, ...] = Field(description="The diseased visits that were triaged `routine`.")

    @classmethod
    def among(cls, cases: Sequence[LabelledCase], /, **more: object) -> Self:
        return cls.of(cases, misses=[case for case in cases if case.is_missed], **more)


class Validation(Findings):
    cameras: dict[str, Findings]
    routine_below: float
    models_version: str
    problems: tuple[str, ...] = Field(description="The labels that were left out, and the files that failed.")
    cases: tuple[LabelledCase, ...]


def validation_of(cases: Sequence[LabelledCase], routine_below: float, problems: Sequence[str]) -> Validation:
    return Validation.among(
        cases,
        cameras={camera: Findings.among(own) for camera, own in by_camera(cases).items()},
        routine_below=routine_below,
        models_version=models_version(),
        problems=problems,
        cases=cases,
    )


def by_camera(cases: Sequence[LabelledCase]) -> dict[str, list[LabelledCase]]:
    """Empty if no camera is named."""
    if not any(case.camera for case in cases):
        return {}
    names = sorted({case.camera or UNKNOWN_CAMERA for case in cases})
    return {name: [case for case in cases if (case.camera or UNKNOWN_CAMERA) == name] for name in names}
