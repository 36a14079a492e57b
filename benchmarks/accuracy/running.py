"""Runs the shipped pipeline as a job does."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2

from benchmarks.accuracy.checks import counted
from benchmarks.speed.measures import require
from core.analyses.conditions.result import Condition
from core.analyses.evidence.lesion_maps import LESIONS
from core.analyses.lesions.result import LesionSection
from core.analyses.retinopathy.result import Retinopathy
from core.pipeline import running
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.options import Options
from core.pipeline.result import Result
from core.pipeline.triage_rule import SCREENING_ANALYSES
from core.values import Array
from training.common.datasets import Sample, in_parallel


def analyse(path: Path, options: Options) -> AnalysedPhotograph:
    findings = counted(path, running.analyse(path, options))
    return AnalysedPhotograph(lambda: path, options, findings.result, findings.files)


def analyse_pixels(rgb: Array, options: Options) -> AnalysedPhotograph:
    """For a picture made on the spot. Its file is gone afterwards, so only results and layers can be read."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "picture.bmp"
        cv2.imwrite(str(path), rgb[..., ::-1])
        return analyse(path, options)


def verdict_of(path: Path, options: Options | None = None) -> Result:
    return running.assess(path, options or Options()).result


def answer_of(section: LesionSection | None) -> bool | None:
    """A skipped analysis counts as null."""
    return section.present if section else None


def probability_of(section: LesionSection | Retinopathy | Condition | None) -> float:
    return section.probability if section else 0.5


def tally(answers: list[bool | None]) -> str:
    return " / ".join(str(answers.count(each)) for each in (False, None, True))


def screened(photographs: list[Sample], *more: str) -> list[Result]:
    """With the lesions, the cup and all that triage reads. Subjects share the results."""
    require(photographs, "there are no photographs to screen")
    return in_parallel(lambda sample: counted(sample.path, _screened(sample.path, more)).result, photographs)


@cache
def _screened(path: Path, more: tuple[str, ...]) -> running.ResultWithFiles:
    findings = running.analyse(path, Options(analyses=tuple({*LESIONS, *SCREENING_ANALYSES, "cup", *more})))
    # A missing triage would count as not routine, which flatters the figures of missed disease.
    require(findings.result.triage, f"{path} has no triage")
    return replace(findings, files={})
