"""Accepting a clinic's cubes for a spectral model."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from clinical.fields import SpectralModelFields
from core.analyses.spectral.measurements import Measurement, check, pair_in_order
from store.errors import RefusedError
from store.kinds import SPECTRAL_MODEL
from store.records import Draft, Urgency, list_records
from store.store import Store

_FILE_FIELDS = ("cubes", "images", "masks")
# Every clinic's models share one training process, and each may hold gigabytes.
_MAX_QUEUED = 8


def draft_model(store: Store, clinic: str, files: Mapping[str, Sequence[Path]], fields: SpectralModelFields) -> Draft:
    """Check the headers of the `cubes`, `images` and `masks` in `files`, and draft their model."""
    named = {f"{field}-{n:03}": path for field in _FILE_FIELDS for n, path in enumerate(files[field])}
    check(measurements_of(named))
    with store.read() as connection:
        if len(list_records(connection, clinic, SPECTRAL_MODEL, limit=_MAX_QUEUED, status="queued")) == _MAX_QUEUED:
            raise RefusedError("queue_full", f"{_MAX_QUEUED} of the clinic's spectral models are already waiting.")
    return Draft(
        kind=SPECTRAL_MODEL,
        clinic=clinic,
        input=fields,
        lane="training",
        urgency=Urgency.BATCH,
        files=named,
    )


def measurements_of(named: Mapping[str, Path]) -> list[Measurement]:
    return pair_in_order(*([named[name] for name in sorted(named) if name.startswith(field)] for field in _FILE_FIELDS))
