"""Trains the `flann`, `mlp` and `rbf` region classifiers: `python -m training.exudates`."""

import numpy as np
from scipy.spatial.distance import pdist
from scipy.special import logit
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.neural_network import MLPClassifier

from core.analyses.lesions.exudates import mlp, rbf
from core.analyses.lesions.exudates.regions import (
    HIDDEN_LAYERS,
    Candidates,
    balanced_logits,
    classifier_file,
    scale_features,
)
from core.imaging.frame import WORKING_SIDE_PX
from core.imaging.stored import INSIDE
from core.values import Array
from training.common.datasets import Sample
from training.common.idrid import outlined
from training.common.trial import OUTPUT

Regions = tuple[Array, Array]
"""Rows of features, and whether each is exudate."""

_OTHERS_PER_EXUDATE = 3


def label_regions(sample: Sample) -> Regions:
    frame = sample.frame(WORKING_SIDE_PX)
    candidates = Candidates.find(frame, sample.layer("disc", frame) >= INSIDE)
    return candidates.features, candidates.touching(sample.layer("exudates", frame) >= INSIDE)


def fit(method: str, features: Array, exudate: Array) -> dict[str, Array]:
    prior = exudate.mean()
    kept = exudate | (np.random.default_rng(0).random(len(exudate)) < _OTHERS_PER_EXUDATE * prior / (1 - prior))
    features, exudate = features[kept], exudate[kept]
    low, median, high = np.percentile(features, (25, 50, 75), axis=0)
    weights = {"median": median, "spread": high - low, "prior_logit": logit(prior)}
    scaled = scale_features(features, weights)
    if method == "mlp":
        perceptron = MLPClassifier((mlp.NEURONS,), "tanh", alpha=0.01, learning_rate_init=0.01, random_state=0)
        perceptron.fit(scaled, exudate)
        weights |= {"hidden": perceptron.coefs_[0], "hidden_bias": perceptron.intercepts_[0]}
    elif method == "rbf":
        centres = KMeans(rbf.NEURONS, random_state=0).fit(scaled).cluster_centers_
        weights |= {"centres": centres, "width": np.median(pdist(centres))}
    neuron = LogisticRegression(C=100, class_weight="balanced", solver="newton-cholesky")
    neuron.fit(HIDDEN_LAYERS[method](scaled, weights), exudate)
    return weights | {"output": neuron.coef_[0], "output_bias": neuron.intercept_[0]}


def _join(photographs: list[Regions]) -> Regions:
    features, exudate = zip(*photographs, strict=True)
    return np.concatenate(features), np.concatenate(exudate)


def main() -> None:
    """Validate on the held-out photographs, then fit to all."""
    labelled = [(sample.held_out, label_regions(sample)) for sample in outlined()]
    taught, (features, exudate) = (_join([each for out, each in labelled if out == held]) for held in (False, True))
    for method in HIDDEN_LAYERS:
        found = balanced_logits(features, method, fit(method, *taught)) > 0
        print(f"{method}: {balanced_accuracy_score(exudate, found):.3f} of held-out regions right, classes balanced")
        weights = fit(method, *_join([taught, (features, exudate)]))
        np.savez(OUTPUT / classifier_file(method), allow_pickle=False, **weights)


if __name__ == "__main__":
    main()
