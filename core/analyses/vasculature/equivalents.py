"""The central retinal equivalents of Knudtson et al. (2003), Current Eye Research 27:143."""

import math
from collections.abc import Sequence

import numpy as np

from core.analyses.vasculature.lines import values_at
from core.analyses.vasculature.result import Ring
from core.analyses.vasculature.segments import Segments, middle_means
from core.values import Array

ARTERY_FACTOR, VEIN_FACTOR = 0.88, 0.95
# From the disc's centre, so half a diameter to a whole one from its edge.
_INNER_DD, _OUTER_DD = 1.0, 1.5
_WIDEST, _FEWEST = 6, 4
_CIRCLES = 16
_BEARINGS = np.exp(2j * np.pi * np.arange(360) / 360)


def joined(widths: Sequence[float], factor: float) -> float:
    """The six widest, joined widest with narrowest until one is left. Of an odd number, the middle one waits a round.

    >>> round(joined([30, 40], factor=0.88), 1)
    44.0
    """
    trunks = sorted(widths)[-_WIDEST:]
    while len(trunks) > 1:
        pairs = len(trunks) // 2
        trunks = sorted([factor * math.hypot(trunks[i], trunks[-1 - i]) for i in range(pairs)] + trunks[pairs:-pairs])
    return trunks[0]


def ring_around(centre: complex, disc_diameter_px: float, seen: Array) -> Ring:
    inner, outer = _INNER_DD * disc_diameter_px, _OUTER_DD * disc_diameter_px
    radii = _radii(inner, outer)
    points = centre + radii[:, None] * _BEARINGS
    height, width = seen.shape
    in_layer = (np.abs(points.real - (width - 1) / 2) < width / 2) & (
        np.abs(points.imag - (height - 1) / 2) < height / 2
    )
    share = np.average((in_layer & values_at(seen, points)).mean(axis=1), weights=radii)
    return Ring(x=centre.real, y=centre.imag, inner_radius_px=inner, outer_radius_px=outer, seen=round(share, 3))


def equivalent(segments: Segments, ring: Ring, factor: float) -> float | None:
    """In pixels, or None if too few vessels cross the ring.

    It is worked out on each of several circles in the ring, and averaged. So a vessel counts once however many
    segments it has, and a fork that lies just in or just out of the ring changes little.
    """
    found = np.array([joined(each, factor) for each in crossing_widths(segments, ring) if len(each) >= _FEWEST])
    if 2 * len(found) < _CIRCLES:
        return None
    return float(middle_means(found, np.zeros(len(found), int), otherwise=np.zeros(1))[0])


def crossing_widths(segments: Segments, ring: Ring) -> list[list[float]]:
    """For each of the circles, the widths of the segments that cross it."""
    distances = np.abs(segments.lines.points - complex(ring.x, ring.y))
    widths = segments.typical_widths(in_ring(segments.lines.points, ring))
    nearest, farthest = (extreme.reduceat(distances, segments.lines.first) for extreme in (np.minimum, np.maximum))
    radii = _radii(ring.inner_radius_px, ring.outer_radius_px)
    return [widths[(nearest <= radius) & (radius < farthest)].tolist() for radius in radii]


def in_ring(points: Array, ring: Ring) -> Array:
    distances = np.abs(points - complex(ring.x, ring.y))
    return np.asarray((distances >= ring.inner_radius_px) & (distances <= ring.outer_radius_px))


def _radii(inner: float, outer: float) -> Array:
    return inner + (outer - inner) * (np.arange(_CIRCLES) + 0.5) / _CIRCLES
