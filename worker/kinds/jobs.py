"""Jobs: analysing a photograph in steps, and opening it again afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from clinical.jobs import SPECTRAL_MODEL_FILE, UPLOAD, JobInput, input_of, state_of, usable_model
from clinical.progress import job_advanced
from clinical.summing import calibration_for
from core.analyses.scene import Scene
from core.errors import AnalysisError
from core.pipeline import running
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.options import Options
from core.pipeline.result import Result
from core.pipeline.triage_rule import asks_for_triage, calibrated
from store.errors import RefusedError
from store.records import Record, Urgency
from store.store import Store
from store.transaction import Transaction
from worker.steps import Outcome

# The triage does not use these, so a patient need not wait for them.
_AFTER_TRIAGE = ("vessels", "vasculature", "spectral")
# A job's last step mostly falls to the process that took the one before, which then need not fetch and decode again.
_scenes: dict[str, Scene] = {}
_SCENES_KEPT = 4


def analyse(store: Store, job: Record) -> Outcome:
    """The verdict, the triage and the rest are each a step, so that other photographs' can go in between."""
    options = input_of(job).options
    if job.result is None:
        with _upload_of(store, job) as upload:
            return _verdict_outcome(job, running.assess(upload, options), options)
    made = running.ResultWithFiles(Result.model_validate(job.result), store.files_of(job))
    if (scene := _scenes.pop(job.id, None)) is None:
        with _upload_of(store, job) as upload:
            scene = running.scene_of(upload, options, made)
    made, model = _with_model(store, job, made)
    stages = _stages(options, made.result)
    files: dict[str, bytes] = {}
    while stages:
        made = running.examine_scene(scene, stages.pop(0), made, spectral_model=model)
        files |= made.files
        # A failure is reported by the step that ends the job, so after one nothing is left for another step.
        if made.error is None:
            break
    if stages:
        _keep(job, scene)
        outcome = Outcome(status="running", again_in_s=0, columns={"urgency": max(job.urgency, Urgency.NORMAL.value)})
    else:
        outcome = Outcome.failure(made.error.code, made.error.message) if made.error else Outcome()
    with store.read() as connection:
        return replace(outcome, result=calibrated(made.result, calibration_for(connection, job)), files=files)


def saved(transaction: Transaction, job: Record, outcome: Outcome) -> None:
    if outcome.result is not None or job.ended:
        job_advanced(transaction, job, gave_verdict="verdict" in outcome.columns)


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


@contextmanager
def _upload_of(store: Store, job: Record) -> Iterator[Path]:
    with store.scratch() as scratch:
        yield store.storage.local_path(job.files[UPLOAD], scratch)


def _keep(job: Record, scene: Scene) -> None:
    _scenes[job.id] = scene
    if len(_scenes) > _SCENES_KEPT:
        del _scenes[next(iter(_scenes))]


def _verdict_outcome(job: Record, assessed: running.ResultWithFiles, options: Options) -> Outcome:
    more = running.needs_examining(assessed.result, options)
    urgency = Urgency.TRIAGE if more and asks_for_triage(options) else Urgency.NORMAL
    return Outcome(
        status="running" if more else "succeeded",
        again_in_s=0 if more else None,
        result=assessed.result,
        files=assessed.files,
        columns={"verdict": assessed.result.quality.verdict, "urgency": max(job.urgency, urgency.value)},
    )


def _stages(options: Options, result: Result) -> list[Options]:
    """What is left to run. Even a batch is split, so that a new photograph waits less for its worker."""
    later = tuple(name for name in options.analyses if name in _AFTER_TRIAGE)
    screening = options.model_copy(update={"analyses": tuple(name for name in options.analyses if name not in later)})
    rest = options.model_copy(update={"analyses": later})
    if result.triage:
        return [rest]
    is_split = asks_for_triage(options) and running.needs_examining(result, rest)
    return [screening, rest] if is_split else [options]


def _with_model(
    store: Store, job: Record, made: running.ResultWithFiles
) -> tuple[running.ResultWithFiles, bytes | None]:
    """The clinic's spectral model, if the job names one. If that has gone, only the spectral analysis fails."""
    if (model_id := input_of(job).spectral_model) is None:
        return made, None
    try:
        return made, store.files_of(usable_model(store, job.clinic, job.site, model_id))[SPECTRAL_MODEL_FILE]
    except RefusedError as error:
        return made.failing("spectral", AnalysisError(error.code, error.message)), None
