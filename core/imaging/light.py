"""Whether a photograph holds colour, or one channel's worth of light however it is stored."""

import cv2
import numpy as np

from core.imaging.photograph import Light
from core.values import Array

_SAMPLES_PER_SIDE = 64
_DARK, _BLOWN = 16, 250
_NEUTRAL_SPREAD = 3
# Captions and markers may be coloured on a picture that is not, and white on one that is tinted.
_STRAY_SHARE = 0.05
# Distance of the colours from one line through black, in grey levels and as a share of the spread along it.
_TINT_LEVELS, _TINT_SHARE = 1.0, 0.02
_GREEN_TINT_LEVELS = 3.0


def in_its_light(pixels: Array, stated: Light | None = None) -> tuple[Array, Light]:
    """8-bit RGB and its light. Without colour, the channel that holds the picture fills all three."""
    step = max(1, min(pixels.shape[:2]) // _SAMPLES_PER_SIDE)
    sample = pixels[::step, ::step].reshape(-1, 3)
    light = stated or _light_of(sample)
    if light == "colour":
        return pixels, light
    red, green, blue = sample.mean(axis=0)
    channel = 1 if light == "red-free" or green >= 0.9 * max(red, blue) else 0 if red > blue else 2
    return cv2.cvtColor(cv2.extractChannel(pixels, channel), cv2.COLOR_GRAY2RGB), light


def _light_of(sample: Array) -> Light:
    red, green, blue = sample.T
    most, least = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    lit = (most > _DARK) & (least < _BLOWN)
    coloured = lit & (most - least > _NEUTRAL_SPREAD)
    if lit.mean() < _STRAY_SHARE:
        return "grey" if (most == least).all() else "colour"
    if coloured.sum() < _STRAY_SHARE * lit.sum():
        return "grey"
    colours = sample[coloured].astype(np.float32)
    tint = np.median(colours / colours.sum(axis=1, keepdims=True), axis=0)
    tint /= np.linalg.norm(tint)
    brightness = colours @ tint
    off_tint = np.percentile(np.linalg.norm(colours - np.outer(brightness, tint), axis=1), 75)
    # A retina under white light is never greener than it is red, unless the light itself had no red.
    if tint[1] > 2 * tint[0] and tint[1] >= 0.9 * tint[2]:
        return "red-free"
    if tint[1] >= 0.9 * tint[2] and tint[1] > tint[0] and off_tint < _GREEN_TINT_LEVELS:
        return "red-free"
    return "grey" if off_tint < min(_TINT_LEVELS, _TINT_SHARE * brightness.std()) else "colour"
