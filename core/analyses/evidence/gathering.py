"""One pass of each network over a photograph, for all the analyses that screen it."""

from collections.abc import Mapping

import numpy as np

from core.analyses.cup import network as cup
from core.analyses.evidence import lesion_maps, photograph
from core.analyses.evidence.joins import JOINS_FILE, Evidence, Judgement, joins
from core.analyses.evidence.spots import Spots
from core.analyses.scene import Scene, once_per_scene

WEIGHTS_FILES = (lesion_maps.WEIGHTS_FILE, "photograph.onnx", cup.WEIGHTS_FILE, JOINS_FILE)
_DISEASES = ("mild", *photograph.CONDITIONS)


def judge(scene: Scene, name: str, **more: float) -> Judgement:
    return joins()[name].judge({**_gathered(scene), **more}, scene)


def evidence_of(logits: Mapping[str, float], spots: Mapping[str, Spots]) -> Evidence:
    """The whole-photograph network's outputs, and the measures of each lesion's spots."""
    # A weighted sum cannot say "one or another", so that is worked out here.
    hazard = sum(np.logaddexp(0, logits[name]) for name in _DISEASES)
    evidence = {f"photograph.{name}": value for name, value in logits.items()} | {"photograph.any": np.log(hazard)}
    for lesion, found in spots.items():
        evidence |= found.measures(lesion)
    return evidence


@once_per_scene
def _gathered(scene: Scene) -> Evidence:
    logits = photograph.logits_of(scene.frame)
    spots = {lesion: Spots.of(layer) for lesion, layer in lesion_maps.maps_of(scene).items()}
    return {**evidence_of(logits, spots), **cup.cup_evidence(scene)}
