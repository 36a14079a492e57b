"""The `vasculature` section of a result."""

from typing import Literal

from pydantic import Field

from core.values import Frozen, Point, Section

Cause = Literal["too_poor", "field_unseen", "no_disc", "disc_cut", "ring_unseen", "too_few_vessels", "doubtful_labels"]
_DETAILS: dict[Cause, str] = {
    "too_poor": "The photograph is too poor to measure its vessels.",
    "field_unseen": "Less than half of the photograph's circle can be read.",
    "no_disc": "The optic disc is not in the photograph, so there is no ring to measure in.",
    "disc_cut": "The edge of the photograph cuts the optic disc, so the measuring ring cannot be placed.",
    "ring_unseen": "Less than half of the measuring ring around the optic disc can be read.",
    "too_few_vessels": "Too few arteries or veins were found.",
    "doubtful_labels": "The widest vessels cannot be told apart surely as arteries and veins.",
}


class Blank(Frozen):
    """Why some figures are null."""

    code: Cause
    detail: str

    @classmethod
    def of(cls, code: Cause) -> "Blank":
        return cls(code=code, detail=_DETAILS[code])


class Ring(Point):
    """Where the equivalents are measured: from half a disc diameter to a whole one beyond the disc's edge."""

    inner_radius_px: float
    outer_radius_px: float
    seen: float = Field(ge=0, le=1, description="The share of it that is in the photograph and can be read.")


class Tree(Frozen):
    """The arteries or the veins, in all of the photograph that can be read."""

    width_um: float | None = Field(default=None, description="The segments' mean width, weighted by length.")
    tortuosity: float | None = Field(default=None, description="The segments' arc over chord, weighted by length.")
    density: float | None = Field(default=None, description="The share of the retina that they cover.")
    fractal_dimension: float | None = Field(default=None, description="Of the centre lines, by box counting.")


class Figures(Frozen):
    """What is measured on the masks of the arteries and the veins."""

    crae_um: float | None = Field(default=None, description="Knudtson's central retinal artery equivalent.")
    crve_um: float | None = Field(default=None, description="Knudtson's central retinal vein equivalent.")
    avr: float | None = Field(default=None, description="The artery-to-vein ratio: `crae_um` over `crve_um`.")
    arteries: Tree = Tree()
    veins: Tree = Tree()
    ring: Ring | None = Field(default=None, description="Null without a sound disc, and in a poor photograph.")
    reason: Blank | None = Field(default=None, description="The first reason for which any figure is null.")


class Vasculature(Figures, Section):
    """The arteries and veins, whose masks are `arteries.png` and `veins.png`."""

    @property
    def why_blank(self) -> str | None:
        return self.reason.code if self.reason else None
