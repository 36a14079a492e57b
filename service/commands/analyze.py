"""`fundusight analyze`."""

import inspect
import sys
from collections import Counter
from os.path import realpath
from pathlib import Path
from typing import Annotated, Literal

import typer

from core.exports.table import Row, write_csv
from core.pipeline.catalogue import DECLARED, LAYERS
from core.pipeline.options import NAMES, Options
from service.batch.analysing import COLUMNS, Plan, analyse_files
from service.batch.finding import find_files
from service.batch.processes import with_progress
from service.commands.cores import usable_cores
from store.errors import RefusedError
from store.settings import Settings

_USUAL_ARTIFACTS = ("overlay.jpg", "fov.png", "*.csv", *(layer.artifact for _, layer in LAYERS))


def analyze(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Photographs, or folders to search.")],
    out: Annotated[Path, typer.Option(file_okay=False, help="Where the results and summary.csv go.")],
    analyses: Annotated[str, typer.Option(help="The analyses to run, separated by commas.")] = ",".join(NAMES),
    spectral_model: Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="A model's file.")] = None,
    camera_inverts: Annotated[bool, typer.Option(help="The pictures are upside down.")] = False,
    artifact: Annotated[
        list[str] | None, typer.Option(help="Also write this, beside the masks and overlay: cube.npy, 'band-*'.")
    ] = None,
    max_side: Annotated[int | None, typer.Option(min=1, help="Shrink artifacts to fit this many pixels.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Files at once; by default one for each core.")] = None,
    **methods: str,
) -> None:
    """Analyse photographs without a server. Exits with 1 if any failed."""
    options = Options(analyses=analyses, camera_inverts=camera_inverts, **methods)
    plan = Plan(Settings(), options, (*_USUAL_ARTIFACTS, *(artifact or ())), max_side, spectral_model)
    summary = out / "summary.csv"
    files = [found for found in find_files(paths, out) if realpath(found.path) != realpath(summary)]
    if not files:
        raise RefusedError("not_found", "There are no files in the folders given.")
    out.mkdir(parents=True, exist_ok=True)
    ended = analyse_files(files, plan, workers or usable_cores())
    rows: list[Row] = []
    try:
        for new_rows in with_progress(ended, len(files)):
            rows += new_rows
            for row in new_rows:
                if row["status"] == "failed":
                    print(f"{row['file']!r}: {row['error']}", file=sys.stderr)
    finally:
        write_csv(summary, COLUMNS, sorted(rows, key=lambda row: row["file"]))
    counts = Counter(row["status"] for row in rows)
    print(f"{counts['succeeded']} analysed, {counts['failed']} failed, {counts['skipped']} not images. See {summary}")
    if counts["failed"] or not counts["succeeded"]:
        raise typer.Exit(1)


def _with_declared_flags(signature: inspect.Signature) -> inspect.Signature:
    """Typer reads flags from a signature, so `**methods` gives way to a parameter for each declared option."""
    *fixed, _ = signature.parameters.values()
    flags = (
        inspect.Parameter(
            option.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=option.default,
            annotation=Annotated[Literal[tuple(option.choices)], typer.Option(help=f"{option.label}.")],
        )
        for analysis in DECLARED
        for option in analysis.options
    )
    return signature.replace(parameters=[*fixed, *flags])


analyze.__signature__ = _with_declared_flags(inspect.signature(analyze))  # type: ignore[attr-defined]
