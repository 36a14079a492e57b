"""Polygons of (x, y) corners as boolean masks."""

import cv2
import numpy as np

from core.values import Array

_SUBPIXEL_BITS = 4


def fill_polygon(corners: Array, size: tuple[int, int], *, convex: bool = False) -> Array:
    """A (width, height) mask. Knowing that the polygon is `convex` makes it quicker."""
    mask = np.zeros(size[::-1], np.uint8)
    fixed_point = np.round(corners * 2**_SUBPIXEL_BITS).astype(np.int32)
    if convex:
        cv2.fillConvexPoly(mask, fixed_point, 1, shift=_SUBPIXEL_BITS)
    else:
        cv2.fillPoly(mask, [fixed_point], 1, shift=_SUBPIXEL_BITS)
    return mask.view(bool)
