"""Weighs the signs by which the `symmetry` method tells the eye."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from core.analyses.anatomy.disc_match import SIDE_PX, Maps, best_match
from core.analyses.anatomy.side_windows import signs_of_side
from core.analyses.anatomy.template import is_disc
from core.imaging.frame import VERDICT_SIDE_PX, Frame, prepare_frame
from core.imaging.photograph import Photograph
from core.values import Array
from training.common.datasets import Sample, samples, spread
from training.common.field_crops import field_crops

_MOST = {"odir": 170, "mexico": 140, "chase": 20, "idrid_landmarks": 25}
_PENALTY = 0.03


def fit_windows() -> Array:
    """A logistic regression in which each set counts equally. It has no intercept, so a mirror swaps the eyes."""
    sets = [
        [signs for sample in spread(samples(name, "train"), most) for signs in _as_right_eye(sample)]
        for name, most in _MOST.items()
    ]
    signs: Array = np.concatenate(sets)
    shares = np.concatenate([np.full(len(each), 0.5 / len(each)) for each in sets])
    scale = np.sqrt(np.mean(signs**2, axis=0))
    model = LogisticRegression(C=1 / _PENALTY, fit_intercept=False, tol=1e-8)
    model.fit(np.concatenate([signs, -signs]) / scale, np.repeat([1, 0], len(signs)), np.tile(shares, 2))
    return np.asarray(model.coef_[0] / scale)


def _as_right_eye(sample: Sample) -> list[Array]:
    """Its signs, if it shows a disc."""
    frame = _frame(sample)
    maps = Maps.of(frame.resized(SIDE_PX))
    peak = best_match(maps)
    way = 1 if sample.labels["eye"] == "right" else -1
    return [way * signs_of_side(maps, peak)] if is_disc(peak, frame) else []


def _frame(sample: Sample) -> Frame:
    """Only `chase` is centred on the disc, so crops stand in for a second such camera."""
    if sample.dataset != "idrid_landmarks":
        return sample.frame(VERDICT_SIDE_PX)
    crop = next(pixels for field, pixels in field_crops(sample) if field == "disc")
    return prepare_frame(Photograph.from_pixels(crop), VERDICT_SIDE_PX)
