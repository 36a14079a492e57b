"""Vessels by a small U-Net."""

from scipy.special import expit

from core.imaging.frame import Frame
from core.imaging.normalising import local_contrast
from core.networks import run_network
from core.values import Array

_BACKGROUND_SIGMA_PX = 18


def network_input(rgb: Array, mask: Array) -> Array:
    return local_contrast(rgb, mask, sigma_px=_BACKGROUND_SIGMA_PX)


def segment(frame: Frame) -> Array:
    """The probability that each pixel of the working frame is vessel."""
    (logits,) = run_network("vessels", network_input(frame.rgb, frame.mask))
    probability: Array = expit(logits[0]) * frame.mask
    return probability
