"""What a photograph has in view, whatever its field is called."""

import math

import cv2
import numpy as np

from core.analyses.anatomy.result import Anatomy
from core.analyses.anatomy.scale import scale_of
from core.imaging.field_of_view import FieldOfView
from core.values import Point

_WHOLE_DISC = 0.9
_MACULA_RADIUS_DD = 1
# English screening calls a field adequate when the fovea, or the whole disc, lies this far from the edge.
_ADEQUATE_DD = 2
# It calls a field good when its target lies this near the middle, which is all that a narrow camera can achieve.
_CENTRED_DD = 1


def with_coverage(anatomy: Anatomy, fov: FieldOfView) -> Anatomy:
    disc, fovea = anatomy.disc, anatomy.fovea
    unit_px = scale_of(anatomy, fov, None).disc_diameter_px

    def depth_dd(point: Point) -> float:
        return cv2.pointPolygonTest(np.array(fov.outline, np.float32), (point.x, point.y), measureDist=True) / unit_px

    def is_adequate(target: Point | None, radius_dd: float) -> bool:
        if target is None:
            return False
        is_centred = math.hypot(target.x - fov.x, target.y - fov.y) < _CENTRED_DD * unit_px
        return is_centred or depth_dd(target) - radius_dd > _ADEQUATE_DD

    shows = {
        # Disease can hide the fovea in a photograph that is centred on it.
        "macula": depth_dd(fovea) >= _MACULA_RADIUS_DD if fovea else anatomy.field == "macula",
        "disc": disc and (disc.in_view is None or disc.in_view >= _WHOLE_DISC),
    }
    covers = {"macula": is_adequate(fovea, 0), "disc": is_adequate(disc, 0.5)}
    return anatomy.model_copy(
        update={"shows": tuple(filter(shows.get, shows)), "adequate_as": tuple(filter(covers.get, covers))}
    )
