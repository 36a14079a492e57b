"""Stops a report that did not measure what it says, and says what its figures left out."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from benchmarks.speed.measures import require
from core.pipeline.running import ResultWithFiles
from core.values import Array
from training.common import datasets

# For each photograph of the report in hand, why analyses of it were skipped.
_skips: dict[object, set[str]] = {}


def samples(dataset: str, split: datasets.Split) -> list[datasets.Sample]:
    found = datasets.samples(dataset, split)
    require(found, f"`{dataset}` has no {split} photographs")
    return found


def changed(before: Array, after: Array) -> Array:
    require(not np.array_equal(before, after), "a picture that was to be altered came back the same")
    return after


def counted(photograph: object, findings: ResultWithFiles) -> ResultWithFiles:
    """The product may decline to analyse a picture, which the report then states. A failure is no measurement."""
    require(not findings.error, f"an analysis of {photograph} failed: {findings.error}")
    _skips.setdefault(photograph, set()).update(each.code for each in findings.result.skipped)
    return findings


def checked(report: Callable[[], str]) -> str:
    """The report, followed by how many of its photographs had an analysis skipped."""
    _skips.clear()
    text = report()
    skipped = [codes for codes in _skips.values() if codes]
    if not skipped:
        return text
    reasons = Counter(code for codes in skipped for code in sorted(codes)).most_common()
    listed = ", ".join(f"{count} `{code}`" for code, count in reasons)
    note = f"Analyses were skipped in {len(skipped)} of {len(_skips)} pictures: {listed}."
    require(2 * len(skipped) < len(_skips), note)
    return f"{text}\n\n{note}"
