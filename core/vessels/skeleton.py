"""The stationary-wavelet vessel skeleton of Katuwal et al., whose length shows how much of the retina is readable."""

import cv2
import numpy as np
from skimage.morphology import skeletonize

from core.imaging.frame import Frame
from core.values import Array
from core.vessels.iuwt import lowest, wavelet_detail
from core.vessels.shapes import extend_outwards, without_specks

_RIM_PX = 5
_VESSEL_SHARE = 0.15
_MIN_OBJECT_SHARE = 0.001


def vessel_skeleton(frame: Frame) -> Array:
    """The boolean centre lines of a verdict frame's vessels.

    The threshold always takes the same share of pixels. Where vessels are unreadable it takes scattered noise instead,
    which the clean-up removes, so a poor photograph has a short skeleton.
    """
    inside = frame.inner_mask(_RIM_PX)
    detail = wavelet_detail(extend_outwards(frame.rgb[..., 1], inside), 1, 3)
    darkest = cv2.medianBlur(lowest(detail, inside, _VESSEL_SHARE).astype(np.uint8), 3) > 0
    vessels = without_specks(darkest, _MIN_OBJECT_SHARE * darkest.size)
    solid = cv2.dilate(vessels.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    skeleton: Array = skeletonize(solid) & inside  # type: ignore[no-untyped-call]
    return skeleton


def global_density(skeleton: Array, mask: Array) -> float:
    return float(skeleton.sum() / max(mask.sum(), 1))
