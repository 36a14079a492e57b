"""Prints `docs/accuracy.md`: `python -m benchmarks.accuracy [SUBJECT...]`."""

import importlib
import sys

from benchmarks.accuracy.checks import checked

SUBJECTS = (
    "visits",
    "diseases",
    "screening",
    "calibration",
    "lesions",
    "exudates",
    "drusen",
    "false_alarms",
    "quality",
    "anatomy",
    "cup",
    "vessels",
    "vasculature",
    "comparison",
    "spectral",
)

for subject in sys.argv[1:] or SUBJECTS:
    print(checked(importlib.import_module(f"benchmarks.accuracy.{subject}").report), end="\n\n", flush=True)
