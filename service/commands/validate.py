"""`fundusight validate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from core.exports.validation_page import validation_page
from core.pipeline.options import Options
from core.pipeline.triage import Calibration
from core.pipeline.triage_rule import SCREENING_ANALYSES
from core.pipeline.triage_rule import routine_below as limit_of
from core.screening.calibration.validation import VALIDATION_FILE, validation_of
from core.screening.exams.protocols import PROTOCOL_NAMES
from service.batch.finding import names_in
from service.batch.labels import read_labels
from service.batch.validating import Archive, case_of, without_copies
from service.commands.cores import usable_cores
from store.errors import RefusedError
from store.settings import Settings

if TYPE_CHECKING:
    _Protocol = str
else:
    _Protocol = Literal[PROTOCOL_NAMES]

_PAGE_FILE = "validation.html"
_KEPT_FOLDER = "photographs.results"


def validate(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The archive of photographs.")],
    labels: Annotated[
        Path,
        typer.Option(
            exists=True, dir_okay=False, help="A CSV: image, outcome or dr_grade, and optionally patient and camera."
        ),
    ],
    out: Annotated[Path, typer.Option(file_okay=False, help="Where the findings go. Use it again to resume.")],
    protocol: Annotated[_Protocol | None, typer.Option(help="The fields that each eye needs.")] = None,
    camera_inverts: Annotated[bool, typer.Option(help="The pictures are upside down.")] = False,
    routine_below: Annotated[
        float | None, typer.Option(min=0, max=1, help="Try this limit on the score, and not the shipped one.")
    ] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Files at once; by default one for each core.")] = None,
) -> None:
    """Triage a labelled archive, and measure the triage against the labels. Exits with 1 if any row or file is bad."""
    visits, problems = read_labels(labels, names_in(folder))
    for problem in problems:
        print(problem, file=sys.stderr)
    if not visits:
        raise RefusedError("not_found", "No row of the labels can be used.")

    options = Options(analyses=SCREENING_ANALYSES, camera_inverts=camera_inverts)
    archive = Archive(folder, out / _KEPT_FOLDER, Settings(), options)
    archive.kept.mkdir(parents=True, exist_ok=True)
    # If this run is interrupted, an earlier one's findings must not pass for those of the present labels.
    for name in (VALIDATION_FILE, _PAGE_FILE):
        (out / name).unlink(missing_ok=True)
    calibration = None if routine_below is None else Calibration(name="trial", routine_below=routine_below)
    cases, digests = {}, {}
    for visit, results in archive.results_by_visit(visits, workers or usable_cores()):
        for image, result in results.items():
            if isinstance(result, str):
                problems.append(f"{image!r} counts as not analysed. {result}")
                print(problems[-1], file=sys.stderr)
            else:
                digests[image] = result.digest
        cases[visit] = case_of(visit, results, options, protocol, calibration)
    visits, copies = without_copies(visits, digests)
    for copy in copies:
        print(copy, file=sys.stderr)
    problems += copies

    validation = validation_of([cases[visit] for visit in visits], limit_of(calibration), problems)
    (out / VALIDATION_FILE).write_text(validation.model_dump_json(indent=2), encoding="utf-8")
    (out / _PAGE_FILE).write_text(validation_page(validation, archive.picture_of), encoding="utf-8")
    for name, findings in [("All cameras", validation), *validation.cameras.items()]:
        print(f"{name}: {findings.visits} visits, {len(findings.misses)} missed")
        for label, figure in findings.in_words().items():
            print(f"  {label:<50}{figure}")
    if lone := sum(case.patient is None for case in validation.cases):
        print(f"{lone} of the visits are lone photographs, since their rows name no `patient`.")
    print(f"See {out / _PAGE_FILE}")
    if problems:
        raise RefusedError(
            "invalid_request", f"Rows or files with a problem, named above and on the page: {len(problems)}."
        )
