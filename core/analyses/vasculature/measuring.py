"""Every figure, from finished layers of the arteries and the veins."""

from dataclasses import dataclass

import numpy as np

from core.analyses.anatomy.result import Disc
from core.analyses.vasculature.doubt import labels_are_doubtful
from core.analyses.vasculature.equivalents import ARTERY_FACTOR, VEIN_FACTOR, equivalent, ring_around
from core.analyses.vasculature.fractal import fractal_dimension
from core.analyses.vasculature.lines import values_at
from core.analyses.vasculature.result import Blank, Cause, Figures, Ring, Tree
from core.analyses.vasculature.segments import Segments, segments_of
from core.imaging.stored import INSIDE
from core.values import Array

_LEAST_SEEN = 0.5
_LEAST_DISC_IN_VIEW = 0.9
# A shorter segment is mostly junction.
_SHORTEST_SEGMENT_UM = 200
_SHORTEST_TREE_UM = 2000
# Beyond this a segment is a loop, whose chord says nothing of how it winds.
_MOST_TORTUOUS = 4


@dataclass(frozen=True)
class Listing:
    """The segments of one kind outside the disc. `starts` and `ends` are x + iy in the layer's pixels."""

    lengths_um: Array
    widths_um: Array
    tortuosities: Array
    starts: Array
    ends: Array


@dataclass(frozen=True)
class Measured:
    """The figures, and the segments of each "artery" and "vein" behind them."""

    figures: Figures
    listings: dict[str, Listing]

    @classmethod
    def nothing(cls, cause: Cause) -> "Measured":
        return cls(Figures(reason=Blank.of(cause)), {})


def measure(
    arteries: Array, veins: Array, disc: Disc | None, seen: Array, um_per_px: float, kinds: Array | None = None
) -> Measured:
    """Takes 8-bit layers and a boolean mask of one shape, which a photograph's field of view about fills.

    The disc, the scale and the ring that is given back are all in their pixels. Where a network told the arteries
    from the veins, `kinds` is its chances of each, and its labels are checked.
    """
    seen_px = np.count_nonzero(seen)
    if seen_px < _LEAST_SEEN * np.pi / 4 * min(seen.shape) ** 2:
        return Measured.nothing("field_unseen")
    ring, cause = _ring(disc, seen)
    of_arteries, of_veins = (_on_the_retina(segments_of(each, um_per_px), disc, seen) for each in (arteries, veins))
    trees, listings, equivalents_um = [], {}, []
    for kind, levels, segments, factor in (
        ("artery", arteries, of_arteries, ARTERY_FACTOR),
        ("vein", veins, of_veins, VEIN_FACTOR),
    ):
        listings[kind] = _listing(segments, um_per_px)
        density = np.count_nonzero((levels >= INSIDE) & seen) / seen_px
        trees.append(_tree(listings[kind], segments.lines.points, density, seen, um_per_px))
        found_px = equivalent(segments, ring, factor) if ring and not cause else None
        equivalents_um.append(round(found_px * um_per_px, 1) if found_px else None)

    if ring and not cause and kinds is not None and labels_are_doubtful(of_arteries, of_veins, ring, kinds, len(veins)):
        return Measured(Figures(ring=ring, reason=Blank.of("doubtful_labels")), listings)
    crae_um, crve_um = equivalents_um
    if None in equivalents_um or Tree() in trees:
        cause = cause or "too_few_vessels"
    figures = Figures(
        crae_um=crae_um,
        crve_um=crve_um,
        avr=round(crae_um / crve_um, 3) if crae_um and crve_um else None,
        arteries=trees[0],
        veins=trees[1],
        ring=ring,
        reason=Blank.of(cause) if cause else None,
    )
    return Measured(figures, listings)


def _ring(disc: Disc | None, seen: Array) -> tuple[Ring | None, Cause | None]:
    """The ring, and why nothing can be measured in it."""
    if not disc:
        return None, "no_disc"
    if disc.in_view is not None and disc.in_view < _LEAST_DISC_IN_VIEW:
        return None, "disc_cut"
    ring = ring_around(complex(disc.x, disc.y), disc.diameter_px, seen)
    return ring, "ring_unseen" if ring.seen < _LEAST_SEEN else None


def _on_the_retina(segments: Segments, disc: Disc | None, seen: Array) -> Segments:
    """On the disc the vessels lie in a tangle, and turn away from the camera."""
    points = segments.lines.points
    off_disc = np.abs(points - complex(disc.x, disc.y)) > disc.diameter_px / 2 if disc else True
    return segments.cut(values_at(seen, points) & off_disc)


def _listing(segments: Segments, um_per_px: float) -> Listing:
    lines = segments.lines
    lengths_um, tortuosities = lines.lengths * um_per_px, segments.tortuosities()
    kept = (lengths_um >= _SHORTEST_SEGMENT_UM) & (tortuosities <= _MOST_TORTUOUS)
    starts, ends = lines.points[lines.first[kept]], lines.points[lines.last[kept]]
    return Listing(lengths_um[kept], segments.typical_widths()[kept] * um_per_px, tortuosities[kept], starts, ends)


def _tree(listing: Listing, points: Array, density: float, seen: Array, um_per_px: float) -> Tree:
    if listing.lengths_um.sum() < _SHORTEST_TREE_UM:
        return Tree()
    return Tree(
        width_um=round(np.average(listing.widths_um, weights=listing.lengths_um), 1),
        tortuosity=round(np.average(listing.tortuosities, weights=listing.lengths_um), 4),
        density=round(density, 4),
        fractal_dimension=round(fractal_dimension(points, seen, um_per_px), 3),
    )
