"""Plants a few real lesions in healthy eyes, since the disease that is most often missed shows only a few."""

from dataclasses import dataclass

import cv2
import numpy as np

from core.analyses.evidence.photograph import SIDE_PX
from core.imaging.frame import WORKING_SIDE_PX
from core.imaging.resampling import resize
from core.imaging.stored import INSIDE
from core.values import Array
from training.common import idrid
from training.common.augmentation import Random, log_uniform, random_view
from training.common.datasets import Sample, in_parallel
from training.common.lesion_pasting import BRIGHT_LESIONS, RED_LESIONS, lift, paste

PLANTED = Sample("planted", {"dr_grade": "2"})
"""The labels of an eye that has been given lesions."""
_LEAST_AREA_PX = {"haemorrhages": 130, "exudates": 60}
_REACH_PX = 48


@dataclass(frozen=True)
class Cuttings:
    """For each outlined photograph and kind of lesion: all its lesions as lifted, and the (x, y) of that kind's."""

    donors: list[tuple[Array, Array]]

    @classmethod
    def load(cls) -> "Cuttings":
        return cls([each for own in in_parallel(_cuttings_of, idrid.outlined()) for each in own])

    def plant(self, rng: Random, rgb: Array) -> Array:
        for _ in range(rng.integers(1, 4)):
            factor, places = self.donors[rng.integers(len(self.donors))]
            side, zoom = 2 * _REACH_PX, log_uniform(rng, 0.85, 1.35)
            view = random_view(rng, rng.choice(places), side, zoom=zoom)
            near = np.hypot(*np.ogrid[-_REACH_PX:_REACH_PX, -_REACH_PX:_REACH_PX]) / log_uniform(rng, 14, _REACH_PX)
            opacity = np.clip(4 * (1 - near), 0, 1).astype(np.float32)
            radius, angle = 0.36 * len(rgb) * np.sqrt(rng.random()), rng.uniform(0, 2 * np.pi)
            left, top = (len(rgb) / 2 - _REACH_PX + radius * np.array([np.cos(angle), np.sin(angle)])).astype(int)
            patch = rgb[top : top + side, left : left + side]
            pasted = paste(patch, factor, view, blur_px=rng.uniform(0.1, 0.6))
            patch[:] = cv2.blendLinear(pasted, patch, opacity, 1 - opacity)
        return rgb


def _cuttings_of(sample: Sample) -> list[tuple[Array, Array]]:
    frame = sample.frame(WORKING_SIDE_PX)
    layers = {name: sample.layer(name, frame) for name in (*RED_LESIONS, *BRIGHT_LESIONS)}
    factor = resize(lift(frame, np.maximum.reduce(list(layers.values())), margin_px=2), SIDE_PX, SIDE_PX)
    cuttings = []
    for name, least_px in _LEAST_AREA_PX.items():
        _, _, boxes, centres = cv2.connectedComponentsWithStats((layers[name] >= INSIDE).view(np.uint8))
        places = centres[1:][boxes[1:, cv2.CC_STAT_AREA] >= least_px] * SIDE_PX / WORKING_SIDE_PX
        # Red lesions are the fainter, and are planted twice as often.
        cuttings += [(factor, places)] * (len(places) > 0) * (2 if name in RED_LESIONS else 1)
    return cuttings
