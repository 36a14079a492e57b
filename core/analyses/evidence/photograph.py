"""What the whole-photograph network sees, and what it gives."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from core.analyses.conditions.catalogue import CONDITIONS
from core.imaging.frame import Frame
from core.imaging.resampling import resize
from core.networks import run_network
from core.values import Array

SIDE_PX = 512
GRADES = ("mild", "moderate", "severe", "proliferative")
"""Each of these outputs is the log odds of that grade or a worse one."""
SIGNS = ("exudates", "macular_oedema", "drusen")
KINDS = ("diseased", "emergency", "other")
"""Anything that needs a doctor; an emergency that is not diabetic; any disease but the five commonest."""
OUTPUTS = (*GRADES, *SIGNS, *KINDS, *(each.name for each in CONDITIONS))

_LOGARITHM = np.log(np.arange(256, dtype=np.float32) + 16)
_DETAIL_GAIN = 7
_COARSE_PX = 64


def network_input(rgb: Array, mask: Array) -> Array:
    """Detail against its surroundings, which cameras share, over a faint copy of the colours, which show a cataract."""
    inside = mask.view(np.uint8)
    logarithm = cv2.copyTo(cv2.LUT(rgb, _LOGARITHM), inside)
    total, cover = (
        cv2.GaussianBlur(resize(layer, _COARSE_PX, _COARSE_PX), (0, 0), 2.5)
        for layer in (logarithm, mask.astype(np.float32))
    )
    level = total / (cover[..., None] + np.float32(1e-4))
    offset = cv2.resize((_DETAIL_GAIN - 1) * level + _LOGARITHM[80], mask.shape[::-1])
    return cv2.copyTo(cv2.addWeighted(logarithm, _DETAIL_GAIN, offset, -1, 0), inside)


@dataclass(frozen=True)
class Impression:
    """The log odds of each of `OUTPUTS`, and of disease in each cell of a coarse grid over the frame."""

    logits: Mapping[str, float]
    cells: Array


def look_at(frame: Frame, network: str = "photograph") -> Impression:
    frame = frame.resized(SIDE_PX)
    logits, (cells,) = run_network(network, network_input(frame.rgb, frame.mask))
    return Impression(dict(zip(OUTPUTS, logits.tolist(), strict=True)), cells)
