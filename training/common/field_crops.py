"""Stand-ins for the fields that no data set has."""

from collections.abc import Iterator

import cv2
import numpy as np

from core.imaging.decoding import decode
from core.imaging.field_of_view import find_field_of_view
from core.values import Array
from training.common.datasets import Sample

# Crop centres as (along, across), in units of the way from the disc to the fovea.
_CROPS = {"disc": (0, 0), "macula": (1, 0), "temporal": (1.65, 0), "other": (0.7, 0.85)}
_CROP_RADIUS = 0.8


def field_crops(sample: Sample) -> Iterator[tuple[str, Array]]:
    """Round crops of about 30 degrees, one of each field, placed by the graders' disc and fovea."""
    photograph = decode(sample.path)
    disc, fovea = (np.array([point.x, point.y]) for name in ("disc", "fovea") if (point := sample.point(name)))
    axis = fovea - disc
    normal = np.array([-axis[1], axis[0]])
    fov = find_field_of_view(photograph)
    radius = round(_CROP_RADIUS * float(np.hypot(*axis)))
    aperture = cv2.circle(np.zeros((2 * radius + 20,) * 2, np.uint8), (radius + 10,) * 2, radius, 1, cv2.FILLED)
    for field, (along, across) in _CROPS.items():
        centres = [disc + along * axis + sign * across * normal for sign in (1, -1)]
        centre = min(centres, key=lambda point: abs(point[1] - fov.y))
        shift = np.column_stack([np.eye(2), radius + 10 - centre])
        yield field, cv2.copyTo(cv2.warpAffine(photograph.pixels, shift, aperture.shape), aperture)
