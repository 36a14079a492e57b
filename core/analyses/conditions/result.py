"""The `conditions` section of a result."""

from typing import TYPE_CHECKING, Any

from pydantic import Field, create_model

from core.analyses.conditions.catalogue import CONDITIONS
from core.values import Frozen, Section


class Condition(Frozen):
    """Whether the photograph shows signs of one condition."""

    present: bool | None = Field(
        description="Null when the signs are weak, the photograph is too poor or does not show the place, or it shows "
        "disease that could not be named."
    )
    probability: float = Field(ge=0, le=1)


if TYPE_CHECKING:

    class _Named(Section):
        def __init__(self, **fields: Any) -> None: ...

        def __getattr__(self, condition: str) -> Any: ...

else:
    _Named = create_model(
        "NamedConditions",
        __base__=Section,
        **{each.name: (Condition | None, Field(None, description=f"{each.code.meaning}.")) for each in CONDITIONS},
    )


class Conditions(_Named):
    """Signs of other disease. They are not a diagnosis. A condition is null if the model did not look for it."""

    emergency: Condition | None = Field(
        default=None, description="Anything that is `urgent`, named or not, severe retinopathy included."
    )
    abnormal: Condition = Field(description="Any disease that needs a doctor, named or not, retinopathy included.")
    has_attention: bool = Field(default=False, description="`attention.png` shows where something was suspected.")

    def has_layer(self, name: str) -> bool:
        return self.has_attention
