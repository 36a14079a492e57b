"""A decoded upload."""

from dataclasses import dataclass
from typing import Literal

from core.values import Array, Eye, RetinalField

Light = Literal["colour", "grey", "red-free", "infrared", "autofluorescence"]


@dataclass(frozen=True)
class Stated:
    """What a DICOM header says about its photograph."""

    eye: Eye | None = None
    field: RetinalField | None = None
    pixel_spacing_um: float | None = None


@dataclass(frozen=True)
class Photograph:
    """Upright 8-bit RGB pixels, which may be a reduced copy of the `width` x `height` upload.

    A photograph without colour has the same values in all three channels.
    """

    pixels: Array
    width: int
    height: int
    light: Light = "colour"
    stated: Stated = Stated()

    @classmethod
    def from_pixels(cls, pixels: Array) -> "Photograph":
        return cls(pixels, width=pixels.shape[1], height=pixels.shape[0])
