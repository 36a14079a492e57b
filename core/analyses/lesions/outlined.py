"""The kinds of lesion that the lesion network outlines: their section, and how each is found and declared."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from core.analyses.anatomy.scale import Scale
from core.analyses.codes import Code
from core.analyses.declaration import Analysis, Layer
from core.analyses.evidence.decisions import Judgement
from core.analyses.evidence.gathering import diagnosis_of, judge
from core.analyses.evidence.lesion_maps import WEIGHTS_FILE, maps_of
from core.analyses.lesions import geometry
from core.analyses.lesions.geometry import Lesion, Subfield
from core.analyses.lesions.marks import Marks
from core.analyses.lesions.measurements import OF_EVERY_LESION
from core.analyses.lesions.result import LesionSection
from core.analyses.obstacles import TO_SCREENING
from core.analyses.scene import Scene
from core.imaging.stored import store_layer, store_part
from core.networks import weights_version
from core.values import Array

_MOST_LISTED = 500


class OutlinedLesions(LesionSection):
    """Candidates for one kind of lesion, whose mask is named after the section. They are not a diagnosis."""

    scale: Scale
    subfields: tuple[Subfield, ...] | None = Field(description="The ETDRS grid; null without both disc and fovea.")
    lesions: tuple[Lesion, ...] = Field(description=f"The largest first, {_MOST_LISTED} at most.")


def declare(name: str, label: str, code: Code, colour: tuple[int, int, int]) -> Analysis[OutlinedLesions]:
    return Analysis(
        name=name,
        label=label,
        group="lesions",
        code=code,
        section=OutlinedLesions,
        obstacles=TO_SCREENING,
        run=lambda scene, task: find_lesions(scene, name),
        layers=(Layer(name=name, label=label, colour=colour, code=code, kind="lesion", has_probability=True),),
        measurements=OF_EVERY_LESION,
    )


def find_lesions(scene: Scene, name: str) -> tuple[OutlinedLesions, dict[str, bytes]]:
    judgement = judge(scene, name)
    if judgement.present is False and diagnosis_of(scene).bleeds:
        # The limits were fitted on diabetic and healthy eyes, and call a retina that is full of other bleeding clear.
        judgement = replace(judgement, present=None, suspected=True)
    marks, files = reported(name, maps_of(scene)[name], judgement, scene)
    version = weights_version(WEIGHTS_FILE)
    return OutlinedLesions(method="network", model_version=version, **measured(marks, judgement, scene)), files


def reported(name: str, chances: Array, judgement: Judgement, scene: Scene) -> tuple[Marks, dict[str, bytes]]:
    """The candidates, and the layers of them and of their probability."""
    # Stray specks in a photograph that is judged clear are false alarms.
    shown = chances if judgement.suspected else np.zeros_like(chances)
    probability, all_or_nothing = f"{name}-probability", np.full((1, 1), judgement.suspected, bool)
    files = store_layer(probability, chances) | store_part(name, all_or_nothing, of=probability)
    return Marks.of(shown, scene.frame.fov), files


def measured(marks: Marks, judgement: Judgement, scene: Scene) -> dict[str, Any]:
    """The fields of `OutlinedLesions`. A lesion is present only if a grader can be shown one."""
    lesions = geometry.list_lesions(marks, scene)
    present = None if judgement.present and not lesions else judgement.present
    return {
        "present": present,
        "probability": judgement.probability,
        "count": len(lesions),
        "area_mm2": geometry.area_mm2(len(marks), scene),
        "scale": scene.scale,
        "subfields": geometry.subfield_areas(marks, scene, rules_out=present is not None and scene.rules_out),
        "lesions": lesions[:_MOST_LISTED],
    }
