"""Whether two photographs show the same eye, and how much two shots of one eye seem to differ."""

from collections import Counter
from itertools import combinations

import numpy as np

from benchmarks.accuracy.checks import samples
from benchmarks.accuracy.figures import share, table
from benchmarks.accuracy.running import analyse
from benchmarks.speed.measures import require
from core.pipeline.options import Options
from core.screening.comparison.comparable import Comparable
from core.screening.comparison.comparing import compare_prepared
from core.screening.comparison.result import ComparisonResult
from training.common.datasets import Sample

_OPTIONS = Options(analyses=("quality", "vessels", "exudates", "drusen"))
_OTHER_PAIRS = 500


def report() -> str:
    photographs = samples("mexico", "test")
    visits = {sample.path: Comparable.of(analyse(sample.path, _OPTIONS)) for sample in photographs}

    def accepted(pair: tuple[Sample, Sample]) -> bool:
        return all(visits[sample.path].source.result.quality.verdict == "accept" for sample in pair)

    def pairs(*, patient: bool, eye: bool) -> list[tuple[Sample, Sample]]:
        return [
            (a, b)
            for a, b in combinations(photographs, 2)
            if (a.labels["patient"] == b.labels["patient"], a.labels["eye"] == b.labels["eye"]) == (patient, eye)
        ]

    def run(chosen: list[tuple[Sample, Sample]]) -> list[ComparisonResult]:
        return [compare_prepared(visits[a.path], visits[b.path]) for a, b in chosen]

    repeats = pairs(patient=True, eye=True)
    others = list(filter(accepted, pairs(patient=False, eye=True)))
    others = [others[index] for index in np.random.default_rng(0).permutation(len(others))[:_OTHER_PAIRS]]
    good = run(list(filter(accepted, repeats)))
    require(good and others, "there are no accepted pairs to compare")
    groups = (
        ("Repeats of one eye, both accepted", good),
        ("Repeats, one or both told to retake", run([pair for pair in repeats if not accepted(pair)])),
        ("Other patients, same side, both accepted", run(others)),
        ("One patient's two eyes", run(pairs(patient=True, eye=False))),
    )
    header = ("`mexico` pairs", "answered true", "false", "null", "vessel agreement")
    return "\n\n".join(
        [
            "## Two visits",
            table(header, [(name, *_row(results)) for name, results in groups if results]),
            "Repeats are taken to show no real change, so what they gain and lose is the measurement's noise. "
            "Only accepted repeats with candidates in either photograph count.",
            table(
                ("lesion", "pairs", "median area, mm²", "median gained plus lost, mm²", "largest"),
                [_noise(kind, good) for kind in ("exudates", "drusen")],
            ),
        ]
    )


def _row(results: list[ComparisonResult]) -> tuple[str, int, str, str]:
    answers = [result.same_eye for result in results]
    agreements = [result.evidence.vessel_agreement for result in results if result.evidence]
    spread = f"{min(agreements):.2f}-{max(agreements):.2f}" if agreements else ""
    doubts = Counter(result.doubt for result in results if result.doubt)
    nulls = ", ".join(f"{count} `{doubt}`" for doubt, count in doubts.most_common())
    return share([answer is True for answer in answers]), answers.count(False), nulls or "0", spread


def _noise(kind: str, results: list[ComparisonResult]) -> tuple[object, ...]:
    changes = [change for result in results if (change := getattr(result, kind))]
    changes = [change for change in changes if change.first_mm2 or change.second_mm2]
    if not changes:
        return kind, 0, "", "", ""
    areas = [(change.first_mm2 + change.second_mm2) / 2 for change in changes]
    moved = [change.gained_mm2 + change.lost_mm2 for change in changes]
    return kind, len(changes), f"{np.median(areas):.3f}", f"{np.median(moved):.3f}", f"{max(moved):.3f}"
