"""The `anatomy` section of a result."""

from typing import Literal

from pydantic import Field

from core.values import Eye, Frozen, Place, Point, RetinalField, Section


class Disc(Point):
    """The optic disc's centre, and the diameter of a circle of its area. Both are the whole disc's, even where cut."""

    diameter_px: float
    in_view: float | None = Field(
        default=None, description="The share of the disc inside the field of view. Under 1, the rest is estimated."
    )


class Conflict(Frozen):
    """A label that the photograph contradicts."""

    subject: Literal["eye", "field"]
    source: Literal["request", "dicom"]
    stated: str
    found: str


class Anatomy(Section):
    """Where the landmarks are and what they imply. Anything unseen or uncertain is null."""

    eye: Eye | None = None
    field: RetinalField | None = None
    disc: Disc | None = None
    fovea: Point | None = None
    wide_field: bool = Field(
        default=False, description="The disc is too small for a 30 to 50 degree camera, or it is a laser scan."
    )
    shows: tuple[Place, ...] | None = Field(default=None, description="The places that are wholly in view.")
    adequate_as: tuple[Place, ...] = Field(
        default=(),
        description="The fields that it can serve as: their landmark is over 2 DD from the edge, or within 1 DD of the "
        "middle.",
    )
    conflicts: tuple[Conflict, ...] = ()
