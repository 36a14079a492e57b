"""Fits one decision, and chooses its limits on cross-validated probabilities."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.model_selection import StratifiedGroupKFold

from core.analyses.evidence.decisions import Decision, Evidence
from core.values import Array
from training.common.datasets import Sample
from training.decisions.observing import Observed
from training.photograph.labels import healthy

_PENALTY_PER_FEATURE = 0.1

Seen = Sequence[tuple[Observed, Evidence]]


@dataclass(frozen=True)
class Recipe:
    """`truth` gives None where the labels do not say. Shares count real, gradable photographs.

    `sensitivity` of the diseased are not answered false, `found` of them are answered true, and `specificity` of the
    others are not answered true. With one of these alone there is no band of doubt. A poor photograph must score above
    `poor_specificity` of the poor photographs of healthy eyes.
    """

    features: tuple[str, ...]
    truth: Callable[[Sample], bool | None]
    prevalence: float
    sensitivity: float | None = None
    specificity: float | None = None
    found: float | None = None
    poor_specificity: float = 1


@dataclass(frozen=True)
class Fitted:
    """A decision, with the photographs that it was fitted on and their cross-validated probabilities."""

    decision: Decision
    observed: list[Observed]
    truth: Array
    probability: Array


def fit(recipe: Recipe, seen: Seen) -> Fitted:
    observed, truth, rows = _labelled(recipe, seen)
    weights = _balanced(observed, truth)
    patients = [each.case.sample.patient for each in observed]
    probability = np.zeros(len(truth))
    for taught, kept in StratifiedGroupKFold(shuffle=True, random_state=0).split(rows, truth, patients):
        slopes, intercept = regress(rows[taught], truth[taught], weights[taught], recipe.prevalence)
        probability[kept] = expit(rows[kept] @ slopes + intercept)

    slopes, intercept = regress(rows, truth, weights, recipe.prevalence)
    decision = Decision(
        weights={name: round(slope, 4) for name, slope in zip(recipe.features, slopes, strict=True) if slope},
        intercept=round(intercept, 4),
        **_limits(recipe, observed, truth, probability),
    )
    return Fitted(decision, observed, truth, probability)


def as_the_network_says(recipe: Recipe, seen: Seen) -> Fitted:
    """For a disease too rare to fit anything on. It is named only when the network finds it more likely than not."""
    (output,) = recipe.features
    observed, truth, rows = _labelled(recipe, seen)
    probability = expit(rows[:, 0])
    limits = {name: max(0.5, limit) for name, limit in _limits(recipe, observed, truth, probability).items()}
    return Fitted(Decision(weights={output: 1}, intercept=0, **limits), observed, truth, probability)


def _labelled(recipe: Recipe, seen: Seen) -> tuple[list[Observed], Array, Array]:
    """The photographs whose labels tell, what they tell, and a row of the recipe's features for each."""
    usable = [(each, evidence) for each, evidence in seen if recipe.truth(each.case.sample) is not None]
    observed = [each for each, _ in usable]
    truth = np.array([recipe.truth(each.case.sample) for each in observed])
    rows = np.array([[evidence[name] for name in recipe.features] for _, evidence in usable])
    return observed, truth, rows


def _balanced(observed: list[Observed], truth: Array) -> Array:
    """Eyes with and without weigh the same. Small groups count for more, so that the camera is less of a clue.

    Damaged copies only set the limit for poor photographs: all are healthy, so they would teach that poor means well.
    """
    cells = [(each.case.group, present) for each, present in zip(observed, truth, strict=True)]
    sizes = Counter(cells)
    weights = np.array([sizes[cell] ** -0.5 if cell[0] != "damaged" else 0 for cell in cells])
    rarer = min(truth.sum(), (~truth).sum())
    return np.asarray(weights * rarer / np.where(truth, weights[truth].sum(), weights[~truth].sum()))


def regress(rows: Array, truth: Array, weights: Array, prevalence: float) -> tuple[Array, float]:
    """No slope is negative: more sign of disease never makes it less likely."""
    centre, scale = rows.mean(axis=0), rows.std(axis=0)
    standard, penalty = (rows - centre) / scale, _PENALTY_PER_FEATURE * len(scale)

    def loss(fitted: Array) -> float:
        logits = standard @ fitted[1:] + fitted[0]
        return float(weights @ (np.logaddexp(0, logits) - truth * logits) + penalty / 2 * fitted[1:] @ fitted[1:])

    best = minimize(loss, np.zeros(1 + len(scale)), bounds=[(None, None)] + [(0, None)] * len(scale)).x
    slopes = best[1:] / scale
    return slopes, float(best[0] - centre @ slopes + logit(prevalence))


def _limits(recipe: Recipe, observed: list[Observed], truth: Array, probability: Array) -> dict[str, float]:
    gradable, real = np.array(
        [(each.legibility.gradable, each.case.group == each.case.sample.dataset) for each in observed]
    ).T
    wanted = []
    for share in filter(None, (recipe.sensitivity, recipe.found)):
        wanted.append(np.quantile(probability[gradable & real & truth], 1 - share))
    if recipe.specificity:
        wanted.append(np.quantile(probability[gradable & real & ~truth], recipe.specificity))
    paths = np.array([each.case.sample.path for each in observed])
    # A damaged copy of an eye that was already in doubt does not show what damage does.
    telling = real | ~np.isin(paths, paths[real & (probability >= min(wanted))])
    poor = probability[telling & ~gradable & ~truth & [healthy(each.case.sample) for each in observed]]
    plain = np.quantile(poor, recipe.poor_specificity) if len(poor) else 0
    limits = {"absent_below": min(wanted), "present_above": max(wanted), "plain_above": max(plain, *wanted)}
    return {name: round(float(limit), 5) for name, limit in limits.items()}
