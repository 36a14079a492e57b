"""What an analysis declares. Requests, results, artifacts, exports and the console all follow from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from pydantic import Field, computed_field

from core.analyses.codes import UNDETERMINED, Answer, Code, Unit
from core.analyses.obstacles import Obstacle
from core.analyses.scene import Scene
from core.imaging.stored import Draw, Files
from core.values import Frozen, Section

SectionT = TypeVar("SectionT", bound=Section)
Group = Literal["photograph", "anatomy", "lesions", "disease", "spectra"]


class Option(Frozen):
    """A field of a request, and a flag of the command line."""

    name: str
    label: str
    choices: dict[str, str] = Field(description="Each value, with its label.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def default(self) -> str:
        return next(iter(self.choices))


class Layer(Frozen):
    """A mask that an analysis keeps."""

    name: str
    label: str
    colour: tuple[int, int, int] = Field(description="Red, green and blue in every overlay.")
    code: Code
    kind: Literal["structure", "lesion"]
    style: Literal["outline", "fill"] = "outline"
    has_probability: bool = Field(default=False, exclude=True)

    @computed_field(description="The name of the mask among a job's artifacts.")  # type: ignore[prop-decorator]
    @property
    def artifact(self) -> str:
        return f"{self.name.replace('_', '-')}.png"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def probability_artifact(self) -> str | None:
        return self.artifact.replace(".png", "-probability.png") if self.has_probability else None


class Measurement(Frozen):
    """A number with a `unit`, or one of several `answers`."""

    name: str = Field(description="Its place in the result's section, with a dot between levels.")
    label: str
    code: Code
    unit: Unit | None = None
    answers: tuple[Answer, ...] = ()
    estimated_code: Code | None = Field(default=None, description="Replaces `code` when the scale is estimated.")
    column: str | None = Field(default=None, exclude=True, description="In tables, if not named after its section.")
    headline: bool = Field(default=False, exclude=True, description="A figure that earns a line on a visit's report.")
    compared: bool = Field(default=False, exclude=True, description="A figure that a comparison of two visits gives.")
    local: bool = Field(
        default=False, exclude=True, description="It is about one place: a photograph of that settles it for the eye."
    )

    def answer(self, value: Any) -> Code:
        return next((each.code for each in self.answers if each.value == value), UNDETERMINED)


@dataclass(frozen=True, kw_only=True)
class Declaration(Generic[SectionT]):
    """A section of the result. `code` says what it is about."""

    name: str
    label: str
    group: Group
    code: Code
    section: type[SectionT]
    options: tuple[Option, ...] = ()
    layers: tuple[Layer, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    artifacts: Callable[[SectionT], Mapping[str, Draw]] = lambda section: {}
    """Files to offer besides the layers' masks."""

    def of(self, result: Frozen) -> SectionT | None:
        section: SectionT | None = getattr(result, self.name)
        return section

    def layers_of(self, result: Frozen) -> tuple[Layer, ...]:
        """Those of its layers that this result has."""
        section = self.of(result)
        return tuple(layer for layer in self.layers if section and section.has_layer(layer.name))


@dataclass(frozen=True)
class Task:
    """What one run of an analysis is given, besides the scene."""

    choices: Mapping[str, str]
    """The value of each of its options."""
    needed: Files
    """The files of the analyses that it needs."""
    clinics_model: bytes | None = None
    """The model that the request named, if it named one."""


@dataclass(frozen=True, kw_only=True)
class Analysis(Declaration[SectionT]):
    """An analysis of the second stage.

    `run` gives the section, whose `model_version` names its weights, and the files to keep, among them one for each
    layer. What it `needs` runs first, even when nobody asked for that. The first of its `obstacles` to apply skips it.
    """

    run: Callable[[Scene, Task], tuple[SectionT, Files]]
    needs: tuple["Analysis[Any]", ...] = ()
    obstacles: tuple[Obstacle, ...] = ()
    keeps_version: bool = False
    """Its `model_version` names a model that users manage, so the pipeline adds nothing to it."""
