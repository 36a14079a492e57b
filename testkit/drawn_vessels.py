"""Vessels of known width and course, drawn as 8-bit layers. Points are x + iy."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from core.analyses.anatomy.result import Disc
from core.analyses.vasculature.measuring import Measured, measure
from core.values import Array

SIDE = 1536
UM_PER_PX = 8.5
MIDDLE = complex(767.3, 768.1)
DISC = Disc(x=MIDDLE.real, y=MIDDLE.imag, diameter_px=210)
ANGLES_DEG = (0, 7, 22.5, 30, 45, 68, 90)
ARTERY_WIDTHS_PX = (14.2, 12.6, 11.1, 9.7, 8.4, 7.3, 5.0)
VEIN_WIDTHS_PX = (19.5, 17.3, 14.8, 12.2, 10.6, 8.9, 6.0)
# By the formula, from the six widest of each.
CRAE_PX, CRVE_PX = 18.890, 30.716
_ALONG = np.linspace(0, 1, 1500)


def straight(start: complex, end: complex) -> Array:
    return start + (end - start) * _ALONG


def wave(length: float, height: float, waves: int) -> Array:
    return length * (_ALONG - 0.5) + 1j * height * np.sin(2 * np.pi * waves * _ALONG)


def arc(radius: float, degrees: float) -> Array:
    return radius * np.exp(1j * np.radians(degrees) * _ALONG)


COURSES = {
    "straight": straight(-300, 300),
    "quarter circle": arc(300, 90),
    "half circle": arc(200, 180),
    "gentle wave": wave(700, 25, 3),
    "tight wave": wave(700, 25, 6),
}


def arc_over_chord(course: Array) -> float:
    return np.abs(np.diff(course)).sum() / abs(course[-1] - course[0])


def placed(course: Array, angle_deg: float = 0) -> Array:
    """Turned about the origin, which goes to the layer's middle."""
    return MIDDLE + course * np.exp(1j * np.radians(angle_deg))


def drawn(*vessels: tuple[Array, float]) -> Array:
    """Each is a course and a width. A pixel's level is the share of it that is covered."""
    layer = np.zeros((SIDE, SIDE), np.uint8)
    for course, width in vessels:
        points = np.column_stack([course.real, course.imag])
        near = cv2.polylines(np.zeros_like(layer), [points[::10].round().astype(np.int32)], False, 1, int(width) + 16)
        rows, columns = np.divmod(np.flatnonzero(near.view(bool)), SIDE)
        distances = KDTree(points, leafsize=64).query(np.column_stack([columns, rows]))[0]
        covered = np.round(255 * np.clip(width / 2 + 0.5 - distances, 0, 1))
        layer[rows, columns] = np.maximum(layer[rows, columns], covered)
    return layer


def spokes(widths: tuple[float, ...], angle_deg: float) -> list[tuple[Array, float]]:
    """Vessels that leave the disc evenly on all sides, each in a slight curve."""
    course = straight(90, 420) + 12j * np.sin(np.pi * _ALONG)
    return [(placed(course, angle_deg + 360 * place / len(widths)), width) for place, width in enumerate(widths)]


def star(angle_deg: float) -> tuple[Array, Array]:
    """The layers of arteries and veins whose equivalents are `CRAE_PX` and `CRVE_PX`."""
    return drawn(*spokes(ARTERY_WIDTHS_PX, angle_deg)), drawn(*spokes(VEIN_WIDTHS_PX, angle_deg + 26))


def measured(
    arteries: Array, veins: Array | None = None, *, disc: Disc | None = None, seen: Array | None = None
) -> Measured:
    veins = np.zeros_like(arteries) if veins is None else veins
    return measure(arteries, veins, disc, np.ones(arteries.shape, bool) if seen is None else seen, UM_PER_PX)
