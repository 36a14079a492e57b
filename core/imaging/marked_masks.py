"""Reads a user's mask, as annotation tools and public data sets save them."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from core.errors import AnalysisError
from core.imaging.mask_classes import MOST_CLASSES, Choose, of_classes
from core.imaging.refusals import failures_as_damage
from core.values import Array

_FORMATS = ("PNG", "TIFF", "GIF", "BMP", "JPEG", "PPM", "WEBP", "JPEG2000")
_MOST_GREY_SHARE = 0.2
_STRIP_ROWS = 128


def read_mask(path: Path, size: tuple[int, int], *, name: str, choose: Choose | None = None) -> Array:
    """A boolean mask that must be (width, height) as displayed. `name` is what the user knows the file as.

    Of several classes, all are marks unless `choose` picks among them.
    """
    with failures_as_damage():
        try:
            image = Image.open(path, formats=_FORMATS)
        except UnidentifiedImageError:
            raise AnalysisError("unsupported_format", f"`{name}` is not a picture. Send a mask as PNG.") from None
        with image:
            if image.format != "MPO" and getattr(image, "is_animated", False):
                raise AnalysisError("not_a_mask", f"`{name}` holds several pictures. Send one.")
            # The size is checked before any pixel is decoded.
            if sorted(image.size) == sorted(size):
                ImageOps.exif_transpose(image, in_place=True)
            if image.size != size:
                sizes = f"{image.width} x {image.height} pixels, but the photograph is {size[0]} x {size[1]}"
                raise AnalysisError("mask_size_mismatch", f"`{name}` is {sizes}.")
            is_lossy = image.format in ("JPEG", "MPO") or image.info.get("compression") == "jpeg"
            marked = _marked(_levels(image), name, is_lossy=is_lossy)
            if choose is None:
                return marked
            mode = image.mode if image.mode.startswith(("I", "F", "1")) else "L" if image.mode[0] == "L" else "RGB"
            return of_classes(marked, partial(_strips, image, mode), choose, is_soft=is_lossy)


def marks_in(values: Array, *, name: str) -> Array:
    """The same from an array of numbers, with or without channels."""
    return _marked(_in_8_bits(np.atleast_3d(values).max(axis=2)), name, is_lossy=False)


def _marked(levels: Array, name: str, *, is_lossy: bool) -> Array:
    counts = cv2.calcHist([levels], [0], None, [256], [0, 256]).ravel()
    used = np.flatnonzero(counts)
    # A fine JPEG rings by only a few levels, which would pass for classes.
    if len(used) <= MOST_CLASSES and not is_lossy:
        return levels > 0
    top = int(used[-1])
    if len(used) > MOST_CLASSES and counts[top // 4 : 3 * top // 4].sum() > _MOST_GREY_SHARE * levels.size:
        raise AnalysisError("not_a_mask", f"`{name}` is shaded like a photograph. A mask is black outside its marks.")
    return levels > top // 2


def _in_8_bits(values: Array, top: float | None = None) -> Array:
    deep = _positive(values)
    return np.ascontiguousarray(np.ceil(deep / (top or deep.max() or 1) * 255), np.uint8)


def _positive(values: Array) -> Array:
    return np.asarray(np.nan_to_num(values.astype(np.float32), copy=False, posinf=0).clip(0, None))


def _levels(image: Image.Image) -> Array:
    """How strongly each pixel is marked, in 8 bits."""
    if image.mode.startswith(("I", "F")):
        top = max(_positive(strip).max() for strip in _strips(image, image.mode))
        return np.concatenate([_in_8_bits(strip, top) for strip in _strips(image, image.mode)])
    if image.mode in ("1", "L") and not image.has_transparency_data:
        return np.concatenate(list(_strips(image, "L")))
    shown = np.concatenate([_shown(*cv2.split(strip)) for strip in _strips(image, "RGBA")])
    if shown.any():
        return shown
    # Black on a transparent layer is a mark too.
    alpha = np.concatenate([strip[..., 3].copy() for strip in _strips(image, "RGBA")])
    return shown if alpha.all() else alpha


def _shown(red: Array, green: Array, blue: Array, alpha: Array) -> Array:
    return cv2.multiply(np.maximum(np.maximum(red, green), blue), alpha, scale=1 / 255)


def _strips(image: Image.Image, mode: str) -> Iterator[Array]:
    """A few kilobytes of PNG can stand for 64 megapixels, so no deep copy is made of the whole."""
    for top in range(0, image.height, _STRIP_ROWS):
        yield np.asarray(image.crop((0, top, image.width, min(top + _STRIP_ROWS, image.height))).convert(mode))
