"""Grades retinopathy on the international scale, one step at a time."""

from core.analyses.evidence.gathering import WEIGHTS_FILES, judge
from core.analyses.retinopathy.result import Retinopathy
from core.analyses.scene import Scene
from core.networks import weights_version


def grade_retinopathy(scene: Scene) -> Retinopathy:
    referable = judge(scene, "moderate")
    grade: int | None = None
    if referable.present:
        grade = 4 if judge(scene, "proliferative").present else 3 if judge(scene, "severe").present else 2
    elif referable.present is False:
        grade = 1 if judge(scene, "microaneurysms").present else 0
    return Retinopathy(
        method="network",
        model_version=weights_version(*WEIGHTS_FILES),
        grade=grade,
        referable=referable.present,
        probability=referable.probability,
    )
