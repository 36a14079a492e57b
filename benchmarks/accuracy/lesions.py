"""The lesion network's four kinds of lesion, by pixel and by lesion, and their answers by grade."""

import numpy as np

from benchmarks.accuracy import outlines
from benchmarks.accuracy.checks import samples
from benchmarks.accuracy.figures import table
from benchmarks.accuracy.running import analyse, answer_of, screened, tally
from core.analyses.evidence.lesion_maps import LESIONS
from core.pipeline.options import Options
from training.common.datasets import Sample, in_parallel

_WINNERS = ("0.885", "0.68", "0.50", "0.70")


def report() -> str:
    outlined = samples("idrid_lesions", "test")
    scores = zip(*in_parallel(_scores, outlined), strict=True)
    rows = [
        (f"`{name}`", *outlines.figures(own), best) for name, own, best in zip(LESIONS, scores, _WINNERS, strict=True)
    ]
    graded = samples("idrid_graded", "test") + samples("eyepacs", "test")
    grades = np.array([int(sample.labels["dr_grade"]) for sample in graded])
    answers = np.array([[answer_of(getattr(result, name)) for name in LESIONS] for result in screened(graded)])
    by_grade = [(grade, *map(tally, answers[grades == grade].T.tolist())) for grade in range(5)]
    return "\n\n".join(
        [
            "## Lesions",
            f"The outlines are scored on {len(outlined)} `idrid_lesions` photographs at full size, with pixels and "
            "lesions pooled and intervals over photographs. A lesion is matched when the other mask touches it. The "
            "last column is the average precision that the winners of the IDRiD challenge published.",
            table(("lesion", *outlines.COLUMNS, "winners"), rows),
            "Only exudates have labels per photograph. As a rough check of the others, this is how many photographs "
            "of `idrid_graded` and `eyepacs` had `present` false, null and true.",
            table(("labelled grade", *(f"`{name}`" for name in LESIONS)), by_grade),
        ]
    )


def _scores(sample: Sample) -> list[outlines.Score]:
    analysed = analyse(sample.path, Options(analyses=LESIONS))
    return [outlines.score(analysed, sample, lesion) for lesion in LESIONS]
