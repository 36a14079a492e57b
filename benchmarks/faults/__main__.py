"""Prints the table in docs/reliability.md, which also says what it needs. Progress goes to standard error."""

import argparse
import os
import shutil
import sys
import tempfile
import time
import traceback
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from benchmarks.accuracy.figures import table
from benchmarks.faults.groups import DATABASES, GROUPS, Run
from benchmarks.faults.traffic import Finding


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=GROUPS, nargs="+", default=GROUPS)
    parser.add_argument("--on", choices=DATABASES, nargs="+", default=DATABASES)
    parser.add_argument("--at-once", type=int, default=3, help="how many groups run side by side")
    parser.add_argument("--sequences", type=int, default=2000)
    parser.add_argument("--small", action="store_true", help="only show that the trials work")
    asked = parser.parse_args()
    # Otherwise each of the many restarts would compile the product anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    runs = [
        Run(name, on, Path(tempfile.mkdtemp(prefix=f"faults-{name}-")), asked.small, asked.sequences)
        for name, group in GROUPS.items()
        for on in group.on
        if name in asked.only and on in asked.on
    ]
    untimed = [run for run in runs if not GROUPS[run.group].is_timed]
    with ProcessPoolExecutor(asked.at_once) as processes:
        found = dict(zip(untimed, processes.map(_findings_of, untimed), strict=True))
    found |= {run: _findings_of(run) for run in runs if run not in found}
    print(_table(found))
    sys.exit(not all(finding.holds for findings in found.values() for finding in findings))


def _findings_of(run: Run) -> list[Finding]:
    """A group that breaks down does not stop the others."""
    findings, began = [], time.monotonic()
    try:
        for finding in GROUPS[run.group].trials(run):
            findings.append(finding)
            _tell(run, f"{time.monotonic() - began:.0f} s: {finding.trial}: {_cell(finding)}")
    # The test kit skips or fails, as pytest would, when a program is missing.
    except (Exception, pytest.skip.Exception, pytest.fail.Exception):
        _tell(run, traceback.format_exc())
        findings.append(Finding(f"The rest of `{run.group}`", "it broke down", False))
    if all(finding.holds for finding in findings):
        shutil.rmtree(run.folder)
    else:
        _tell(run, f"the logs are in {run.folder}")
    return findings


def _tell(run: Run, text: str) -> None:
    print(f"{run.group}, {run.on}: {text}", file=sys.stderr, flush=True)


def _table(found: dict[Run, list[Finding]]) -> str:
    rows: dict[str, dict[str, Finding]] = defaultdict(dict)
    for run, findings in found.items():
        for finding in findings:
            rows[finding.trial][run.on] = finding
    lines = []
    for trial, cells in rows.items():
        default, production = (_cell(cells[on]) if on in cells else "" for on in DATABASES)
        lines.append((trial, default, "the same" if production == default else production))
    return table(("trial", *DATABASES), lines)


def _cell(finding: Finding) -> str:
    return finding.measured if finding.holds else f"**Fails:** {finding.measured}"


if __name__ == "__main__":
    main()
