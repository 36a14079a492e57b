"""Why a photograph falls short, and the one thing that the photographer should do about it."""

from typing import Literal, get_args

from core.analyses.obstacles import WIDE_FIELD
from core.analyses.quality.result import Reason

Fault = Literal[
    "out_of_focus", "too_dark", "overexposed", "uneven_light", "haze", "shadow", "macula_unreadable", "dirty_lens"
]
FAULTS: tuple[Fault, ...] = get_args(Fault)
"""The optical faults, in the order of the network's outputs."""
UNGRADABLE = 0.9
"""The severity, from 0 to 1, at which one fault spoils a photograph."""
DISC_AT_RIM = "disc_at_rim"
"""It comes first among a photograph's reasons only when nothing else calls for a retake."""

ADVICE = {
    "out_of_focus": "Refocus on the vessels beside the optic disc.",
    "too_dark": "Raise the flash by a step or two.",
    "overexposed": "Lower the flash by a step or two.",
    "uneven_light": "Centre the camera on the pupil, at its working distance, until the light is even.",
    "haze": "Aim through a clearer part of the pupil, just after a blink.",
    "shadow": "Hold the eyelids and lashes clear of the pupil.",
    "macula_unreadable": "Let the pupil widen for a few minutes in a dark room.",
    "dirty_lens": "Clean the camera's front lens.",
    "off_centre": "Move the fixation target until the optic disc or the macula, whichever is wanted, is in the middle.",
    WIDE_FIELD.code: WIDE_FIELD.advice,
    DISC_AT_RIM: "Move the fixation target so that the whole optic disc is in view with the macula.",
    "too_small": "Export the photograph at the camera's full size: this one has too few pixels.",
    "wrong_eye": "Photograph the other eye, or correct the label: this is not the stated eye.",
    "wrong_field": "Photograph the stated field, or correct the label: this shows another.",
    "several_eyes": "Send each eye's photograph as a file of its own: this picture holds more than one.",
    "false_colour": "Export the photograph again from the camera: its colours are swapped or inverted.",
    "external_eye": "Move the camera in through the pupil until the retina fills the view.",
    "external_view": "Keep this view of the outside of the eye, and go on to the retinal fields.",
    "not_fundus": "Send the fundus photograph itself: no retina can be seen in this picture.",
}


def reason(code: str) -> Reason:
    return Reason(code=code, advice=ADVICE[code])
