"""The optic cup against the experts' outlines, and its vertical ratio against diagnoses."""

from collections.abc import Iterator

import numpy as np

from benchmarks.accuracy.checks import samples
from benchmarks.accuracy.figures import auc, interval, mean, share, table
from benchmarks.accuracy.running import analyse, screened
from core.analyses.cup.shapes import Shapes
from core.pipeline.options import Options
from core.pipeline.result import Result
from core.screening.scoring import pixel_scores
from training.common.datasets import Sample, in_parallel

Row = tuple[str, object, str]


def report() -> str:
    return "\n\n".join(
        [
            "## The optic cup",
            "A cup that was not measured has a Dice of 0, and is left out of the ratio's figures.",
            table(("what", "photographs", "measured"), [*outlines(), *diagnoses()]),
        ]
    )


def outlines() -> Iterator[Row]:
    dices, errors = np.transpose(in_parallel(_against_experts, samples("drishti", "test")))
    errors = errors[~np.isnan(errors)]
    yield "Cup Dice, `drishti`", len(dices), mean(dices)
    yield "Mean error of `vertical_ratio`", len(errors), mean(np.abs(errors))
    yield "Its mean excess over the experts'", len(errors), mean(errors)


def diagnoses() -> Iterator[Row]:
    eyes = [each for each in samples("odir_full", "test") if "1" in (each.labels["glaucoma"], each.labels["normal"])]
    glaucoma = np.array([sample.labels["glaucoma"] == "1" for sample in eyes])
    ratios = np.array([_ratio(result) for result in screened(eyes)])
    given = ~np.isnan(ratios)
    yield "Cups measured, glaucomatous eyes of `odir_full`", glaucoma.sum(), share(given[glaucoma])
    yield "Cups measured, its normal eyes", (~glaucoma).sum(), share(given[~glaucoma])
    yield "AUC of `vertical_ratio` between the two", given.sum(), interval(auc, glaucoma[given], ratios[given])
    normal = ratios[given & ~glaucoma]
    yield "Median `vertical_ratio` of the normal eyes", len(normal), interval(np.median, normal, digits=2)


def _against_experts(sample: Sample) -> tuple[float, float]:
    source = analyse(sample.path, Options(analyses=("cup",)))
    disc, cup = sample.mask("disc"), sample.mask("cup")
    assert disc is not None and cup is not None
    dice = source.result.cup and pixel_scores(source.mask("cup"), cup).dice
    return dice or 0, _ratio(source.result) - Shapes(disc, cup).vertical_ratio


def _ratio(result: Result) -> float:
    ratio = result.cup and result.cup.vertical_ratio
    return np.nan if ratio is None else float(ratio)
