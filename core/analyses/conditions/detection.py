"""Looks for each named condition, and for anything else that is not normal."""

import cv2
from scipy.special import expit

from core.analyses.conditions.catalogue import CONDITIONS, NamedCondition
from core.analyses.conditions.result import Condition, Conditions
from core.analyses.evidence.decisions import Judgement
from core.analyses.evidence.gathering import WEIGHTS_FILES, diagnosis_of, impression_of
from core.analyses.scene import Scene
from core.imaging.stored import Files, store_layer
from core.networks import weights_version

_ATTENTION_PX = 128
# The map is drawn from this far, in log odds, under its highest cell, so that it always points somewhere.
_ATTENTION_DEPTH = 1.5


def find_conditions(scene: Scene) -> tuple[Conditions, Files]:
    diagnosis = diagnosis_of(scene)
    suspected = diagnosis.abnormal.suspected or diagnosis.emergency.suspected
    section = Conditions(
        method="network",
        model_version=weights_version(*WEIGHTS_FILES),
        abnormal=_answer(diagnosis.abnormal),
        emergency=_answer(diagnosis.emergency),
        has_attention=suspected,
        **{each.name: _where_seen(each, diagnosis.conditions[each.name], scene) for each in CONDITIONS},
    )
    return section, _attention(scene) if suspected else {}


def _answer(judgement: Judgement) -> Condition:
    return Condition(present=judgement.present, probability=judgement.probability)


def _where_seen(condition: NamedCondition, judgement: Judgement, scene: Scene) -> Condition:
    """It is not ruled out unless its place is wholly in view."""
    unseen = condition.place and condition.place not in (scene.anatomy.shows or ())
    # Glaucoma is read from the whole rim of the disc, so a cut disc cannot show it either.
    if unseen and (not judgement.present or condition.name == "glaucoma"):
        return Condition(present=None, probability=judgement.probability)
    return _answer(judgement)


def _attention(scene: Scene) -> Files:
    cells = cv2.resize(impression_of(scene).cells, (_ATTENTION_PX,) * 2, interpolation=cv2.INTER_CUBIC)
    inside = scene.frame.resized(_ATTENTION_PX).mask
    heat = expit(cells - min(0, cells[inside].max() - _ATTENTION_DEPTH)) * inside
    return store_layer("attention", heat) | store_layer("attention-probability", heat)
