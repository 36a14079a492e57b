"""Network inputs that look alike on every camera."""

import cv2
import numpy as np

from core.imaging.resampling import masked_blur
from core.values import Array

# Keeps sensor noise in an unlit channel from being stretched to full contrast.
_DARK_FLOOR = 12.0
_STRIP_ROWS = 32


def local_contrast(rgb: Array, mask: Array, *, sigma_px: float) -> Array:
    """Each channel relative to its own blurred background: float32 (height, width, 3), zero outside `mask`."""
    # In place, because fresh memory of this size costs more than the arithmetic.
    contrast = masked_blur(rgb, mask, sigma_px)
    contrast += _DARK_FLOOR
    for rows in (np.s_[start : start + _STRIP_ROWS] for start in range(0, len(rgb), _STRIP_ROWS)):
        ratio = (rgb[rows] + np.float32(_DARK_FLOOR)) / contrast[rows]
        contrast[rows] = cv2.copyTo(np.clip(6 * (ratio - 1), -4, 6), mask[rows].view(np.uint8))
    return contrast
