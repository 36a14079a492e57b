"""Scores a job's mask against ground truth that a user supplies."""

from base64 import b64encode
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from core.errors import AnalysisError
from core.imaging.frame import upload_mask
from core.imaging.marked_masks import read_mask
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.catalogue import LAYERS
from core.pipeline.result import Result
from core.screening.scoring import LesionScores, PixelScores, lesion_scores, pixel_scores
from core.values import Array, Section, one_of

_PREVIEW_SIDE_PX = 2048
_ANALYSIS_OF = {layer.name: analysis for analysis, layer in LAYERS}
# As DRIVE's and HRF's labels are painted. The other colours mark crossings and doubts, which count as both kinds.
_VESSEL_COLOURS = {"arteries": "red", "veins": "blue"}
_BOTH_KINDS = {"green", "magenta", "white"}
# A mask's classes are their parts: arteries and veins, or the rim and the cup.
_WHOLES = ("vessels", "disc")
ALL_CLASSES = "all"

Subject = Annotated[str, one_of(_ANALYSIS_OF)]


class Evaluation(Section):
    """How well one of a job's masks agrees with the ground truth, in the upload's pixels."""

    subject: Subject
    within: Literal["field_of_view", "uploaded_mask"] = Field(description="Where pixels were counted.")
    truth_outside_px: int = Field(description="Marked pixels that lie elsewhere, and so were not counted.")
    pixels: PixelScores
    lesions: LesionScores
    preview_png: str | None = Field(default=None, description="With `preview`: the mask as it was read, in base64.")


def evaluate(
    source: AnalysedPhotograph,
    subject: Subject,
    truth_file: Path,
    within_file: Path | None = None,
    *,
    preview: bool = False,
    classes: Collection[str] = (),
) -> Evaluation:
    section = _section_to_score(source.result, subject)
    truth = read_mask(truth_file, source.size(), name="mask", choose=partial(_matching, subject, set(classes)))
    if np.count_nonzero(truth) > truth.size / 2:
        raise AnalysisError("mask_inverted", "`mask` marks most of the photograph. Its background must be black.")
    within = read_mask(within_file, source.size(), name="within") if within_file else upload_mask(source.fov)
    if not within.any():
        raise AnalysisError("mask_empty", "`within` marks nothing, so there is nothing to score.")
    found = source.mask(subject)
    return Evaluation(
        method=section.method,
        model_version=section.model_version,
        subject=subject,
        within="uploaded_mask" if within_file else "field_of_view",
        truth_outside_px=int(np.count_nonzero(truth & ~within)),
        pixels=pixel_scores(found, truth, within),
        lesions=lesion_scores(found, truth, within),
        preview_png=_preview(truth, source.size(_PREVIEW_SIDE_PX)) if preview else None,
    )


def _section_to_score(result: Result, subject: Subject) -> Section:
    analysis = _ANALYSIS_OF[subject]
    section: Section | None = analysis.of(result)
    if not section:
        why = "".join(f" {each.detail}" for each in result.skipped if each.analysis == analysis.name)
        raise AnalysisError("not_analysed", f"The job has no `{subject}` result to score.{why}")
    if section.says_nothing:
        quality = result.quality
        cause = section.why_blank or ("undecided" if quality.rules_out else "poor_photograph")
        raise AnalysisError(
            "mask_withheld",
            f"The job withheld its `{subject}` mask ({cause.replace('_', ' ')}), so there is nothing to score. "
            f"The quality method `{quality.method}` gave the photograph {quality.score} of 5.",
            cause=cause,
        )
    return section


def _matching(subject: Subject, asked: set[str], classes: list[str]) -> Collection[str]:
    """Which of a mask's several classes are the subject."""
    if asked == {ALL_CLASSES} or (not asked and subject in _WHOLES):
        return classes
    if asked and asked <= set(classes):
        return asked
    if not asked and subject in _VESSEL_COLOURS and set(classes) - _BOTH_KINDS == set(_VESSEL_COLOURS.values()):
        return {_VESSEL_COLOURS[subject], *_BOTH_KINDS}
    raise AnalysisError(
        "several_classes",
        f"`mask` has the classes {', '.join(classes)}. Give those that mark `{subject}` as `classes`, or give `all`.",
        classes=classes,
    )


def _preview(truth: Array, size: tuple[int, int]) -> str:
    """Any pixel that a mark touches is marked, so that shrinking loses no small lesion."""
    touched = cv2.resize(truth.astype(np.uint8) * np.uint8(255), size, interpolation=cv2.INTER_AREA) > 0
    return b64encode(cv2.imencode(".png", touched.astype(np.uint8) * np.uint8(255))[1].tobytes()).decode()
