"""Turns ordinary photographs into the pictures that the head must recognise, and into those that it must let pass."""

from collections.abc import Sequence

import cv2
import numpy as np

from core.imaging.frame import Frame
from core.imaging.resampling import masked_blur, resize
from core.values import Array
from training.common.augmentation import Random, log_uniform, random_view, smooth_noise, warp

# Swapping green and blue alone is left out: it gives the pink of several real cameras.
_ORDERS = ((2, 1, 0), (2, 1, 0), (2, 1, 0), (2, 1, 0), (1, 0, 2), (1, 2, 0), (2, 0, 1))
_LAYOUTS = ((1, 2), (1, 2), (1, 2), (1, 2), (2, 1), (2, 2), (1, 3), (2, 3))


def reframed(rng: Random, frame: Frame) -> Frame:
    """The frame as it is, or a narrower view of any part of it, round or without a border."""
    if rng.random() < 0.6:
        return frame
    side, zoom = frame.side, rng.uniform(1.4, 2)
    centre = side * (0.5 + rng.uniform(-1, 1, 2) * max(0, 0.33 - 0.5 / zoom))
    view = random_view(rng, centre, side, zoom=zoom, max_turn_deg=30)
    mask = warp(frame.mask, view, side)
    if rng.random() < 0.4:
        mask &= cv2.circle(np.zeros((side, side), np.uint8), (side // 2, side // 2), side // 2 - 1, (1,), -1) > 0
    return Frame(warp(frame.rgb, view, side) * mask[..., None], mask, frame.fov)


def false_colour(rng: Random, rgb: Array) -> Array:
    """Channels in the wrong order, RGB taken for YCbCr or the other way round, or a negative."""
    style = rng.random()
    if style < 0.8:
        return np.ascontiguousarray(rgb[..., _ORDERS[rng.integers(len(_ORDERS))]])
    if style < 0.88:
        return np.ascontiguousarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)[..., (0, 2, 1)])
    if style < 0.96:
        return cv2.cvtColor(np.ascontiguousarray(rgb[..., (0, 2, 1)]), cv2.COLOR_YCrCb2RGB)
    return 255 - rgb


def reflectance_scan(rng: Random, frame: Frame) -> Array:
    """A grey picture with dark vessels: red-free, red, infrared or autofluorescence, at any contrast."""
    grey = frame.rgb @ rng.dirichlet((0.7, 1.5, 0.15)).astype(np.float32) + 4
    relief = grey / masked_blur(grey, frame.mask, frame.side * log_uniform(rng, 0.03, 0.5)).clip(4)
    if rng.random() < 0.3:
        # Autofluorescence and some infrared show the disc dark, and deposits bright.
        relief = np.minimum(relief, 2.3 - relief) * (1 + rng.uniform(0, 0.5) * _patches(rng, frame.side, 20, 2))
    return _exposed(rng, relief.clip(0.05) ** log_uniform(rng, 0.8, 3), frame.mask, level=log_uniform(rng, 40, 190))


def angiogram(rng: Random, frame: Frame, vessels: Array | None) -> Array:
    """Dye in the vessels over a mottled choroid, with leaks and dark patches. `vessels` is a 0-255 layer, if marked."""
    side, green = frame.side, frame.rgb[..., 1].astype(np.float32) + 4
    smooth = cv2.GaussianBlur(green, (0, 0), 0.8)
    closed = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13)))
    darkness = (1 - smooth / closed) * frame.inner_mask(4)
    floor, top = np.quantile(darkness[frame.mask], (0.6, 0.985))
    dye = np.clip((darkness - floor) / (top - floor + 1e-4), 0, 1.3)
    if vessels is not None:
        dye = rng.uniform(0, 0.4) * dye + cv2.GaussianBlur(vessels.astype(np.float32), (0, 0), 0.7) / 255
    if rng.random() < 0.2:
        # Early on, only the arteries have filled.
        dye = dye * np.clip(0.7 + smooth_noise(rng, side, 8), -0.15, 1)
    choroid = (closed / masked_blur(closed, frame.mask, side / 4).clip(4)) ** rng.uniform(-1, 2)
    choroid *= np.exp(sum(rng.uniform(0, 0.15) * smooth_noise(rng, side, cells) for cells in (4, 14, 50, 160)))
    choroid *= 1 - rng.choice([0, 0.8]) * _patches(rng, side, int(log_uniform(rng, 4, 25)), 1.2)
    leaks = rng.choice([0, 0, rng.uniform(0.5, 2)]) * _patches(rng, side, int(log_uniform(rng, 6, 120)), 1.8)
    glow = choroid + leaks + log_uniform(rng, 0.6, 4) * dye
    return _exposed(rng, glow, frame.mask, level=log_uniform(rng, 25, 140))


