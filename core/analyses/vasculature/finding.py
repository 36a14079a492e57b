"""From a scene to the section, its layers and its table of segments."""

import numpy as np

from core.analyses.anatomy.result import Disc
from core.analyses.quality.grading import RETAKE_BELOW
from core.analyses.scene import Scene
from core.analyses.vasculature.measuring import Listing, Measured, measure
from core.analyses.vasculature.result import Vasculature
from core.analyses.vasculature.settling import settle, territories
from core.analyses.vessels import network, tree
from core.imaging.field_of_view import FieldOfView
from core.imaging.frame import frame_mask, frame_to_upload, points_in_frame
from core.imaging.stored import layer_file, part_of, store_part
from core.networks import weights_version
from core.values import Array

SEGMENTS_FILE = "segments.csv"
# Not the layer of `vessels`, which may not have been asked for, or may be by another method.
_WHOLE = "arteries-and-veins"
# A field of view of 890 px, at which the outlines are about 1% too wide.
_HARMLESS_COARSENESS = 0.2
_HEADER = "kind,length_um,width_um,tortuosity,start_x,start_y,end_x,end_y\r\n"
_ROW = "%s,%.0f,%.1f,%.4f,%.1f,%.1f,%.1f,%.1f\r\n"


def find_vasculature(scene: Scene) -> tuple[Vasculature, dict[str, bytes]]:
    levels, kinds = tree.vessel_levels(scene), tree.vessel_kinds(scene)
    of_arteries, of_veins = territories(levels, kinds)
    if network.coarseness(scene.frame) < _HARMLESS_COARSENESS:
        measured = measure_in(scene, part_of(levels, of_arteries), part_of(levels, of_veins), kinds)
    else:
        # The network outlines a small upload's vessels in whole pixels, as experts do, and so up to half as wide again.
        sharp = network.segment(scene.frame, as_if_sharp=True)
        measured = measure_in(scene, *settle(*sharp), sharp.kinds)
    figures = dict(measured.figures)
    section = Vasculature(method="network", model_version=weights_version(tree.WEIGHTS_FILE), **figures)
    return section, {
        layer_file(_WHOLE): tree.vessel_file(scene),
        **store_part("arteries", of_arteries, of=_WHOLE),
        **store_part("veins", of_veins, of=_WHOLE),
        SEGMENTS_FILE: _table(measured.listings, scene.frame.fov, len(levels)),
    }


def measure_in(scene: Scene, arteries: Array, veins: Array, kinds: Array | None = None) -> Measured:
    """Measures 8-bit layers of the scene's frame by its disc and scale. The ring is given in the upload's pixels."""
    if not scene.quality.gradable:
        return Measured.nothing("too_poor")
    fov, side, disc = scene.frame.fov, len(arteries), scene.anatomy.disc
    step = 2 * fov.radius_px / side
    in_layer = disc_in_layer(disc, fov, side) if disc else None
    measured = measure(arteries, veins, in_layer, _readable(scene, side), step * scene.scale.um_per_px, kinds)
    if not (disc and (ring := measured.figures.ring)):
        return measured
    inner, outer = (round(radius * step, 1) for radius in (ring.inner_radius_px, ring.outer_radius_px))
    ring = ring.model_copy(update={"x": disc.x, "y": disc.y, "inner_radius_px": inner, "outer_radius_px": outer})
    return Measured(measured.figures.model_copy(update={"ring": ring}), measured.listings)


def disc_in_layer(disc: Disc, fov: FieldOfView, side: int) -> Disc:
    ((x, y),) = points_in_frame(np.array([[disc.x, disc.y]]), fov, side)
    return Disc(x=x, y=y, diameter_px=disc.diameter_px * side / (2 * fov.radius_px), in_view=disc.in_view)


def _readable(scene: Scene, side: int) -> Array:
    """The field of view, less any quarter that is too poor to grade."""
    seen = frame_mask(scene.frame.fov, side)
    halves = dict.fromkeys(("top", "left"), np.s_[: side // 2]) | dict.fromkeys(("bottom", "right"), np.s_[side // 2 :])
    for quarter in scene.quality.quadrants.under(RETAKE_BELOW) if scene.quality.quadrants else ():
        seen[tuple(halves[half] for half in quarter.split("_"))] = False
    return seen


def _table(listings: dict[str, Listing], fov: FieldOfView, side: int) -> bytes:
    (step, _, left), (_, _, top) = frame_to_upload(fov, side)
    rows = []
    for kind, each in listings.items():
        starts, ends = (points * step + complex(left, top) for points in (each.starts, each.ends))
        columns = each.lengths_um, each.widths_um, each.tortuosities, starts.real, starts.imag, ends.real, ends.imag
        rows += [_ROW % (kind, *row) for row in np.column_stack(columns).tolist()]
    return "".join([_HEADER, *rows]).encode()
