"""Masks and probability maps at the upload's size."""

import cv2
import numpy as np

from core.artifacts.source import Artifact, Source
from core.imaging.frame import from_layer, upload_mask
from core.stored import INSIDE, load_layer
from core.values import Array


def levels(source: Source, layer: str, max_side: int | None = None) -> Array:
    """A stored layer over the upload, from 0 to 255."""
    return spread(source, load_layer(source.files, layer), max_side)


def spread(source: Source, layer: Array, max_side: int | None) -> Array:
    """A layer over the upload, and zero outside the field of view."""
    size = source.size(max_side)
    return cv2.copyTo(from_layer(layer, source.fov, size), upload_mask(source.fov, size).view(np.uint8))


def mask(source: Source, layer: str, max_side: int | None = None) -> Array:
    return levels(source, layer, max_side) >= INSIDE


def draw_field_of_view(source: Source, max_side: int | None) -> Artifact:
    return _mask_png(upload_mask(source.fov, source.size(max_side)))


def draw_mask(layer: str, source: Source, max_side: int | None) -> Artifact:
    return _mask_png(mask(source, layer, max_side))


def draw_levels(layer: str, source: Source, max_side: int | None) -> Artifact:
    return png(levels(source, layer, max_side))


def png(image: Array, *flags: int) -> Artifact:
    """A grey or RGB image as PNG."""
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return Artifact.whole("image/png", cv2.imencode(".png", pixels, flags)[1].tobytes())


def _mask_png(inside: Array) -> Artifact:
    return png(inside.view(np.uint8), cv2.IMWRITE_PNG_BILEVEL, 1)