def montage(rng: Random, frames: Sequence[Frame]) -> Array:
    """Photographs in rows and columns that touch, overlap or share a backdrop, so that they make one field of view."""
    (rows, columns), side = _LAYOUTS[rng.integers(len(_LAYOUTS))], frames[0].side
    backdrop = np.zeros(3) if rng.random() < 0.7 else rng.uniform(0, 255, rng.choice([1, 3]))
    trim = round(side * rng.choice([0.01, rng.uniform(0.01, 0.06), rng.uniform(0.15, 0.2)]))
    cut = np.s_[trim:-trim, trim:-trim] if rng.random() < 0.6 else np.s_[:, trim:-trim]
    tiles = []
    for index in range(rows * columns):
        frame = frames[index % len(frames)]
        tile = np.where(frame.mask[..., None], frame.rgb, backdrop.astype(np.uint8))[cut]
        tiles.append(tile[:, ::-1] if rng.random() < 0.5 else tile)
    whole = np.vstack([np.hstack(tiles[row * columns :][:columns]) for row in range(rows)])
    shrink = side / max(whole.shape)
    return resize(whole, round(whole.shape[1] * shrink), round(whole.shape[0] * shrink))


def matching_pair(rng: Random, frame: Frame) -> Array:
    """A patient's two eyes, cropped and joined. They are so alike that the seam may not show."""
    trim = round(frame.side * rng.uniform(0.14, 0.22))
    one = frame.rgb[trim:-trim, trim:-trim]
    other = np.roll(frame.rgb, rng.integers(-trim // 3, trim // 3) * rng.integers(2), axis=0)[trim:-trim, trim:-trim]
    return np.hstack([one, other[:, ::-1]] if rng.random() < 0.5 else [other[:, ::-1], one])


def lone_eye(rng: Random, frame: Frame) -> Array:
    """One photograph in a montage's outward form: a borderless strip, or on a wide backdrop of any colour."""
    side = frame.side
    if rng.random() < 0.55:
        width = round(side * rng.uniform(0.7, 0.85))
        left, top = (side - width) // 2, round((side - width / rng.uniform(1.2, 2.2)) / 2)
        strip = frame.rgb[top:-top, left:-left]
        return strip if rng.random() < 0.8 else strip.transpose(1, 0, 2)
    backdrop = np.full((side, round(side * rng.uniform(1, 2)), 3), rng.integers(256, size=3), np.uint8)
    left = int(rng.integers(backdrop.shape[1] - side + 1))
    backdrop[:, left : left + side][frame.mask] = frame.rgb[frame.mask]
    return backdrop


def _patches(rng: Random, side: int, cells: int, rarity: float) -> Array:
    return np.asarray(np.clip(2 * (smooth_noise(rng, side, cells) - rarity), 0, 1))


def _exposed(rng: Random, light: Array, mask: Array, *, level: float) -> Array:
    """Grey RGB whose median is `level`, with a scanner's vignetting and grain."""
    side = len(light)
    radius = np.hypot(*(np.indices((side, side), np.float32) * 2 / side - 1))
    light = light * np.exp(-rng.uniform(0, 0.7) * radius**2)
    grain = 1 + rng.choice([0, rng.uniform(0, 0.15)]) * rng.standard_normal((side, side), np.float32)
    grey = np.clip(light * grain * level / max(float(np.median(light[mask])), 1e-3), 0, 255).astype(np.uint8)
    return np.dstack([grey * mask] * 3)
