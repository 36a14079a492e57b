"""The upload as a picture that any browser shows."""

import cv2

from core.artifacts.source import Artifact, Source
from core.imaging.resampling import resize
from core.values import Array


def pixels(source: Source, max_side: int | None) -> Array:
    size = source.size(max_side)
    return resize(source.photograph(min_side_px=min(size)).pixels, *size)


def draw_photograph(source: Source, max_side: int | None) -> Artifact:
    return jpeg(pixels(source, max_side))


def jpeg(rgb: Array) -> Artifact:
    encoded = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 92])[1]
    return Artifact.whole("image/jpeg", encoded.tobytes())
