"""Trains the `symmetry` method's SVMs, disc template and windows: `python -m training.symmetry`."""

from dataclasses import asdict

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from core.analyses.anatomy import disc_match, side_windows
from core.analyses.quality import symmetry
from core.analyses.vessels.skeleton import skeleton_among_lesions
from core.imaging.frame import VERDICT_SIDE_PX
from core.values import Array
from training.common.datasets import Sample, samples, spread
from training.common.trial import OUTPUT
from training.symmetry.windows import fit_windows

_GRADES = ("reject", "usable", "good")
# Other cameras' photographs, many of diseased eyes. Experts graded or outlined them, so they are usable or good.
_READABLE = len(_GRADES)
_MOST_READABLE = {"idrid_graded": 1000, "drishti": 40}
_PENALTY = 0.01
_TEMPLATE_SETS = ("drishti", "idrid_lesions")
_TEMPLATE_PX = 65


def _features(sample: Sample) -> Array:
    frame = sample.frame(VERDICT_SIDE_PX)
    return symmetry.features(skeleton_among_lesions(frame), frame.mask)


def _fit_machines(features: Array, grades: Array) -> tuple[Array, Array]:
    """Weights and biases that apply to features as they are, with the normalisation folded in."""
    scaler = StandardScaler().fit(features)
    machines = []
    for grade in range(len(_GRADES)):
        known = (grades != _READABLE) | (grade == 0)
        machine = LinearSVC(C=_PENALTY, class_weight="balanced", dual=False, tol=1e-8)
        machines.append(machine.fit(scaler.transform(features[known]), grades[known] == grade))
    weights = np.concatenate([machine.coef_ for machine in machines]) / scaler.scale_
    return weights, np.concatenate([machine.intercept_ for machine in machines]) - weights @ scaler.mean_


def _boundary(leanings: Array, above: Array, *, balanced: bool) -> float:
    """The leaning at which both sides are equally likely; with `balanced`, were they equally common."""
    fit = LogisticRegression(C=1e4, class_weight="balanced" if balanced else None).fit(leanings[:, None], above)
    return float(-fit.intercept_[0] / fit.coef_[0, 0])


def fit_grader(features: Array, grades: Array, patients: Array) -> symmetry.Grader:
    """Fit on everything, and anchor the scale on leanings of patients whom each fold's machines did not see."""
    leanings = np.empty(len(grades))
    for seen, unseen in StratifiedGroupKFold(10, shuffle=True, random_state=0).split(grades, grades, patients):
        weights, biases = _fit_machines(features[seen], grades[seen])
        leanings[unseen] = symmetry.leaning(features[unseen] @ weights.T + biases)
    low, high = np.percentile(leanings, (1, 99))
    graded = grades != _READABLE
    # Rejects are as rare as in screening. Were they taken for half, a quarter of readable diseased eyes would go back.
    usable_from = _boundary(leanings[graded], grades[graded] > 0, balanced=False)
    knots = np.array([low, usable_from, _boundary(leanings[graded], grades[graded] > 1, balanced=True), high])
    retake = leanings < knots[1]
    print(
        f"cross-validated: AUC {roc_auc_score(grades > 0, leanings):.3f}, "
        f"rejects retaken {retake[grades == 0].mean():.1%}, "
        f"others accepted {1 - retake[grades > 0].mean():.1%}"
    )
    return symmetry.Grader(*_fit_machines(features, grades), knots)


def _disc_patch(sample: Sample) -> Array:
    frame = sample.frame(VERDICT_SIDE_PX)
    disc = np.argwhere(sample.layer("disc", frame) > 127)
    width = round(disc_match.TEMPLATE_WIDTH_DD * 2 * np.sqrt(len(disc) / np.pi))
    patch = cv2.getRectSubPix(disc_match.shading_free(frame), (width, width), disc.mean(axis=0)[::-1].tolist())
    patch = cv2.resize(patch, (_TEMPLATE_PX, _TEMPLATE_PX), interpolation=cv2.INTER_AREA)
    return np.asarray((patch - patch.mean()) / patch.std())


def fit_template() -> Array:
    """The mean disc, made symmetric so that it suits both eyes."""
    mean = np.mean([_disc_patch(sample) for name in _TEMPLATE_SETS for sample in samples(name, "train")], axis=0)
    return np.asarray((mean + mean[:, ::-1]) / 2, np.float32)


def train_grader() -> symmetry.Grader:
    graded = [(sample, _GRADES.index(sample.labels["quality"])) for sample in samples("eyeq", "train")]
    for name, most in _MOST_READABLE.items():
        graded += [(sample, _READABLE) for sample in spread(samples(name, "train"), most)]
    return fit_grader(
        np.array([_features(sample) for sample, _ in graded]),
        np.array([grade for _, grade in graded]),
        np.array([sample.patient for sample, _ in graded]),
    )


def main() -> None:
    np.savez(OUTPUT / symmetry.WEIGHTS_FILE, **asdict(train_grader()))
    np.save(OUTPUT / disc_match.WEIGHTS_FILE, fit_template())
    np.save(OUTPUT / side_windows.WEIGHTS_FILE, fit_windows())


if __name__ == "__main__":
    main()
