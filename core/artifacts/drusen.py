"""The photograph as one grey channel in which drusen stand out."""

import numpy as np

from core.artifacts.encoding import png
from core.artifacts.masks import spread
from core.artifacts.source import Artifact, Source
from core.imaging.frame import Frame
from core.lesions.drusen import enhancement
from core.stored import load_mask
from core.values import Array

# The retina's median is this grey, and white is nine standard deviations above it.
_RETINA_LEVEL = 75
_LEVELS_PER_SD = 20


def draw_enhanced(source: Source, max_side: int | None) -> Artifact:
    return _draw(source, max_side, paper=False)


def draw_principal_component(source: Source, max_side: int | None) -> Artifact:
    return _draw(source, max_side, paper=True)


def searched_retina_of(source: Source, frame: Frame) -> Array:
    return enhancement.searched_retina(frame, load_mask(source.files, "disc", frame.side))


def _draw(source: Source, max_side: int | None, *, paper: bool) -> Artifact:
    frame = source.working_frame()
    retina = searched_retina_of(source, frame)
    flat, spots = enhancement.flatten(frame), load_mask(source.files, "drusen", frame.side)
    if not spots.any():
        spots = enhancement.brightest_spots(flat, retina)
    image = frame.rgb if paper else flat
    colours = enhancement.Colours.of(image, spots, retina)
    standard = enhancement.project(image, colours.principal_component() if paper else colours.discriminant(), retina)
    levels = np.clip(_RETINA_LEVEL + _LEVELS_PER_SD * standard, 0, 255).astype(np.uint8)
    return png(spread(source, levels, max_side))
