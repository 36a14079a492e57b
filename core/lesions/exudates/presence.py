"""From a layer of probabilities to the probability that the photograph has any exudate."""

import json
from functools import cache

import cv2
import numpy as np
from scipy.special import expit, logit

from core.networks import WEIGHTS
from core.values import Array

PRESENCE_FILE = "exudates-presence.json"
_SPOT_LEVEL = 0.05
_RANKS = (0, 2)


def evidence(probability: Array) -> Array:
    """The log odds of the surest spot and of the third surest: exudates seldom come alone, and false alarms do."""
    spots = probability > _SPOT_LEVEL
    count, labels = cv2.connectedComponents(spots.view(np.uint8))
    peaks = np.full(count + max(_RANKS), _SPOT_LEVEL, np.float32)
    np.maximum.at(peaks, labels[spots], probability[spots])
    return np.asarray(logit(np.minimum(np.sort(peaks)[::-1][list(_RANKS)], 0.9999)))


def photograph_probability(probability: Array, method: str) -> float:
    *slopes, intercept = _coefficients()[method]
    return float(expit(evidence(probability) @ slopes + intercept))


@cache
def _coefficients() -> dict[str, list[float]]:
    return dict(json.loads((WEIGHTS / PRESENCE_FILE).read_text()))
