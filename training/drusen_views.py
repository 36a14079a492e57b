"""Draws the drusen networks' examples: whole photographs, since a label says nothing of where the drusen are."""

import cv2
import numpy as np

from core.lesions.drusen.network import CELL_PX, SIDE_PX, contrast_of, seen_cells
from core.values import Array
from training import augmentation
from training.augmentation import Random, choose, log_uniform, random_view, warp
from training.drusen_data import Photograph, Pool
from training.drusen_painting import paint_drusen, paint_dust
from training.loop import Example

_CELLS = SIDE_PX // CELL_PX
_WINDOW_PX = 128
_CLEAR_BELOW = 0.3
_PAINTED_SHARE, _DUSTY_SHARE = 0.5, 0.15
_PAINTED_PROBABILITY = 0.92
# Few cells show drusen, so each weighs more than a clear one.
_DISEASED_WEIGHT = 15


def draw(pools: list[Pool], rng: Random) -> Example:
    """The input; its probability and the cells that this is of; each cell's probability and weight; spots, if known."""
    source = choose(rng, pools)
    assert source.probability is not None
    view = random_view(rng, SIDE_PX / 2 + rng.uniform(-16, 16, 2), SIDE_PX, zoom=log_uniform(rng, 0.9, 1.12))
    # Linear interpolation would dim the smallest drusen.
    rgb = cv2.warpAffine(source.frame.rgb, view, (SIDE_PX, SIDE_PX), flags=cv2.INTER_CUBIC)
    mask = warp(source.frame.mask, view, SIDE_PX)
    clear = source.probability < _CLEAR_BELOW
    judged, cells = seen_cells(mask).copy(), _warp_cells(source, view)
    known_cells = judged & (clear or source.cells is not None)

    spots = np.zeros(mask.shape, np.uint8)
    if clear and rng.random() < _PAINTED_SHARE:
        window = _window(rng)
        rgb[window], cover = paint_drusen(rng, rgb[window], gain=source.gain)
        spots[window] = np.round(255 * cover * mask[window])
        painted = cv2.resize(spots, cells.shape, interpolation=cv2.INTER_AREA) > 4
        near, around = (cv2.dilate(painted.view(np.uint8), np.ones((side, side))).view(bool) for side in (3, 9))
        cells[near] = _PAINTED_PROBABILITY
        known_cells &= near | ~around
        judged &= ~around
    if rng.random() < _DUSTY_SHARE:
        window = _window(rng)
        rgb[window] = paint_dust(rng, rgb[window])

    rgb = augmentation.resample(rng, augmentation.recolour(rng, rgb, strength=0.7), strength=0.4)
    image = contrast_of(rgb, mask)
    image *= np.float32(source.gain * log_uniform(rng, 0.75, 1.35))
    weight = known_cells * (1 + _DISEASED_WEIGHT * cells)
    # In an eye with drusen, any pixel that is brighter than its background may be one.
    known_spots = (image[..., 1] <= 0) | clear
    return image, np.array(source.probability, np.float32), judged, cells, weight, spots, known_spots


def _warp_cells(source: Photograph, view: Array) -> Array:
    if source.cells is None:
        return np.zeros((_CELLS, _CELLS), np.float32)
    first_centre = np.full(2, (CELL_PX - 1) / 2)
    shift = (view[:, :2] @ first_centre + view[:, 2] - first_centre) / CELL_PX
    return warp(source.cells, np.column_stack([view[:, :2], shift]), _CELLS)


def _window(rng: Random) -> tuple[slice, slice]:
    top, left = rng.integers(_WINDOW_PX // 3, SIDE_PX - 4 * _WINDOW_PX // 3, 2)
    return np.s_[top : top + _WINDOW_PX, left : left + _WINDOW_PX]
