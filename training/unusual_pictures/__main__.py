"""Fits the head for several eyes, false colour and angiograms: `python -m training.unusual_pictures`."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from core.analyses.quality import unusual_pictures
from core.analyses.quality.unusual_pictures import ODDITIES, Oddity
from core.values import Array
from training.catalogue import RECIPES
from training.common import fingerprints
from training.common.datasets import FOLDS
from training.common.keeping import Kept
from training.common.trial import OUTPUT
from training.unusual_pictures.examples import Example, draw_examples

_PENALTY = 0.02
# The boundary lies where this share of the other pictures, real or simulated, is over it, and never below even odds.
_FALSE_ALARMS = 0.001


def _is_asked(example: Example, oddity: Oddity) -> bool:
    """As in the verdict, which checks for false colour only in colour, and for an angiogram only without it."""
    return {"false_colour": example.is_colour, "angiography": not example.is_colour}.get(oddity, True)


def _fit(features: Array, truth: Array) -> tuple[Array, float]:
    """Weights and a bias that apply to features as they are."""
    scaler = StandardScaler().fit(features)
    model = LogisticRegression(C=_PENALTY, max_iter=300).fit(scaler.transform(features), truth)
    weights = model.coef_[0] / scaler.scale_
    return weights, float(model.intercept_[0] - weights @ scaler.mean_)


def fit_oddity(oddity: Oddity, examples: Sequence[Example]) -> tuple[Array, float]:
    """Fit on everything, with the boundary from the margins of patients whom each fold's head did not see."""
    asked = [example for example in examples if _is_asked(example, oddity)]
    features = np.array([example.features for example in asked], np.float32)
    truth, kinds, folds = map(
        np.array, zip(*((oddity in each.oddities, each.kind, each.fold) for each in asked), strict=True)
    )
    margins = np.empty(len(asked))
    for unseen in (folds == fold for fold in range(FOLDS)):
        weights, bias = _fit(features[~unseen], truth[~unseen])
        margins[unseen] = features[unseen] @ weights + bias
    boundary = max(0.0, float(np.quantile(margins[~truth], 1 - _FALSE_ALARMS)))
    counts = (
        f"{kind} {np.sum(margins[kinds == kind] > boundary)}/{np.sum(kinds == kind)}" for kind in np.unique(kinds)
    )
    print(f"{oddity}, cross-validated, over {boundary:.1f}: {'; '.join(counts)}")
    weights, bias = _fit(features, truth)
    return weights, bias - boundary


def main() -> None:
    kept = Kept("unusual-pictures-examples.pickle", fingerprints.of_recipe(RECIPES["unusual_pictures"]))
    examples = kept.result_of(draw_examples)
    weights, biases = zip(*(fit_oddity(oddity, examples) for oddity in ODDITIES), strict=True)
    head = unusual_pictures.Head(np.array(weights, np.float32), np.array(biases, np.float32))
    np.savez(OUTPUT / unusual_pictures.WEIGHTS_FILE, **asdict(head))


if __name__ == "__main__":
    main()
