"""The trials that are tests in tests/clinical, where analyses are scripted and the API runs in the test's process."""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.faults.traffic import Finding


def random_sequences(database: str, *, count: int) -> Finding:
    return _run(
        f"{count:,} random sequences of changes, with backups and retention",
        f"test_seven_rules.py::test_the_seven_rules_hold_after_any_sequence_of_changes[{database}]",
        "the seven rules held after every step",
        FUNDUSIGHT_SEQUENCES=str(count),
    )


def eight_graders(database: str, *, visits: int) -> Finding:
    return _run(
        f"Eight graders take `next` at once, over {visits} visits",
        f"test_reading.py::test_eight_graders_at_once_hold_no_visit_twice_and_leave_none_out[{database}-{visits}]",
        "none held twice, left out, or read twice by one person",
    )


def _run(trial: str, test: str, passing_shows: str, **environment: str) -> Finding:
    command = [sys.executable, "-m", "pytest", "--quiet", f"tests/clinical/{test}"]
    # With CI set, a test that lacks a program fails and does not skip.
    environment = {**os.environ, **environment, "CI": "true"}
    run = subprocess.run(command, cwd=Path(__file__).parents[2], env=environment, capture_output=True, text=True)
    if run.returncode:
        print(run.stdout, run.stderr, file=sys.stderr)
    return Finding(trial, "its test failed" if run.returncode else passing_shows, not run.returncode)
