"""Draws what is in a photograph but not in the eye, on a square 8-bit image.

Each gives the picture, and how much of each pixel it hides, from 0 to 1. `zoom` is 1 for the 1024 px frame.
"""

import string

import cv2
import numpy as np

from core.values import Array
from training.common.augmentation import Random, log_uniform, smooth_noise

_INKS = np.array(
    [(255, 255, 255), (255, 255, 255), (255, 240, 60), (255, 160, 30), (90, 255, 90), (230, 30, 30), (0, 0, 0)]
)
_CHARACTERS = list(string.digits * 4 + string.ascii_letters + ".:/-_ " * 4)


def any_artefact(rng: Random, rgb: Array, zoom: float = 1) -> tuple[Array, Array]:
    kinds = (_text, _glints, _reflections, _lit_specks, _dust, _lashes, _flare, _burnt_out)
    return kinds[rng.choice(len(kinds), p=[0.18, 0.17, 0.14, 0.12, 0.12, 0.1, 0.07, 0.1])](rng, rgb, zoom)


def _text(rng: Random, rgb: Array, zoom: float) -> tuple[Array, Array]:
    side, height = len(rgb), log_uniform(rng, 9, 50) * zoom
    ink: Array = np.zeros((side, side), np.uint8)
    x, y = rng.uniform((-0.3, 0.1), (0.6, 0.9)) * side
    font, stroke = int(rng.integers(5)), int(rng.choice([1, 1, 2, 3]))
    for line in range(rng.integers(1, 4)):
        words = "".join(rng.choice(_CHARACTERS, rng.integers(2, 18)))
        scale = cv2.getFontScaleFromHeight(font, max(4, round(height)))
        cv2.putText(ink, words, (round(x), round(y + 1.5 * line * height)), font, scale, (255,), stroke, cv2.LINE_AA)
    if rng.random() < 0.4:
        ink = cv2.dilate(ink, np.ones((min(stroke, 4),) * 2))
    if rng.random() < 0.25:
        rgb, _ = _cover(rgb, cv2.dilate(ink, np.ones((4, 4))), np.zeros(3), 0.6)
    colour = rng.choice(_INKS) * rng.uniform(0.75, 1)
    return _cover(rgb, ink * min(1, rng.uniform(0.6, 1.6)), colour, log_uniform(rng, 0.3, 1.5))


