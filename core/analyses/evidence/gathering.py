"""One pass of each network over a photograph, for all the analyses that screen it."""

from collections.abc import Mapping

from core.analyses.cup import network as cup
from core.analyses.evidence import lesion_maps, photograph
from core.analyses.evidence.decisions import DECISIONS_FILE, Evidence, Judgement, Legibility, decisions
from core.analyses.evidence.diagnosis import Diagnosis, diagnose
from core.analyses.evidence.spots import Spots
from core.analyses.scene import Scene, once_per_scene

WEIGHTS_FILES = (lesion_maps.WEIGHTS_FILE, "photograph.onnx", cup.WEIGHTS_FILE, DECISIONS_FILE)


def judge(scene: Scene, name: str, **more: float) -> Judgement:
    return decisions()[name].judge({**_gathered(scene), **more}, Legibility.of(scene))


@once_per_scene
def diagnosis_of(scene: Scene) -> Diagnosis:
    return diagnose(_gathered(scene), Legibility.of(scene), decisions())


def evidence_of(logits: Mapping[str, float], spots: Mapping[str, Spots]) -> Evidence:
    """The whole-photograph network's outputs, and the measures of each lesion's spots."""
    evidence = {f"photograph.{name}": value for name, value in logits.items()}
    # No decision has a negative weight, so what speaks against diabetes is turned round here.
    evidence["photograph.no_other"] = -logits["other"]
    for lesion, found in spots.items():
        evidence |= found.measures(lesion)
    return evidence


@once_per_scene
def impression_of(scene: Scene) -> photograph.Impression:
    return photograph.look_at(scene.frame)


@once_per_scene
def _gathered(scene: Scene) -> Evidence:
    logits = impression_of(scene).logits
    spots = {lesion: Spots.of(layer) for lesion, layer in lesion_maps.maps_of(scene).items()}
    return {**evidence_of(logits, spots), **cup.cup_evidence(scene)}
