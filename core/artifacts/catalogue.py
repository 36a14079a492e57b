"""Which artifacts a result has."""

from functools import partial

from core.artifacts import masks
from core.artifacts.source import Draw
from core.result import Result


def artifacts_of(result: Result) -> dict[str, Draw]:
    """Each artifact's name, and the function that draws it."""
    offered: dict[str, Draw] = {"fov.png": masks.draw_field_of_view}
    if result.vessels:
        offered["vessels.png"] = partial(masks.draw_mask, "vessels")
    return offered
