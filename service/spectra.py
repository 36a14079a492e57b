"""The spectrum at a pixel of a job's cube."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query

from core.spectral.cube import spectrum_at
from core.spectral.result import Spectrum
from service.access import Authenticated
from service.artifacts import JobSource

router = APIRouter(prefix="/v1/jobs/{id}", tags=["Jobs"])


@router.get("/spectrum")
async def get_spectrum(
    caller: Authenticated,
    source: JobSource,
    x: Annotated[int, Query(description="The column, from 0 at the left.")],
    y: Annotated[int, Query(description="The row, from 0 at the top.")],
) -> Spectrum:
    """The same values as `cube.npy` has at [y, x]. A pixel outside the field of view has none."""
    return await caller.compute(partial(spectrum_at, source, x, y))
