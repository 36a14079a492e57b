"""The kinds of picture on which an analysis makes no sense."""

from collections.abc import Callable
from dataclasses import dataclass

from core.analyses.anatomy.result import Anatomy
from core.analyses.quality.result import Quality
from core.imaging.photograph import Light


@dataclass(frozen=True)
class FirstLook:
    """What the verdict has found out. `anatomy` is None for a picture without a retina."""

    light: Light
    quality: Quality
    anatomy: Anatomy | None


@dataclass(frozen=True)
class Obstacle:
    """`detail` tells the user why, and may name the picture's `{light}`. `advice` is for the photographer."""

    code: str
    detail: str
    applies: Callable[[FirstLook], bool]
    advice: str = ""


NOT_FUNDUS = Obstacle("not_fundus", "The picture does not show a retina.", lambda look: look.anatomy is None)
SEVERAL_EYES = Obstacle(
    "several_eyes",
    "The picture holds more than one photograph. Send each as a file of its own.",
    lambda look: look.quality.unsuitable == "several_eyes",
)
FALSE_COLOUR = Obstacle(
    "false_colour",
    "The picture's colours are swapped or inverted. Export it again from the camera.",
    lambda look: look.quality.unsuitable == "false_colour",
)
NEEDS_COLOUR = Obstacle(
    "needs_colour",
    "This analysis needs a colour photograph, and this one is {light}.",
    lambda look: look.light != "colour",
    advice="Take a colour photograph as well: this one cannot be screened for disease.",
)
WIDE_FIELD = Obstacle(
    "wide_field",
    "Lesions cannot be judged in a wide-field photograph, or in a part of one. Take a 30 to 50 degree one.",
    lambda look: bool(look.anatomy and look.anatomy.wide_field),
    advice="Take a 30 to 50 degree photograph as well: a wide-field one cannot be screened for disease.",
)

TO_EVERY_ANALYSIS = (NOT_FUNDUS, SEVERAL_EYES, FALSE_COLOUR)
TO_SCREENING = (NEEDS_COLOUR, WIDE_FIELD)
