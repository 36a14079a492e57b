"""Quality from the density and top-bottom symmetry of the vessel skeleton (Katuwal et al.)."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import softmax

from core.analyses.vessels.skeleton import global_density, skeleton_among_lesions
from core.imaging.frame import Frame
from core.networks import WEIGHTS, weights_version
from core.values import Array

WEIGHTS_FILE = "symmetry.npz"
VERSION = weights_version(WEIGHTS_FILE)

_WINDOWS = 8
# The scale's ends, and where reject meets usable and usable meets good.
_ANCHORS = (1.0, 2.5, 3.5, 5.0)


@dataclass(frozen=True)
class Grader:
    """One-against-all linear SVMs for reject, usable and good, and the leanings that land on the scale's anchors."""

    weights: Array
    biases: Array
    knots: Array

    def score(self, described: Array) -> float:
        return float(np.interp(leaning(self.weights @ described + self.biases), self.knots, _ANCHORS))


def leaning(margins: Array) -> Array:
    """From -1, surely reject, to 1, surely good: a soft form of choosing the SVM with the largest margin."""
    return np.asarray(softmax(margins, axis=-1) @ (-1, 0, 1))


def features(skeleton: Array, mask: Array) -> Array:
    """The global and local vessel densities, and how those of the top half differ from their mirror windows'."""
    window_px = len(mask) // _WINDOWS
    length, area = (
        layer.reshape(_WINDOWS, window_px, _WINDOWS, window_px).sum(axis=(1, 3)) for layer in (skeleton, mask)
    )
    # The root evens out the counts' variance; the floor keeps a sliver of a window at the rim from looking dense.
    local = np.sqrt(length / np.maximum(area, window_px**2 / 4))
    asymmetry = (local - local[::-1])[: _WINDOWS // 2]
    overall = [np.sqrt(global_density(skeleton, mask)), abs(asymmetry.sum())]
    # In order of size, not of place: by place, the SVMs learn the macular field's layout and reject disc-centred ones.
    return np.concatenate([overall, np.sort(local, axis=None), np.sort(np.abs(asymmetry), axis=None)])


def score(frame: Frame) -> float:
    """A verdict frame's quality, from 1 to 5."""
    return _grader().score(features(skeleton_among_lesions(frame), frame.mask))


@cache
def _grader() -> Grader:
    with np.load(WEIGHTS / WEIGHTS_FILE) as arrays:
        return Grader(**arrays)
