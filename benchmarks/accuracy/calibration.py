"""Whether a calibration keeps its bound on the half of a set that it was not fitted to."""

import numpy as np

from benchmarks.accuracy.checks import samples
from benchmarks.accuracy.figures import table
from benchmarks.accuracy.running import screened
from core.errors import AnalysisError
from core.pipeline.triage import Outcome
from core.pipeline.triage_rule import routine_below
from core.screening.calibration.cases import Case
from core.screening.calibration.limit import fit_limit
from training.common.datasets import Sample

_SETS, _HALVES = ("odir_full", "eyepacs", "deepdrid", "idrid_graded"), 200


def report() -> str:
    return "\n\n".join(
        [
            "## Calibration",
            f"Each set's lone photographs are split at random {_HALVES} times. The limit is fitted to one half, and "
            "the other half shows what it does. Grade 2 or worse is diseased. A half with too few diseased eyes is "
            "refused, and keeps the shipped limit.",
            table(
                ("set", "refused", "stated bound, median", "bound broken", "healthy `routine`: before; after"),
                map(_row, _SETS),
            ),
        ]
    )


def _outcome(sample: Sample) -> Outcome:
    grade = int(sample.labels["dr_grade"])
    return "urgent" if grade > 2 else "refer" if grade == 2 else "routine"


def _row(dataset: str) -> tuple[object, ...]:
    graded = [each for each in samples(dataset, "test") if each.labels["dr_grade"]]
    known = [
        (Case.of(result.triage, _outcome(each)), each.labels["dr_grade"] == "0" and each.labels.get("normal") != "0")
        for each, result in zip(graded, screened(graded), strict=True)
        if result.triage
    ]
    rng, bounds, broken, cleared = np.random.default_rng(0), [], 0, []
    for _ in range(_HALVES):
        taught, kept = ([known[place] for place in half] for half in np.array_split(rng.permutation(len(known)), 2))
        try:
            fit = fit_limit([case for case, _ in taught], shipped=routine_below(None))
        except AnalysisError:
            cleared += [case.level == "routine" for case, healthy in kept if healthy]
            continue
        after = [(case.under(fit.routine_below), healthy) for case, healthy in kept]
        bounds.append(fit.bound)
        broken += int(np.mean([case.is_missed for case, _ in after if case.is_diseased]) > fit.bound)
        cleared += [case.level == "routine" for case, healthy in after if healthy]
    before = np.mean([case.level == "routine" for case, healthy in known if healthy])
    bound = f"{np.median(bounds):.1%}" if bounds else ""
    return f"`{dataset}`", _HALVES - len(bounds), bound, broken, f"{before:.0%}; {np.mean(cleared):.0%}"
