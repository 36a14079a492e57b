"""Anatomy by two networks: one finds the landmarks, the other outlines the disc."""

import cv2
import numpy as np

from core.analyses.anatomy.cut_disc import completed
from core.analyses.anatomy.disc import Outline, outline_disc
from core.analyses.anatomy.fields import field_at
from core.analyses.anatomy.landmarks import (
    INPUT_PX,
    RIGHT_EYE,
    Landmarks,
    network_input,
    read_landmarks,
    retinal_place,
    usual_fovea,
)
from core.analyses.anatomy.result import Anatomy, Disc
from core.imaging.frame import Frame
from core.networks import run_network, weights_version
from core.values import Array, Eye, RetinalField

_MIN_CONFIDENCE = 0.3
_MIN_LONE_FOVEA_CONFIDENCE = 0.5
_MIN_EYE_LOGIT = 1.0
# Above this, a second look at the mirror image moves a train photograph's fovea by about a thousandth of the field.
_SURE_AT_ONE_LOOK = 0.6
# The two networks agree on a disc's size to within 7% on nine train photographs in ten. An outline that is far smaller
# is a reflex or a cup, and would shrink the unit that distances to the fovea are judged in.
_MIN_SHARE_OF_GUESS = 0.6
# On validation crops the network puts a view about a sixth too near the line from disc to fovea.
_PLACE_CORRECTION = np.array([1, 1.2])
# As shares of the field's width. On the train splits wide-field photographs stay below these, and all others above.
_WIDE_FIELD_DISC = 0.085
_WIDE_FIELD_DISC_TO_FOVEA = 0.23
_LARGEST_WIDE_FIELD_DISC = 0.11


def find_anatomy(frame: Frame) -> tuple[Anatomy, Array, Array]:
    """The anatomy, the disc's probability layer, and the place on the retina at the middle of the picture."""
    found = _landmarks(frame)
    outline = _disc(frame, found)
    needed = _MIN_CONFIDENCE if outline else _MIN_LONE_FOVEA_CONFIDENCE
    fovea = found.fovea.position if found.fovea.confidence > needed else None

    logit = found.right_eye_logit
    if outline and fovea is not None:
        sideways, down = (outline.centre - fovea) / outline.diameter_px
        if abs(sideways) > max(1.2, abs(down)):
            logit += 3 * np.sign(sideways) * min(found.disc.confidence, found.fovea.confidence)
        else:
            fovea = None
    eye: Eye | None = None if abs(logit) < _MIN_EYE_LOGIT else "right" if logit > 0 else "left"

    place = found.place * _PLACE_CORRECTION
    if outline:
        towards = usual_fovea(outline.centre, outline.diameter_px, right_eye=logit > 0) if fovea is None else fovea
        place = retinal_place(np.full(2, (frame.side - 1) / 2), disc=outline.centre, fovea=towards)
    field: RetinalField | None = field_at(*place)
    if not outline and fovea is None and field in ("disc", "macula"):
        # A central view that shows neither landmark is unreadable.
        eye = field = None

    disc = None
    if outline:
        centre = frame.to_upload(*outline.centre[::-1])
        diameter_px = round(outline.diameter_px * frame.upload_px_per_px, 1)
        disc = Disc(x=centre.x, y=centre.y, diameter_px=diameter_px, in_view=round(outline.in_view, 2))
    anatomy = Anatomy(
        method="network",
        model_version=weights_version("landmarks.onnx", "disc.onnx"),
        eye=eye,
        field=field,
        disc=disc,
        fovea=None if fovea is None else frame.to_upload(*fovea[::-1]),
        wide_field=bool(outline and _is_wide_field(outline, fovea, found.disc_diameter_px, frame)),
    )
    return anatomy, outline.layer if outline else np.zeros_like(frame.mask), place


def _disc(frame: Frame, found: Landmarks) -> Outline | None:
    if found.disc.confidence <= _MIN_CONFIDENCE:
        return None
    outline = outline_disc(frame, found.disc.position, found.disc_diameter_px)
    if not outline:
        return None
    fovea = found.fovea.position if found.fovea.confidence > _MIN_CONFIDENCE else None
    outline = completed(outline, frame, fovea=fovea, guessed_diameter_px=found.disc_diameter_px)
    return outline if outline.diameter_px > _MIN_SHARE_OF_GUESS * found.disc_diameter_px else None


def _is_wide_field(disc: Outline, fovea: Array | None, guessed_diameter_px: float, frame: Frame) -> bool:
    """It takes two signs, since a false or badly drawn disc can be as small as a wide field's."""
    axis = np.array([1.0, 0.0]) if fovea is None else (disc.centre - fovea) / np.hypot(*(disc.centre - fovea))
    # Across the outline itself: the circle around a stretched or borderless picture is wider than the picture.
    width = np.ptp(np.array(frame.fov.outline) @ axis) / frame.upload_px_per_px
    if fovea is not None and np.hypot(*(disc.centre - fovea)) < _WIDE_FIELD_DISC_TO_FOVEA * width:
        # Atrophy or myelinated fibres enlarge the disc's outline, and a detachment can pull the fovea towards it.
        return bool(min(disc.diameter_px, guessed_diameter_px) < _LARGEST_WIDE_FIELD_DISC * width)
    return bool(max(disc.diameter_px, guessed_diameter_px) < _WIDE_FIELD_DISC * width)


def _landmarks(frame: Frame) -> Landmarks:
    seen = frame.resized(INPUT_PX)
    image = network_input(seen.rgb, seen.mask)
    mirror = seen.is_brighter_on_the_left
    maps = _maps(image, mirror=mirror)
    found = read_landmarks(maps, seen, frame.side)
    if min(found.disc.confidence, found.fovea.confidence) > _SURE_AT_ONE_LOOK:
        return found
    return read_landmarks((maps + _maps(image, mirror=not mirror)) / 2, seen, frame.side)


def _maps(image: Array, *, mirror: bool) -> Array:
    """The network's maps of the image itself, even if they are read from its mirror image."""
    if not mirror:
        return run_network("landmarks", image)[0]
    (maps,) = run_network("landmarks", cv2.flip(image, 1))
    maps[RIGHT_EYE] *= -1
    return maps[..., ::-1]
