"""Types that every analysis shares."""

from collections.abc import Iterable
from functools import reduce
from typing import Any, Literal

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema

# OpenCV's stubs erase element types, so shapes and types are stated in docstrings.
Array = NDArray[Any]

Eye = Literal["left", "right"]
RetinalField = Literal["disc", "macula", "temporal", "other"]
Place = Literal["macula", "disc"]
Kind = Literal["fundus", "external", "other"]


def one_of(choices: Iterable[str]) -> GetPydanticSchema:
    """`Annotated[str, one_of(choices)]` is a Literal whose values are known only at run time."""
    literal = Literal[tuple(choices)]  # type: ignore[valid-type]
    return GetPydanticSchema(lambda _, handler: handler(literal))


class Frozen(BaseModel):
    """An immutable value that is stored and served as JSON."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, json_schema_serialization_defaults_required=True)


class Section(Frozen):
    """One analysis's part of a result."""

    method: str = Field(description="The method that gave this section.")
    model_version: str = Field(
        description="Changes with the method's weights and what it builds on. A lesion's names what draws its mask."
    )

    @property
    def says_nothing(self) -> bool:
        """Whether its masks are empty for want of evidence, and not because nothing is there."""
        return False

    @property
    def why_blank(self) -> str | None:
        """The code of the reason that it gives for its null figures, if it gives one."""
        return None

    def has_layer(self, name: str) -> bool:
        """Whether this one of the layers that its analysis declares was stored."""
        return True

    def reported(self, name: str) -> Any:
        """The value at a dotted path as reports give it: None if it is unknown or would mislead."""
        return reduce(lambda inner, part: inner and getattr(inner, part), name.split("."), self)


class Point(Frozen):
    """A position in the upload's pixels as displayed; (0, 0) is the centre of the top left pixel."""

    x: float
    y: float
