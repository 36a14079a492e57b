"""Spectral models: training on a clinic's cubes."""

from clinical.fields import SpectralModelFields
from clinical.jobs import SPECTRAL_MODEL_FILE
from clinical.spectral_models import measurements_of
from core.analyses.spectral.training import train
from store.errors import RefusedError
from store.records import Record, get_record
from store.store import Store
from worker.steps import Outcome


def train_model(store: Store, record: Record) -> Outcome:
    def stop_if_unwanted(_: float) -> None:
        with store.read() as connection:
            current = get_record(connection, record.id)
        if current is None or current.attempt != record.attempt:
            raise RefusedError("conflict", "The training was canceled.")

    with store.scratch() as scratch:
        paths = {name: store.storage.local_path(key, scratch) for name, key in record.files.items()}
        report, content = train(
            measurements_of(paths), SpectralModelFields.model_validate(record.input), stop_if_unwanted
        )
    return Outcome(result=report, files={SPECTRAL_MODEL_FILE: content})
