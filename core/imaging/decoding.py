"""Uploads to pixels."""

from pathlib import Path

import numpy as np
from PIL import Image

from core.imaging.photograph import Photograph


def decode(path: Path, *, min_side_px: int | None = None, frame_index: int = 0) -> Photograph:
    """Decode an upload, at reduced size where that is quicker and leaves both sides at least `min_side_px`."""
    with Image.open(path) as image:
        width, height = image.size
        if min_side_px:
            image.draft("RGB", (min_side_px, min_side_px))
        return Photograph(np.asarray(image.convert("RGB")), width, height)
