"""Where each kind of lesion is, by one small U-Net."""

import cv2
import numpy as np
from scipy.special import expit

from core.analyses.scene import Scene, once_per_scene
from core.imaging.frame import Frame
from core.imaging.resampling import masked_blur
from core.networks import run_on_rows_in_view
from core.values import Array

LESIONS = ("exudates", "haemorrhages", "microaneurysms", "cotton_wool")
WEIGHTS_FILE = "lesions.onnx"
BACKGROUND_STEP_PX = 8
# A sixth of the frame. A median over this is not lifted by a plaque, as a mean would be.
_MEDIAN_STEPS = 21
_RIM_PX = 8
# Below this a probability is stored as 0, and nearly every pixel is below it.
_LEAST_LOGIT = -6.3
# The offset keeps sensor noise in an unlit channel from being stretched to full contrast.
_LOGARITHM = 6 * np.log(np.arange(256, dtype=np.float32) + 16)


def background(frame: Frame) -> Array:
    """The retina's own colour, as 8-bit RGB with one pixel for every `BACKGROUND_STEP_PX`."""
    small = frame.resized(frame.side // BACKGROUND_STEP_PX)
    inside = small.inner_mask(1.5)
    extended = np.where(inside[..., None], small.rgb, cv2.convertScaleAbs(masked_blur(small.rgb, inside, 5)))
    return cv2.medianBlur(extended, _MEDIAN_STEPS)


def network_input(rgb: Array, background: Array, mask: Array) -> Array:
    """The log ratio of each channel to its background, which cancels exposure and white balance."""
    level = cv2.resize(cv2.GaussianBlur(cv2.LUT(background, _LOGARITHM), (0, 0), 1.5), mask.shape[::-1])
    return cv2.copyTo(cv2.subtract(cv2.LUT(rgb, _LOGARITHM), level), mask.view(np.uint8))


@once_per_scene
def maps_of(scene: Scene) -> dict[str, Array]:
    """For each of `LESIONS`, a layer of probabilities. Neither the disc nor the rim is searched."""
    frame = scene.frame
    image = network_input(frame.rgb, background(frame), frame.mask)
    (logits,) = run_on_rows_in_view("lesions", image, frame.mask, stride_px=32)
    likely = np.flatnonzero((logits > _LEAST_LOGIT) & (frame.inner_mask(_RIM_PX) & ~scene.disc))
    layers = np.zeros(logits.shape, np.float32)
    layers.put(likely, expit(logits.take(likely)))
    return dict(zip(LESIONS, layers, strict=True))
