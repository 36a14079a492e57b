"""The result of analysing one photograph."""

from pydantic import Field

from core.anatomy.result import Anatomy
from core.imaging.photograph import Light
from core.options import Analysis
from core.quality.result import Quality
from core.values import Frozen, Kind
from core.vessels.result import Vessels


class Image(Frozen):
    """The upload as displayed."""

    width: int
    height: int
    kind: Kind
    light: Light


class Skipped(Frozen):
    """An analysis that was asked for but makes no sense on this picture."""

    analysis: Analysis
    code: str
    detail: str


class Result(Frozen):
    """A section is null until it is known, when it was not asked for, and when it is listed in `skipped`."""

    image: Image
    quality: Quality
    anatomy: Anatomy | None = None
    vessels: Vessels | None = None
    skipped: tuple[Skipped, ...] = Field(default=(), description="Why a section that was asked for is null.")
