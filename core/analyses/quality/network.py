"""The quality network: what a picture shows, how readable it is and where, and its optical faults."""

from collections.abc import Container
from dataclasses import dataclass
from typing import get_args

import cv2
import numpy as np

from core.analyses.quality.lighting import lighting_faults
from core.analyses.quality.reasons import FAULTS, UNGRADABLE, Fault
from core.analyses.quality.unusual_pictures import Oddity, oddities_of
from core.imaging.frame import Frame
from core.networks import WEIGHTS, run_network
from core.values import Array, Kind

STATISTICS, JUDGE = "quality-statistics", "quality"
BOUNDARY_FILE = "quality-boundary.json"
WEIGHTS_FILES = (f"{STATISTICS}.onnx", f"{JUDGE}.onnx", BOUNDARY_FILE)
SIDE_PX = 256
KINDS: tuple[Kind, ...] = get_args(Kind)

# Each pair of views is a picture and the same turned upside down, whose errors largely cancel.
_UNMIRRORED, _MIRRORED = ((), (0, 1)), ((1,), (0,))
# The outermost pixels depend on how the aperture was fitted, and so on the upload's size and margins.
_RIM = np.ones((5, 5), np.uint8)
_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_IMAGENET_LEVELS = ((np.arange(256)[:, None, None] / 255 - _IMAGENET_MEAN) / _IMAGENET_SPREAD).astype(np.float32)
# The best score that the worst fault allows.
_SEVERITIES, _CEILINGS = (0.3, 0.6, UNGRADABLE), (5, 3.6, 2.4)
# No label orders the outputs below 1.5. `training.quality` writes the output below which a photograph is retaken.
_OUTPUTS, _SCORES = (1.5, float((WEIGHTS / BOUNDARY_FILE).read_text()), 3.5, 5), (1, 2.5, 3.5, 5)


@dataclass(frozen=True)
class Reading:
    """Scores run from 1 to 5. Quadrants run clockwise from the top left."""

    score: float
    quadrants: tuple[float, ...]
    faults: dict[Fault, float]
    kinds: dict[Kind, float]
    oddities: frozenset[Oddity]

    @property
    def is_fundus(self) -> bool:
        return self.kinds["fundus"] >= 0.5


def network_input(rgb: Array, mask: Array) -> Array:
    """The colours as the pretrained filters expect them, and a fourth channel that marks the field of view."""
    inside = cv2.erode(mask.view(np.uint8), _RIM, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    return cv2.merge([cv2.LUT(cv2.copyTo(rgb, inside), _IMAGENET_LEVELS), inside.astype(np.float32)])


def statistics(image: Array) -> Array:
    """What the judge is given: a grid of cells, with the statistics of the pretrained features in each."""
    return np.moveaxis(run_network(STATISTICS, image)[0], 0, -1)


def mirrored_statistics(small: Frame) -> dict[tuple[int, ...], Array]:
    """Of two views, by the axes that each is flipped along. A mirrored photograph gives the same two."""
    flips = _MIRRORED if small.is_brighter_on_the_left else _UNMIRRORED
    return {axes: statistics(network_input(np.flip(small.rgb, axes), np.flip(small.mask, axes))) for axes in flips}


def read(frame: Frame, *, ignoring: Container[Fault] = ()) -> Reading:
    small = frame.resized(SIDE_PX)
    views, mirrored = [], mirrored_statistics(small)
    for axes, cells in mirrored.items():
        score, quadrants, faults, kinds = run_network(JUDGE, cells)
        views.append((score, np.flip(quadrants, axes), faults, kinds))
    score, quadrants, faults, kinds = (np.mean(output, axis=0, dtype=float) for output in zip(*views, strict=True))
    severities = dict(zip(FAULTS, (0.5 + 0.5 * np.tanh(faults / 2)).tolist(), strict=True))
    measured = lighting_faults(small)
    # What the network has already found explains the lighting better than these measures do.
    if max(measured.values(), default=0) > max(severities.values()):
        severities |= {fault: max(severity, severities[fault]) for fault, severity in measured.items()}
    severities = {fault: severity for fault, severity in severities.items() if fault not in ignoring}
    ceiling = np.interp(max(severities.values()), _SEVERITIES, _CEILINGS)
    return Reading(
        score=float(min(np.interp(score.item(), _OUTPUTS, _SCORES), ceiling)),
        quadrants=tuple(np.interp(quadrants[(0, 0, 1, 1), (0, 1, 1, 0)], _OUTPUTS, _SCORES).tolist()),
        faults=severities,
        kinds=dict(zip(KINDS, np.exp(kinds - np.logaddexp.reduce(kinds)).tolist(), strict=True)),
        oddities=oddities_of(mirrored.values()),
    )
