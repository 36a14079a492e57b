"""Calibrates each method's probability that a photograph has exudates: `python -m training.exudates_presence`."""

import json

import numpy as np
from sklearn.linear_model import LogisticRegression

from core.lesions.exudates.detection import probability_layer
from core.lesions.exudates.presence import PRESENCE_FILE, evidence
from core.lesions.exudates.regions import HIDDEN_LAYERS, Candidates
from core.networks import WEIGHTS
from core.options import Options
from core.pipeline import assess, scene_of
from training.datasets import Sample
from training.exudates_data import spread, with_exudates, without_exudates

_MOST_CLEAN = {"laser scars": 60, "normal": 30, "drusen": 20}
_MOST_OF_OTHER_KINDS = 10


def untaught() -> list[tuple[Sample, bool]]:
    """Training photographs that taught no method, and whether each has exudates."""
    clean = [
        sample
        for name, kind in without_exudates().items()
        for sample in spread(kind.kept_back, _MOST_CLEAN.get(name, _MOST_OF_OTHER_KINDS))
    ]
    return [(sample, True) for sample in with_exudates()] + [(sample, False) for sample in clean]


def evidence_by_method(sample: Sample) -> dict[str, float]:
    scene = scene_of(sample.path, Options(), assess(sample.path, Options()))
    candidates = Candidates.find(scene.frame, scene.disc)
    layers = {method: candidates.probability(method) for method in HIDDEN_LAYERS}
    return {
        method: evidence(layer) for method, layer in {"network": probability_layer(scene, "network"), **layers}.items()
    }


def fit(evidences: list[float], truth: list[bool]) -> list[float]:
    model = LogisticRegression(class_weight="balanced").fit(np.reshape(evidences, (-1, 1)), truth)
    return [round(float(value), 4) for value in np.append(model.coef_, model.intercept_)]


def main() -> None:
    photographs = untaught()
    found = [evidence_by_method(sample) for sample, _ in photographs]
    truth = [present for _, present in photographs]
    coefficients = {method: fit([each[method] for each in found], truth) for method in found[0]}
    (WEIGHTS / PRESENCE_FILE).write_text(json.dumps(coefficients) + "\n")


if __name__ == "__main__":
    main()
