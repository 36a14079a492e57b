"""The quality network: what a picture shows, how readable it is and where, and its optical faults."""

from dataclasses import dataclass
from typing import get_args

import cv2
import numpy as np

from core.imaging.frame import Frame
from core.imaging.normalising import local_contrast
from core.networks import run_network
from core.quality.lighting import lighting_faults
from core.quality.reasons import FAULTS, UNGRADABLE, Fault
from core.values import Array, Kind

NAME = "quality"
SIDE_PX = 256
KINDS: tuple[Kind, ...] = get_args(Kind)

# The outermost pixels depend on how the aperture was fitted, and so on the upload's size and margins.
_RIM = np.ones((5, 5), np.uint8)
_TONE = (4 * np.sqrt(np.arange(256) / 255) - 2.2).astype(np.float32)
# The best score that the worst fault allows.
_SEVERITIES, _CEILINGS = (0.3, 0.6, UNGRADABLE), (5, 3.6, 2.4)
# On held-out train patients, this boundary catches the most rejects while 93% of the other photographs are kept.
_OUTPUTS, _SCORES = (1, 2.75, 3.5, 5), (1, 2.5, 3.5, 5)


@dataclass(frozen=True)
class Reading:
    """Scores run from 1 to 5. Quadrants run clockwise from the top left."""

    score: float
    quadrants: tuple[float, ...]
    faults: dict[Fault, float]
    kinds: dict[Kind, float]


def network_input(rgb: Array, mask: Array) -> Array:
    """Fine detail at a contrast that the pretrained filters respond to, over the tones that tell the exposure."""
    inside = cv2.erode(mask.view(np.uint8), _RIM, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    detail = local_contrast(rgb, inside.view(bool), sigma_px=6)
    return cv2.copyTo(cv2.scaleAdd(detail, 2, cv2.LUT(rgb, _TONE)), inside)


def read(frame: Frame) -> Reading:
    """The mean over the picture and its three mirror images, so that a left and a right eye are judged alike."""
    small = frame.resized(SIDE_PX)
    image = network_input(small.rgb, small.mask)
    views = []
    for axes in ((), (0,), (1,), (0, 1)):
        score, quadrants, faults, kinds = run_network(NAME, np.flip(image, axes))
        views.append((score, np.flip(quadrants, axes), faults, kinds))
    score, quadrants, faults, kinds = (np.mean(output, axis=0, dtype=float) for output in zip(*views, strict=True))
    severities = dict(zip(FAULTS, (0.5 + 0.5 * np.tanh(faults / 2)).tolist(), strict=True))
    measured = lighting_faults(small)
    # What the network has already found explains the lighting better than these measures do.
    if max(measured.values(), default=0) > max(severities.values()):
        severities |= {fault: max(severity, severities[fault]) for fault, severity in measured.items()}
    ceiling = np.interp(max(severities.values()), _SEVERITIES, _CEILINGS)
    return Reading(
        score=float(min(np.interp(score.item(), _OUTPUTS, _SCORES), ceiling)),
        quadrants=tuple(np.interp(quadrants[(0, 0, 1, 1), (0, 1, 1, 0)], _OUTPUTS, _SCORES).tolist()),
        faults=severities,
        kinds=dict(zip(KINDS, np.exp(kinds - np.logaddexp.reduce(kinds)).tolist(), strict=True)),
    )