def _glints(rng: Random, rgb: Array, zoom: float) -> tuple[Array, Array]:
    """The lamp's reflections in a lens or the cornea: white, alone or in a spray, some with a halo."""
    side = len(rgb)
    ink = np.zeros((side, side), np.uint8)
    middle, reach, largest = rng.uniform(0.2, 0.8, 2) * side, log_uniform(rng, 10, 90) * zoom, log_uniform(rng, 3, 35)
    for _ in range(round(log_uniform(rng, 1, 160 / largest))):
        radius = log_uniform(rng, 1.5, largest) * zoom
        axes = round(radius), round(radius * log_uniform(rng, 1, 2.5))
        centre = rng.normal(middle, reach).astype(int).tolist()
        cv2.ellipse(ink, centre, axes, rng.uniform(0, 180), 0, 360, (rng.uniform(130, 255),), -1, cv2.LINE_AA)
    ragged = np.clip(ink * (1.2 + rng.uniform(0, 0.5) * smooth_noise(rng, side, side // 5)), 0, 255)
    colour = rng.uniform((200, 225, 205), 255)
    if rng.random() < 0.5:
        rgb, _ = _cover(rgb, ragged, colour * rng.uniform(0.7, 1, 3), largest * zoom)
    return _cover(rgb, ragged, colour, log_uniform(rng, 0.6, 3) * zoom)


def _reflections(rng: Random, rgb: Array, zoom: float) -> tuple[Array, Array]:
    """The room's lamps and windows in a hand-held lens: bars and panes with straight edges."""
    ink = np.zeros(rgb.shape[:2], np.uint8)
    for _ in range(rng.integers(1, 5)):
        middle, angle = rng.uniform(0, len(rgb), 2), rng.uniform(0, 180)
        size = np.array([log_uniform(rng, 8, 80), log_uniform(rng, 2, 25)]) * zoom
        turn = cv2.getRotationMatrix2D((0, 0), -angle, 1)[:, :2]
        for pane in np.ndindex(*rng.choice([1, 1, 2, 3], 2)):
            corners = cv2.boxPoints(((middle + turn @ (1.25 * size * pane)).tolist(), size.tolist(), angle))
            cv2.fillConvexPoly(ink, corners.astype(np.int32), (rng.uniform(90, 255),), cv2.LINE_AA)
    return _shine(rgb, ink, _lamp_colour(rng), log_uniform(rng, 0.6, 3) * zoom)


def _lit_specks(rng: Random, rgb: Array, zoom: float) -> tuple[Array, Array]:
    """Dust and scratches on a lens that is lit from the side: a fine spray, thicker in places."""
    side = len(rgb)
    density = log_uniform(rng, 2e-4, 1e-2) / zoom**2 * np.exp(1.3 * smooth_noise(rng, side, 3) - 1)
    ink = (rng.random((side, side), np.float32) < density) * rng.integers(60, 256, (side, side), np.uint8)
    ink = cv2.dilate(ink, np.ones((max(1, round(rng.uniform(1.5, 4) * zoom)),) * 2))
    for _ in range(rng.integers(4)):
        scratch = rng.uniform(0, side, 2) + np.cumsum(rng.normal(0, 7 * zoom, (6, 2)), axis=0)
        cv2.polylines(ink, [scratch.astype(np.int32)], False, (rng.uniform(60, 200),), 1, cv2.LINE_AA)
    return _shine(rgb, ink, _lamp_colour(rng), log_uniform(rng, 0.6, 1.5) * zoom)


def _lamp_colour(rng: Random) -> Array:
    """White, or tinted blue or green by a lens's coating. Never the yellow of exudate."""
    return np.asarray(rng.uniform((0.25, 0.65, 0.75), 1) * log_uniform(rng, 60, 255))


def _burnt_out(rng: Random, rgb: Array, zoom: float) -> tuple[Array, Array]:
    """Flare from one side. Red and green reach the sensor's limit before blue, which leaves a yellow fringe."""
    side, angle = len(rgb), rng.uniform(0, 2 * np.pi)
    rows, columns = np.indices((side, side), np.float32)
    radius = rng.uniform(150, 600) * zoom
    x, y = side / 2 + (radius + rng.uniform(0.15, 0.45) * side) * np.array([np.cos(angle), np.sin(angle)])
    depth = (radius - np.hypot(columns - x, rows - y)) / (log_uniform(rng, 5, 60) * zoom)
    light = np.exp(np.minimum(depth + rng.uniform(0, 0.5) * smooth_noise(rng, side, int(rng.integers(4, 30))), 2))
    burnt = rgb + light[..., None] * rng.uniform((150, 130, 25), (200, 190, 110))
    return np.clip(burnt, 0, 255).astype(np.uint8), np.minimum(light, 1).astype(np.float32)


def _dust(rng: Random, rgb: Array, zoom: float) -> tuple[Array, Array]:
    """Round and soft: pale on the lens, where the flash lights it, and grey on the sensor."""
    ink = np.zeros(rgb.shape[:2], np.uint8)
    for centre in rng.integers(len(rgb), size=(rng.integers(1, 5), 2)):
        cv2.circle(ink, centre.tolist(), round(log_uniform(rng, 3, 22) * zoom), (255,), -1, cv2.LINE_AA)
    spots = cv2.GaussianBlur(ink, (0, 0), log_uniform(rng, 1, 3.5) * zoom)[..., None] / np.float32(255)
    if rng.random() < 0.7:
        changed = rgb + spots * rng.uniform(12, 70) * np.array([rng.uniform(0.6, 1), 1, rng.uniform(0.9, 1.4)])
    else:
        changed = rgb * (1 - spots * rng.uniform(0.1, 0.4))
    return np.clip(changed, 0, 255).astype(np.uint8), np.zeros(ink.shape, np.float32)


def _lashes(rng: Random, rgb: Array, zoom: float) -> tuple[Array, Array]:
    side = len(rgb)
    ink = np.zeros((side, side), np.uint8)
    heading, steps = rng.uniform(0, 2 * np.pi), np.linspace(0, 1, 12)
    for _ in range(rng.integers(1, 8)):
        angles = heading + rng.normal(0, 0.2) + rng.normal(0, 0.4) * steps
        path = np.cumsum(np.c_[np.cos(angles), np.sin(angles)], axis=0) * rng.uniform(5, 25) * zoom
        path += rng.uniform(0, side, 2) - path[6]
        width = max(1, round(log_uniform(rng, 3, 22) * zoom))
        cv2.polylines(ink, [path.astype(np.int32)], False, (rng.uniform(50, 220),), width, cv2.LINE_AA)
    colour = rng.uniform(150, 255) * rng.uniform((1, 0.8, 0.4), (1, 1, 1)) if rng.random() < 0.7 else np.full(3, 8)
    return _cover(rgb, ink, colour, log_uniform(rng, 1.5, 8) * zoom)


def _flare(rng: Random, rgb: Array, zoom: float) -> tuple[Array, Array]:
    """An arc of light, such as lies along the rim."""
    side = len(rgb)
    ink = np.zeros((side, side), np.uint8)
    radius, angle = rng.uniform(200, 520) * zoom, rng.uniform(0, 2 * np.pi)
    centre = rng.uniform(0.2, 0.8, 2) * side + radius * np.array([np.cos(angle), np.sin(angle)])
    width = round(log_uniform(rng, 6, 90) * zoom)
    cv2.circle(ink, centre.astype(int).tolist(), round(radius), (rng.uniform(80, 230),), width)
    uneven = np.clip(ink * (1 + 0.3 * smooth_noise(rng, side, int(rng.integers(3, 12)))), 0, 255)
    return _cover(rgb, uneven, rng.uniform((200, 180, 70), 255), log_uniform(rng, 2, 10) * zoom)


def _shine(rgb: Array, ink: Array, colour: Array, softness_px: float) -> tuple[Array, Array]:
    """A reflection adds its light to the retina's."""
    light = cv2.GaussianBlur(ink.astype(np.float32) / 255, (0, 0), softness_px)
    return cv2.add(rgb, cv2.merge([light * np.float32(level) for level in colour]), dtype=cv2.CV_8U), light


def _cover(rgb: Array, ink: Array, colour: Array, softness_px: float) -> tuple[Array, Array]:
    opacity = np.clip(cv2.GaussianBlur(ink.astype(np.float32) / 255, (0, 0), softness_px), 0, 1)
    layer = cv2.add(np.zeros_like(rgb), (*colour.tolist(), 0))
    return cv2.blendLinear(layer, rgb, opacity, 1 - opacity), opacity
