"""The stationary-wavelet vessel skeleton of Katuwal et al., whose length shows how much of the retina is readable."""

import cv2
import numpy as np

from core.analyses.vasculature.thinning import thinned
from core.analyses.vessels.iuwt import lowest, wavelet_detail
from core.analyses.vessels.shapes import extend_outwards, without_specks
from core.imaging.frame import Frame
from core.values import Array

# Wide, since a soft rim would add a ring that looks both dense and symmetric.
_RIM_PX = 12
_VESSEL_SHARE = 0.15
_MIN_OBJECT_SHARE = 0.001
# In a blurred picture without noise, the lowest coefficients are faint smears that would join up like vessels.
_MIN_CONTRAST = 0.022
_MIN_DEPTH_LEVELS = 0.7
# For a retina with lesions, which break its vessels into pieces. Chosen by cross-validation on train photographs.
_BACKGROUND_PX = 31
_BLACK_LEVEL = 8
_MIN_LOG_CONTRAST = 0.015
_MIN_PIECE_SHARE = 0.0003
# Where a fading rim is continued outwards, the kink would pass for a vessel as far as the coarsest wavelet reaches.
_SEAM_PX = 8


def vessel_skeleton(frame: Frame) -> Array:
    """The boolean centre lines of a verdict frame's vessels.

    The threshold takes a fixed share of pixels. Where vessels are unreadable it takes scattered noise instead,
    which the clean-up removes, so a poor photograph has a short skeleton.
    """
    inside = frame.inner_mask(_RIM_PX)
    if not inside.any():
        return inside
    green = extend_outwards(frame.rgb[..., 1], inside)
    min_depth = max(_MIN_CONTRAST * float(np.median(green[inside])), _MIN_DEPTH_LEVELS)
    return _skeleton(green, inside, min_depth, _MIN_OBJECT_SHARE)


def skeleton_among_lesions(frame: Frame) -> Array:
    """The same with bright spots levelled, since the dark halos of their coefficients would use up the share."""
    inside = frame.inner_mask(_RIM_PX)
    if not inside.any():
        return inside
    green = extend_outwards(frame.rgb[..., 1], inside)
    levelled = np.minimum(green, cv2.medianBlur(green, _BACKGROUND_PX))
    min_depth = max(_MIN_LOG_CONTRAST, _MIN_DEPTH_LEVELS / max(1.0, float(np.median(green[inside]))))
    clear_of_the_seam = frame.inner_mask(_RIM_PX + _SEAM_PX)
    return _skeleton(np.log(levelled + np.float32(_BLACK_LEVEL)), clear_of_the_seam, min_depth, _MIN_PIECE_SHARE)


def _skeleton(image: Array, inside: Array, min_depth: float, min_object_share: float) -> Array:
    detail = wavelet_detail(image, 1, 3)
    darkest = cv2.medianBlur((lowest(detail, inside, _VESSEL_SHARE) & (detail < -min_depth)).astype(np.uint8), 3) > 0
    vessels = without_specks(darkest, min_object_share * darkest.size)
    solid = cv2.dilate(vessels.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    skeleton: Array = thinned(solid) & inside
    return skeleton


def global_density(skeleton: Array, mask: Array) -> float:
    return float(skeleton.sum() / max(mask.sum(), 1))
