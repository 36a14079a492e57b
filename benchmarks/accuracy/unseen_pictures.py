"""Real pictures that show no retina and that no network was trained on. All come with installed libraries."""

from collections.abc import Iterator

import cv2
import numpy as np
import skimage.data
from pydicom.data import get_testdata_file
from pydicom.pixels.utils import pixel_array

from core.values import Array

_EVERYDAY = ("astronaut", "camera", "chelsea", "coffee", "rocket", "clock", "coins", "brick", "grass", "moon")
_DOCUMENTS = ("page", "text", "logo", "colorwheel", "checkerboard")
_SCIENTIFIC = ("immunohistochemistry", "cell", "shepp_logan_phantom", "hubble_deep_field")
# CT, MR, ultrasound and nuclear medicine.
_DICOM = ("CT_small", "J2K_pixelrep_mismatch", "MR_small", "examples_overlay", "examples_rgb_color", "JPEG2000")


def unseen_pictures() -> Iterator[tuple[str, Array]]:
    """Names and 8-bit RGB pixels."""
    for name in _EVERYDAY + _DOCUMENTS + _SCIENTIFIC:
        yield name, _as_rgb(getattr(skimage.data, name)())
    for name in _DICOM:
        yield name, _as_rgb(pixel_array(str(get_testdata_file(f"{name}.dcm", download=False))))


def in_aperture(rgb: Array) -> Array:
    """The picture behind a fundus camera's circular mask."""
    aperture = cv2.circle(np.zeros((512, 512), np.uint8), (256, 256), 245, (1,), -1)
    return cv2.copyTo(cv2.resize(rgb, (512, 512)), aperture)


def in_orange(rgb: Array) -> Array:
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None] / 255
    return np.asarray((0.35 + 0.65 * grey) * (240, 115, 45), np.uint8)


def _as_rgb(pixels: Array) -> Array:
    scaled = np.asarray(255 * ((pixels - float(pixels.min())) / np.ptp(pixels.astype(float))), np.uint8)
    return cv2.merge([scaled] * 3) if scaled.ndim == 2 else np.ascontiguousarray(scaled[..., :3])
