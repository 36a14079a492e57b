"""Whether the widest vessels' labels can be trusted. A single wrong one moves every figure."""

import numpy as np

from core.analyses.vasculature.equivalents import crossing_widths, in_ring
from core.analyses.vasculature.lines import rescaled, values_at
from core.analyses.vasculature.result import Ring
from core.analyses.vasculature.segments import Segments
from core.values import Array

# The widest artery over the widest vein is at most 1.12 in the experts' masks of the train splits of `hrf` and `drive`.
_WIDEST_ARTERY = 1.15
# The network itself expects this share of the vessels' cross-section to be of the other kind.
_MOST_MISLABELLED = 0.2


def labels_are_doubtful(arteries: Segments, veins: Segments, ring: Ring, kinds: Array, side: int) -> bool:
    """`kinds` is the network's (2, n, n) chances of artery and of vein, over the segments' layer of `side`."""
    widest_artery, widest_vein = (
        np.median([max(widths, default=0) for widths in crossing_widths(each, ring)]) for each in (arteries, veins)
    )
    # In a hazy photograph the network can be sure that a vein is an artery, which only its width gives away.
    if widest_artery > _WIDEST_ARTERY * widest_vein > 0:
        return True
    mislabelled = whole = 0.0
    for segments, chances in ((arteries, kinds), (veins, kinds[::-1])):
        inside = in_ring(segments.lines.points, ring)
        areas = segments.typical_widths(inside)[segments.lines.line[inside]] ** 2
        points = rescaled(segments.lines.points[inside], kinds.shape[1] / side)
        own, other = (values_at(chance, points) for chance in chances)
        mislabelled += areas @ (other / np.maximum(own + other, 1e-6))
        whole += areas.sum()
    return bool(mislabelled > _MOST_MISLABELLED * whole)
