"""Results as the rows of a table, and as CSV that spreadsheets open safely."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from core.analyses.declaration import Declaration, Measurement
from core.exports.readings import readings_of
from core.pipeline.catalogue import DECLARED
from core.pipeline.result import Result

Row = dict[str, Any]

_FORMULA_STARTS = ("=", "+", "-", "@")


def _column(analysis: Declaration[Any], measurement: Measurement) -> str:
    return measurement.column or f"{analysis.name}_{measurement.name.replace('.', '_')}"


RESULT_COLUMNS = (
    *("triage", "triage_reasons", "not_assessed", "width", "height", "kind"),
    *(_column(analysis, each) for analysis in DECLARED for each in analysis.measurements),
    *("reasons", "blanks"),
    *(f"{analysis.name}_version" for analysis in DECLARED),
)


def result_cells(result: Result) -> Row:
    """What is unknown stays empty, and `blanks` says why for each analysis."""
    cells: Row = result.image.model_dump(include={"width", "height", "kind"})
    if triage := result.triage:
        codes = " ".join(each.code for each in triage.reasons)
        cells |= {"triage": triage.level, "triage_reasons": codes, "not_assessed": " ".join(triage.not_assessed)}
    blanks = []
    for analysis in DECLARED:
        section, readings = analysis.of(result), readings_of(analysis, result)
        cells |= {_column(analysis, each.measurement): each.value for each in readings}
        cells[f"{analysis.name}_version"] = section and section.model_version
        if section and section.why_blank:
            blanks.append(f"{analysis.name}:{section.why_blank}")
        # A number is also blank when there is nothing to measure, but an answer only when it is unknown.
        elif section is None or any(each.value is None and each.measurement.answers for each in readings):
            blanks.append(f"{analysis.name}:{_why_blank(analysis, result)}")
    return cells | {"reasons": " ".join(each.code for each in result.quality.reasons), "blanks": " ".join(blanks)}


def _why_blank(analysis: Declaration[Any], result: Result) -> str:
    if skipped := next((each for each in result.skipped if each.analysis == analysis.name), None):
        return skipped.code
    if result.anatomy is None:
        return "not_fundus"
    if analysis.of(result) is None:
        return "not_asked"
    return "cannot_tell" if result.quality.rules_out else "too_poor"


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with path.open("wb") as file:
        file.writelines(csv_lines(columns, rows))


def csv_lines(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[bytes]:
    # Without the byte order mark Excel garbles accents.
    yield codecs.BOM_UTF8 + _line(columns, {column: column for column in columns})
    yield from (_line(columns, row) for row in rows)


def _line(columns: Sequence[str], row: Row) -> bytes:
    line = io.StringIO()
    # Quoting everything protects those who split at semicolons.
    csv.DictWriter(line, columns, quoting=csv.QUOTE_ALL).writerow({name: _as_text(cell) for name, cell in row.items()})
    return line.getvalue().encode(errors="backslashreplace")


def _as_text(value: Any) -> Any:
    """A spreadsheet would run a name that looks like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS) else value
