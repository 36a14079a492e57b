"""What a picture shows and in which light, which comes before the question of how well."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from core.analyses.intent import Intent
from core.analyses.quality import network
from core.analyses.quality.network import Reading
from core.analyses.quality.reasons import FAULTS
from core.analyses.quality.result import Unsuitable
from core.imaging.field_of_view import find_another_field_of_view
from core.imaging.frame import Frame, prepare_frame
from core.imaging.photograph import Light, Photograph
from core.values import Kind

# A stated external view needs less evidence, since the network knows external eyes only from drawings.
_STATED_EXTERNAL_ODDS = 10
_USUAL_LEVEL = 110
# The dye sets the brightness, and does not reach the middle of the macula. Its leaks and gaps look like dirt and shade.
_USUAL_IN_ANGIOGRAMS = set(FAULTS) - {"out_of_focus", "haze"}


@dataclass(frozen=True)
class Recognised:
    kind: Kind
    light: Light
    unsuitable: Unsuitable | None
    reading: Reading


def recognise(photograph: Photograph, frame: Frame, intent: Intent) -> Recognised:
    reading, light = network.read(frame), photograph.light
    if light in ("grey", "red-free") and "angiography" in reading.oddities:
        light = "angiography"
    kind = _kind(reading, intent, light)
    unsuitable: Unsuitable | None = None
    if "several_eyes" in reading.oddities or (kind == "fundus" and _shows_another_retina(photograph, frame)):
        kind, unsuitable = "fundus", "several_eyes"
    elif kind == "fundus" and light == "colour" and "false_colour" in reading.oddities:
        unsuitable = "false_colour"
    return Recognised(kind, light, unsuitable, _read_angiogram(frame) if light == "angiography" else reading)


def _kind(reading: Reading, intent: Intent, light: Light) -> Kind:
    # Only an ophthalmic camera gives these lights, and the network has seen none of them.
    if light in ("infrared", "autofluorescence", "angiography") or reading.is_fundus:
        return "fundus"
    odds = _STATED_EXTERNAL_ODDS if intent.field == "external" else 1
    return "external" if odds * reading.kinds["external"] > reading.kinds["other"] else "other"


def _shows_another_retina(photograph: Photograph, frame: Frame) -> bool:
    """A logo, a table of findings or a tomogram beside the photograph is harmless."""
    other = find_another_field_of_view(photograph, frame.fov)
    if other is None:
        return False
    reading = network.read(prepare_frame(photograph, network.SIDE_PX, other))
    return reading.is_fundus or "angiography" in reading.oddities


def _read_angiogram(frame: Frame) -> Reading:
    """As its negative, whose vessels are dark like those that the network knows."""
    negative = 255 - frame.rgb
    gain = _USUAL_LEVEL / max(1.0, float(np.median(negative[frame.mask])) if frame.mask.any() else 0)
    rgb = cv2.copyTo(cv2.convertScaleAbs(negative, alpha=gain), frame.mask.view(np.uint8))
    return network.read(replace(frame, rgb=rgb), ignoring=_USUAL_IN_ANGIOGRAMS)
