"""Runs the pipeline over many files, a process for each core."""

import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from core.errors import AnalysisError
from core.exports.catalogue import artifacts_of
from core.exports.table import RESULT_COLUMNS, Row, result_cells
from core.imaging.decoding import inspect
from core.imaging.photograph import Header
from core.pipeline import running
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.options import Options
from service.batch.finding import Found
from service.batch.processes import CRASHED, in_processes
from store.settings import Settings

COLUMNS = ("file", "frame", "status", *RESULT_COLUMNS, "results", "error_code", "error")
_WRITERS = 2


@dataclass(frozen=True)
class Plan:
    """What to do with each file. `artifacts` are names or patterns."""

    settings: Settings
    options: Options
    artifacts: tuple[str, ...]
    max_side: int | None
    spectral_model: Path | None


def analyse_files(files: list[Found], plan: Plan, processes: int) -> Iterator[list[Row]]:
    """Each file's rows, as it ends."""
    crashed = [_failure("worker_crashed", CRASHED)]
    for found, rows in in_processes(partial(_analyse_file, plan=plan), files, processes, if_crashed=crashed):
        yield [{"file": str(found.path)} | row for row in rows]


def _analyse_file(found: Found, plan: Plan) -> list[Row]:
    """A row for each different frame."""
    try:
        header = inspected(found.path, plan.settings)
    except AnalysisError as error:
        skipped = error.code == "unsupported_format" and not found.should_be_a_photograph()
        return [_failure(error.code, error.message) | ({"status": "skipped"} if skipped else {})]
    except OSError as error:
        return [_failure("unreadable_file", f"The file cannot be read: {error.strerror}.")]
    # Artifacts of an earlier run must not pass for this one's.
    shutil.rmtree(found.results, ignore_errors=True)
    if not header.frames_differ:
        return [_analyse_frame(found.path, 0, found.results, plan)]
    frames = range(header.frame_count)
    return [_analyse_frame(found.path, index, found.results / f"frame-{index}", plan) for index in frames]


def inspected(path: Path, settings: Settings) -> Header:
    """Under the limits that an upload has."""
    if path.stat().st_size > (limit := settings.max_upload_bytes):
        raise AnalysisError("upload_too_large", f"The file is too large: the limit is {limit / 1e6:g} MB.")
    return inspect(path, max_pixels=settings.max_pixels)


def _analyse_frame(path: Path, frame_index: int, folder: Path, plan: Plan) -> Row:
    options = plan.options.model_copy(update={"frame_index": frame_index})
    try:
        model = plan.spectral_model.read_bytes() if plan.spectral_model else None
        made = running.analyse(path, options, spectral_model=model)
        _save(AnalysedPhotograph(lambda: path, options, made.result, made.files), folder, plan)
    except AnalysisError as error:
        return _failure(error.code, error.message) | {"frame": frame_index}
    except Exception as error:
        return _failure("internal_error", f"{type(error).__name__}: {error}") | {"frame": frame_index}
    ended = _failure(made.error.code, made.error.message) if made.error else {"status": "succeeded"}
    return {"frame": frame_index, "results": str(folder), **ended, **result_cells(made.result)}


def _save(source: AnalysedPhotograph, folder: Path, plan: Plan) -> None:
    """`result.json` comes last, so it vouches for the files beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    offered = artifacts_of(source.result)

    def write(name: str) -> None:
        with (folder / name).open("wb") as file:
            file.writelines(offered[name](source, plan.max_side).chunks)

    with ThreadPoolExecutor(_WRITERS) as threads:
        list(threads.map(write, [name for name in offered if any(fnmatch(name, each) for each in plan.artifacts)]))
    (folder / "result.json").write_text(source.result.model_dump_json(indent=2), encoding="utf-8")


def _failure(code: str, message: str) -> Row:
    return {"status": "failed", "error_code": code, "error": message}
