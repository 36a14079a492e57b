"""DICOM's run-length frames (PS3.5, Annex G): a PackBits segment for each byte of each sample, high byte first.

pydicom expands a segment whole before it looks at its length. Pillow stops at the size that it is asked for.
"""

import struct
from itertools import pairwise

import numpy as np
from PIL import Image

from core.imaging.refusals import damaged
from core.values import Array

_HEADER = struct.Struct("<16I")
# Two bytes hold a run of 1 to 128 values.
_LONGEST_RUN = 128


def segments_of(frame: bytes, size: tuple[int, int], count: int) -> list[memoryview]:
    """The frame's `count` segments, if each has a length that a (width, height) picture's could have."""
    stated_count, *offsets = _HEADER.unpack_from(frame)
    if stated_count != count:
        raise damaged("its RLE data does not hold the samples that its DICOM header states")
    segments = [memoryview(frame)[start:end] for start, end in pairwise([*offsets[:count], len(frame)])]
    width, height = size
    if not all(2 * width * height / _LONGEST_RUN <= len(each) <= 2 * width * (height + 1) for each in segments):
        raise damaged("its RLE data is not of the size that its DICOM header states")
    return segments


def expand(segments: list[memoryview], size: tuple[int, int]) -> bytes:
    """The frame as it would be stored uncompressed, if `segments` come in the order of a pixel's bytes."""
    return np.stack([_expand_segment(segment, *size) for segment in segments], axis=-1).tobytes()


def _expand_segment(segment: memoryview, width: int, height: int) -> Array:
    # Encoders pad a little. A whole row more means that the header's size is not the picture's.
    if _unpacked(segment, width * (height + 1)) is not None:
        raise damaged("its RLE data expands past the size that its DICOM header states")
    values = _unpacked(segment, width * height)
    if values is None:
        raise damaged("part of its picture data is lost")
    return values


def _unpacked(segment: memoryview, length: int) -> Array | None:
    """The first `length` values, if there are so many."""
    try:
        # As one row, since Pillow cuts a run at the end of a row and some encoders do not.
        return np.asarray(Image.frombytes("L", (length, 1), segment, "packbits", "L")).ravel()
    except ValueError:
        return None
