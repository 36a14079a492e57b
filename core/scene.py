"""What the detailed analyses are given."""

from dataclasses import dataclass

from core.anatomy.result import Anatomy
from core.imaging.frame import Frame
from core.quality.result import Quality
from core.values import Array


@dataclass(frozen=True)
class Scene:
    """A colour fundus photograph's working frame, with boolean `disc` and `vessels` layers of the same side."""

    frame: Frame
    anatomy: Anatomy
    quality: Quality
    disc: Array
    vessels: Array
    pixel_spacing_um: float | None = None
