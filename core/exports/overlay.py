"""The photograph with what was found drawn on it."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from core.analyses.anatomy.analysis import DISC
from core.analyses.anatomy.result import Anatomy
from core.analyses.declaration import Layer
from core.analyses.vasculature.result import Ring
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.catalogue import DECLARED
from core.pipeline.result import Result
from core.values import Array

_MAX_SIDE_PX = 2048
_DECODERS = 2
_RING_COLOUR = (215, 215, 215)
_DASH_DEG = 6


def viewing_side(max_side: int | None) -> int:
    """The longest side of a picture that is for looking at, and not for measuring."""
    return min(max_side or _MAX_SIDE_PX, _MAX_SIDE_PX)


def overlay(source: AnalysedPhotograph, max_side: int | None = None) -> Array:
    """RGB with every layer tinted or outlined, a cross around the fovea and the ring of the vessels' equivalents."""
    max_side = viewing_side(max_side)
    size = source.size(max_side)
    stroke = max(1, round(max(size) / 1000))
    result = source.result
    layers = [layer for analysis in DECLARED for layer in analysis.layers_of(result) if not _repeats(layer, result)]
    layers.sort(key=lambda layer: layer.style != "fill")
    with ThreadPoolExecutor(_DECODERS) as threads:
        pixels = threads.submit(source.pixels, max_side)
        masks = threads.map(lambda layer: source.mask(layer.name, max_side), layers)
        # Pillow's pixels are read-only.
        picture = np.require(pixels.result(), requirements=("W", "C"))
        for layer, mask in zip(layers, masks, strict=True):
            _draw_layer(picture, mask.view(np.uint8), layer, stroke)
    zoom = size[0] / source.result.image.width
    if source.result.anatomy:
        _mark_fovea(picture, source.result.anatomy, zoom, stroke)
    if source.result.vasculature and (ring := source.result.vasculature.ring):
        _mark_ring(picture, ring, zoom, stroke)
    return picture


def _repeats(layer: Layer, result: Result) -> bool:
    """The arteries and veins together are the network's vessels, whose own tint would muddy their colours."""
    return layer.name == "vessels" and bool(result.vasculature) and result.vessels.method == result.vasculature.method


def _draw_layer(picture: Array, inside: Array, layer: Layer, stroke: int) -> None:
    if layer.style == "fill":
        tinted = cv2.transform(picture, np.column_stack([0.4 * np.eye(3), np.multiply(0.6, layer.colour)]))
        cv2.copyTo(tinted, inside, picture)
    else:
        contours, _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(picture, contours, -1, layer.colour, stroke, cv2.LINE_AA)


def _mark_ring(picture: Array, ring: Ring, zoom: float, stroke: int) -> None:
    """Dashed, so that it is not taken for the outline of something found."""
    centre = round(zoom * ring.x), round(zoom * ring.y)
    for radius_px in (ring.inner_radius_px, ring.outer_radius_px):
        axes = (round(zoom * radius_px),) * 2
        for turn in range(0, 360, 2 * _DASH_DEG):
            cv2.ellipse(picture, centre, axes, turn, -_DASH_DEG / 2, _DASH_DEG / 2, _RING_COLOUR, stroke, cv2.LINE_AA)


def _mark_fovea(picture: Array, anatomy: Anatomy, zoom: float, stroke: int) -> None:
    if not anatomy.fovea:
        return
    centre = zoom * np.array([anatomy.fovea.x, anatomy.fovea.y])
    # The arms stop short of the centre, which a grader needs to see.
    arm = 0.01 * min(picture.shape[:2])
    for direction in np.array([(1, 0), (-1, 0), (0, 1), (0, -1)]):
        start, end = (np.round(centre + reach * arm * direction).astype(int).tolist() for reach in (1, 3))
        cv2.line(picture, start, end, DISC.colour, stroke, cv2.LINE_AA)
