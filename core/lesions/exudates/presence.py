"""From a layer of probabilities to the probability that the photograph has any exudate."""

import json
from functools import cache

import cv2
import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from core.networks import WEIGHTS
from core.values import Array

PRESENCE_FILE = "exudates-presence.json"
_SPOT_LEVEL = 0.05
_MOST_SPOTS = 200
# In log odds. Flare, noise and scattered drusen gather towards the rim, and exudates at the posterior pole.
_RIM_DISCOUNT = 3.0
# Healthy eyes have lone dots too, small drusen and glints, so a spot counts for more if it is large or has company.
_DOT_AREA_PX = 30
_AREA_RANGE_PX = (5, 150)
_NEIGHBOUR_PX = 60
_NEIGHBOUR_WEIGHT = 0.8


def evidence(probability: Array) -> float:
    """The log odds of the best supported spot, adjusted for its place, its size and its surest neighbour."""
    spots = probability > _SPOT_LEVEL
    count, labels, _, centres = cv2.connectedComponentsWithStats(spots.view(np.uint8))
    peaks, areas = np.zeros(count, np.float32), np.bincount(labels[spots], probability[spots], count)
    np.maximum.at(peaks, labels[spots].astype(np.intp), probability[spots])
    surest = 1 + np.argsort(-peaks[1:])[:_MOST_SPOTS]
    centres, floor = centres[surest], logit(_SPOT_LEVEL)
    odds = (
        logit(np.minimum(peaks[surest], 0.9999))
        + np.log(np.clip(areas[surest], *_AREA_RANGE_PX) / _DOT_AREA_PX)
        - _RIM_DISCOUNT * np.square(2 * centres / len(probability) - 1).sum(axis=1)
    )
    near = (cdist(centres, centres) < _NEIGHBOUR_PX) & ~np.eye(len(centres), dtype=bool)
    neighbour = np.where(near, np.minimum.outer(odds, odds), floor).max(axis=1, initial=floor)
    return float(np.max(odds + _NEIGHBOUR_WEIGHT * neighbour, initial=3 * floor))


def photograph_probability(probability: Array, method: str) -> float:
    slope, intercept = _coefficients()[method]
    return float(expit(slope * evidence(probability) + intercept))


@cache
def _coefficients() -> dict[str, list[float]]:
    return dict(json.loads((WEIGHTS / PRESENCE_FILE).read_text()))
