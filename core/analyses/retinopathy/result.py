"""The `retinopathy` section of a result."""

from pydantic import Field

from core.values import Section


class Retinopathy(Section):
    """Signs of diabetic retinopathy. They are not a diagnosis."""

    grade: int | None = Field(
        ge=0,
        le=4,
        description="The worst grade whose signs were found: 0 none, 1 mild, 2 moderate, 3 severe, 4 proliferative. "
        "Null whenever `referable` is.",
    )
    referable: bool | None = Field(
        description="Moderate or worse. Null when the evidence is weak or the photograph too poor to tell."
    )
    probability: float = Field(ge=0, le=1, description="That the eye has moderate retinopathy or worse.")
