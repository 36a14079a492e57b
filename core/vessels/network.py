"""Vessels by a small U-Net."""

import cv2
import numpy as np

from core.imaging.field_of_view import FieldOfView
from core.imaging.frame import WORKING_SIDE_PX, Frame
from core.imaging.normalising import local_contrast
from core.networks import run_network
from core.values import Array

_BACKGROUND_SIGMA_PX = 18
FINEST_SIDE_PX = 1536
# Moves to one half the output of 0.43, where Dice peaks on each of the three train splits.
_LOGIT_SHIFT = 0.28


def side_for(fov: FieldOfView) -> int:
    """The frame's side for this network: a sharp camera shows vessels that are under a pixel wide at the usual one."""
    return min(max(WORKING_SIDE_PX, 16 * round(fov.radius_px / 8)), FINEST_SIDE_PX)


def network_input(rgb: Array, mask: Array) -> Array:
    return local_contrast(rgb, mask, sigma_px=_BACKGROUND_SIGMA_PX)


def segment(frame: Frame) -> Array:
    """The probability that each pixel of the frame is vessel."""
    (logits,) = run_network("vessels", network_input(frame.rgb, frame.mask))
    return probabilities(logits[0], frame.mask)


def probabilities(logits: Array, mask: Array) -> Array:
    return cv2.copyTo(1 / (1 + cv2.exp(-_LOGIT_SHIFT - logits)), mask.view(np.uint8))
