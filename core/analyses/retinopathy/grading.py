"""Grades retinopathy on the international scale."""

from core.analyses.evidence.gathering import WEIGHTS_FILES, diagnosis_of, judge
from core.analyses.retinopathy.result import Retinopathy
from core.analyses.scene import Scene
from core.networks import weights_version


def grade_retinopathy(scene: Scene) -> Retinopathy:
    diagnosis = diagnosis_of(scene)
    grade = diagnosis.grade
    if diagnosis.referable.present is False:
        grade = 1 if judge(scene, "microaneurysms").present else 0
    return Retinopathy(
        method="network",
        model_version=weights_version(*WEIGHTS_FILES),
        grade=grade,
        referable=diagnosis.referable.present,
        probability=diagnosis.referable.probability,
    )
