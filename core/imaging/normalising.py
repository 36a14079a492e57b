"""Network inputs that look alike on every camera."""

import cv2
import numpy as np

from core.imaging.resampling import masked_blur
from core.values import Array

# Keeps sensor noise in an unlit channel from being stretched to full contrast.
_DARK_FLOOR = 12.0


def local_contrast(rgb: Array, mask: Array, *, sigma_px: float) -> Array:
    """Each channel relative to its own blurred background: float32 (height, width, 3), zero outside `mask`."""
    background = masked_blur(rgb, mask, sigma_px)
    contrast = cv2.divide(cv2.subtract(rgb.astype(np.float32), background), background + _DARK_FLOOR, scale=6.0)
    return cv2.copyTo(np.clip(contrast, -4, 6, out=contrast), mask.view(np.uint8))
