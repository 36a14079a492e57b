"""A retina with a painted cluster of hard exudates, temporal to its fovea."""

from functools import cache

import cv2
import numpy as np
from skimage.data import retina

FOVEA, DISC, DISC_DIAMETER_PX = (700, 700), (230, 640), 190


@cache
def exudative_retina():
    """The picture, and the boolean mask of what was painted."""
    rng, rgb = np.random.default_rng(1), retina()
    marks = np.zeros(rgb.shape[:2], np.uint8)
    for centre in rng.normal((880, 700), 45, (24, 2)):
        for speck in rng.normal(centre, 3.5, (4, 2)):
            cv2.circle(marks, np.round(speck).astype(int).tolist(), int(rng.integers(2, 5)), 1, -1)
    opacity = cv2.GaussianBlur(marks.astype(np.float32), (0, 0), 1.3)[..., None]
    return np.clip(rgb * (1 + opacity * (0.15, 0.7, 0.2)), 0, 255).astype(np.uint8), marks.view(bool)
