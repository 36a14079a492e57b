"""Fits the decisions that rest on the networks, each after those that it weighs."""

from core.analyses.evidence.diagnosis import with_any_disease
from core.analyses.evidence.gathering import evidence_of
from core.analyses.evidence.photograph import look_at
from core.analyses.lesions.exudates.regions import HIDDEN_LAYERS
from training.common.datasets import in_parallel
from training.decisions.fitting import Fitted, Seen, as_the_network_says, fit
from training.decisions.observing import Observed, by_networks, cases, observations, pasted_cases, ruined_cases
from training.decisions.recipes import ABNORMAL, RARE, RECIPES

_OBSERVERS = ("lesions.onnx", "drusen.onnx", "cup.onnx", "quality.onnx")


def held_out() -> list[Observed]:
    kinds = (cases, ruined_cases, pasted_cases)
    return [each for chosen in kinds for each in observations(chosen, by_networks, *_OBSERVERS)]


def seen_by(network: str, observed: list[Observed]) -> Seen:
    """With the evidence of this whole-photograph network."""
    logits = in_parallel(lambda each: look_at(each.frame, network).logits, observed)
    return [(each, {**evidence_of(own, each.spots), **each.more}) for each, own in zip(observed, logits, strict=True)]


def fit_screening(seen: Seen) -> dict[str, Fitted]:
    fitted = {name: fit(recipe, seen) for name, recipe in RECIPES.items() if name not in HIDDEN_LAYERS}
    fitted |= {name: as_the_network_says(recipe, seen) for name, recipe in RARE.items()}
    decisions = {name: each.decision for name, each in fitted.items()}
    return fitted | {
        "abnormal": fit(ABNORMAL, [(each, with_any_disease(evidence, decisions)) for each, evidence in seen])
    }
