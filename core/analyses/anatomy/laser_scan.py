"""Pictures from an ultra-wide-field scanner with a red and a green laser, whole or cropped, told by their colours.

Their disc can be too small to find, and a crop has a disc of the usual size. Such a picture has no blue, but nor has
one from a camera that saturates its colours, so it takes a second sign. docs/formats.md has the rate of false alarms.
"""

import numpy as np

from core.analyses.anatomy.result import Disc
from core.imaging.frame import Frame
from core.values import Array

_SIDE_PX = 128
_RIM_PX = 3
# Of the brightest green. Compression leaves this much in an empty channel.
_MOST_BLUE = 0.12
# Below this level of green, a picture lacks blue merely because it is dark.
_LEAST_GREEN = 24
# Set on the train photographs that have no blue, of which hardly any pass one of these.
_GREENER_SHARE = 0.05
_GREEN_TO_RED = 0.75
_DISC_RED = 0.93


def is_laser_scan(frame: Frame, disc: Disc | None) -> bool:
    small = frame.resized(_SIDE_PX)
    inside = small.inner_mask(_RIM_PX)
    red, green, blue = small.rgb[inside].T
    if not inside.any() or np.median(green) < _LEAST_GREEN:
        return False
    if np.quantile(blue, 0.99) > _MOST_BLUE * np.quantile(green, 0.99):
        return False
    # Each laser has its own gain. White light that leaves no blue leaves far more red than green.
    if np.mean(green > red) > _GREENER_SHARE or np.median(green) > _GREEN_TO_RED * np.median(red):
        return True
    return disc is not None and _is_dark_in_red(disc, small, inside)


def _is_dark_in_red(disc: Disc, frame: Frame, inside: Array) -> bool:
    """A flash makes the disc glow with scattered red light, which a confocal scanner shuts out."""
    (rows, columns), (row, column) = np.indices(inside.shape), frame.from_upload(disc)
    distances_dd = np.hypot(rows - row, columns - column) * frame.upload_px_per_px / disc.diameter_px
    on_disc, around = (frame.rgb[inside & part] for part in (distances_dd < 0.5, abs(distances_dd - 1.5) < 0.5))
    if not (len(on_disc) and len(around)):
        return False
    red, green, _ = np.median(on_disc, axis=0) / np.median(around, axis=0).clip(1)
    return bool(red < _DISC_RED and green > 1)
