"""A retina with painted haemorrhages, microaneurysms and cotton-wool spots."""

from functools import cache

import cv2
import numpy as np

from testkit.exudative import FOVEA, exudative_retina

# How many, their radius and softness in pixels, and what they multiply the retina's colour by.
_PAINTS = {
    "haemorrhages": (45, 11, 2.5, (0.78, 0.55, 0.6)),
    "microaneurysms": (40, 3, 1.2, (0.85, 0.62, 0.68)),
    "cotton_wool": (4, 17, 6, (1.1, 1.5, 1.7)),
}


@cache
def bleeding_retina():
    """The picture, which has the exudates too, and the boolean mask of each kind that was painted."""
    rng, rgb, masks = np.random.default_rng(2), exudative_retina()[0].astype(np.float32), {}
    for name, (count, radius, softness, colour) in _PAINTS.items():
        marks = np.zeros(rgb.shape[:2], np.uint8)
        for reach, turn in rng.uniform((130, -2.6), (520, 2.6), (count, 2)):
            centre = FOVEA + reach * np.array([np.cos(turn), np.sin(turn)])
            for part in rng.normal(centre, 0.4 * (radius - 3), (3, 2)):
                cv2.circle(marks, np.round(part).astype(int).tolist(), round(radius * rng.uniform(0.6, 1.1)), 1, -1)
        opacity = cv2.GaussianBlur(marks.astype(np.float32), (0, 0), softness)[..., None]
        rgb, masks[name] = rgb * (1 + opacity * np.subtract(colour, 1)), marks.view(bool)
    return np.clip(rgb, 0, 255).astype(np.uint8), masks
