"""Jobs: analysing a photograph in two steps, and opening it again afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from clinical.jobs import SPECTRAL_MODEL_FILE, UPLOAD, JobInput, state_of, usable_model
from clinical.progress import job_advanced
from clinical.summing import calibration_for
from core.errors import AnalysisError
from core.pipeline import running
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.options import Options
from core.pipeline.result import Result
from core.pipeline.triage_rule import calibrated
from store.errors import RefusedError
from store.records import Record, Urgency
from store.store import Store
from store.transaction import Transaction
from worker.steps import Outcome


def analyse(store: Store, job: Record) -> Outcome:
    """The verdict first. The rest is a step of its own, so that other photographs' verdicts can go in between."""
    given = JobInput.model_validate(job.input)
    with store.scratch() as scratch:
        upload = store.storage.local_path(job.files[UPLOAD], scratch)
        if job.result is None:
            return _verdict_outcome(job, running.assess(upload, given.options), given.options)
        assessed = running.ResultWithFiles(Result.model_validate(job.result), store.files_of(job))
        model = None
        try:
            if given.spectral_model:
                model = store.files_of(usable_model(store, job.clinic, job.site, given.spectral_model))[
                    SPECTRAL_MODEL_FILE
                ]
        except RefusedError as error:
            assessed = assessed.failing("spectral", AnalysisError(error.code, error.message))
        made = running.examine(upload, given.options, assessed, spectral_model=model)
    ended = Outcome.failure(made.error.code, made.error.message) if made.error else Outcome()
    with store.read() as connection:
        return replace(ended, result=calibrated(made.result, calibration_for(connection, job)), files=made.files)


def saved(transaction: Transaction, job: Record, outcome: Outcome) -> None:
    if (gave_verdict := "verdict" in outcome.columns) or job.ended:
        job_advanced(transaction, job, gave_verdict=gave_verdict)


@contextmanager
def open_source(store: Store, job: Record) -> Iterator[AnalysedPhotograph]:
    """A stored job as core's artifacts and tools take it."""
    if job.result is None:
        raise RefusedError("not_ready", f"The job has no result: it is {job.status}.")
    with store.scratch() as scratch:
        yield AnalysedPhotograph(
            upload=cache(lambda: store.storage.local_path(job.files[UPLOAD], scratch)),
            options=JobInput.model_validate(job.input).options,
            result=Result.model_validate(job.result),
            files=store.files_of(job),
            analysed_at=job.created_at,
            scratch=scratch,
            header_version=state_of(job).header_version,
        )


def _verdict_outcome(job: Record, assessed: running.ResultWithFiles, options: Options) -> Outcome:
    more = running.needs_examining(assessed.result, options)
    return Outcome(
        status="running" if more else "succeeded",
        again_in_s=0 if more else None,
        result=assessed.result,
        files=assessed.files,
        columns={"verdict": assessed.result.quality.verdict, "urgency": max(job.urgency, Urgency.NORMAL.value)},
    )
