"""The photograph as one grey channel in which drusen stand out."""

import cv2
import numpy as np

from core.artifacts.masks import png
from core.artifacts.source import Artifact, Source
from core.imaging.frame import WORKING_SIDE_PX, Frame, from_layer, prepare_frame, upload_mask
from core.imaging.resampling import resize
from core.lesions.drusen import enhancement
from core.stored import INSIDE, load_layer
from core.values import Array

# The retina's median is this grey, and white is nine standard deviations above it.
_RETINA_LEVEL = 75
_LEVELS_PER_SD = 20


def draw_enhanced(source: Source, max_side: int | None) -> Artifact:
    return _draw(source, max_side, paper=False)


def draw_principal_component(source: Source, max_side: int | None) -> Artifact:
    return _draw(source, max_side, paper=True)


def searched_retina_of(source: Source, frame: Frame) -> Array:
    disc = resize(load_layer(source.files, "disc"), frame.side, frame.side)
    return enhancement.searched_retina(frame, disc >= INSIDE)


def _draw(source: Source, max_side: int | None, *, paper: bool) -> Artifact:
    frame = prepare_frame(source.photograph(WORKING_SIDE_PX), WORKING_SIDE_PX, source.fov)
    retina = searched_retina_of(source, frame)
    flat, spots = enhancement.flatten(frame), load_layer(source.files, "drusen") >= INSIDE
    if not spots.any():
        spots = enhancement.brightest_spots(flat, retina)
    image = frame.rgb if paper else flat
    colours = enhancement.Colours.of(image, spots, retina)
    standard = enhancement.project(image, colours.principal_component() if paper else colours.discriminant(), retina)
    levels = np.clip(_RETINA_LEVEL + _LEVELS_PER_SD * standard, 0, 255).astype(np.uint8)
    size = source.size(max_side)
    return png(cv2.copyTo(from_layer(levels, source.fov, size), upload_mask(source.fov, size).view(np.uint8)))
