"""Retinopathy, other conditions and triage, on the graded sets."""

from collections.abc import Callable

import numpy as np

from benchmarks.accuracy.checks import samples
from benchmarks.accuracy.figures import auc, interval, kappa, share, table
from benchmarks.accuracy.running import probability_of, screened
from core.pipeline.result import Result
from core.pipeline.triage import LEVELS
from core.values import Array
from training.common.datasets import Sample

_SETS = ("odir_full", "eyepacs", "idrid_graded")
_CONDITIONS = ("glaucoma", "macular_degeneration", "cataract", "myopia", "abnormal")
_GRADES = ("0, none", "1, mild", "2, moderate", "3, severe", "4, proliferative")


def report() -> str:
    graded = [sample for dataset in _SETS for sample in samples(dataset, "test") if sample.labels["dr_grade"]]
    return "\n\n".join([*_triage(graded), *_retinopathy(graded), *_conditions()])


def _column(photographs: list[Sample], read: Callable[[Result], object]) -> Array:
    return np.array([read(result) for result in screened(photographs)])


def _labels(photographs: list[Sample]) -> tuple[Array, Array]:
    """Each photograph's set and grade."""
    return np.array([each.dataset for each in photographs]), np.array(
        [int(each.labels["dr_grade"]) for each in photographs]
    )


def _triage(graded: list[Sample]) -> list[str]:
    sets, grades = _labels(graded)
    levels = _column(graded, lambda result: result.triage and result.triage.level)
    accepted = _column(graded, lambda result: result.quality.verdict == "accept")
    healthy = (grades == 0) & np.array([sample.labels.get("normal") != "0" for sample in graded])
    routine = levels == "routine"
    rows = [
        ("Referable eyes that are `routine`", share(routine[grades >= 2])),
        *((f"The same in `{name}`", share(routine[(grades >= 2) & (sets == name)])) for name in _SETS),
        ("Severe or proliferative eyes that are `routine`", share(routine[grades >= 3])),
        ("Severe or proliferative eyes that are `urgent`", share(levels[grades >= 3] == "urgent")),
        *(
            (f"Accepted healthy photographs that are `routine`, `{name}`", share(routine[eyes]))
            for name in _SETS
            for eyes in [healthy & accepted & (sets == name)]
        ),
    ]
    kinds = {"Healthy, accepted": healthy & accepted, "Healthy, told to retake": healthy & ~accepted}
    kinds |= {"No retinopathy, but another finding": (grades == 0) & ~healthy}
    kinds |= {f"Grade {name}": grades == grade for grade, name in enumerate(_GRADES) if grade}
    counts = [(name, *(np.sum(levels[eyes] == level) for level in LEVELS)) for name, eyes in kinds.items()]
    return [
        "## Lone photographs",
        f"Each of {len(graded)} photographs of `odir_full`, `eyepacs` and `idrid_graded` stands for its eye. "
        "Healthy is a normal fundus in `odir_full`, and grade 0 in the other two, which record nothing else.",
        table(("what", "measured"), rows),
        table(("labelled", *(f"`{level}`" for level in LEVELS)), counts),
    ]


def _retinopathy(graded: list[Sample]) -> list[str]:
    sets, grades = _labels(graded)
    referable = grades >= 2
    chances = _column(graded, lambda result: probability_of(result.retinopathy))
    answers = _column(graded, lambda result: str(result.retinopathy and result.retinopathy.referable))
    rows = [
        (f"`{name}`", interval(auc, referable[eyes], chances[eyes]), *_answers(referable[eyes], answers[eyes]))
        for name in _SETS
        for eyes in [sets == name]
    ]
    found = _column(graded, lambda result: result.retinopathy and result.retinopathy.grade).astype(float)
    given = ~np.isnan(found)
    return [
        "## Retinopathy",
        "These figures are for referable retinopathy, in poor photographs too. The analysis was skipped in "
        f"{_column(graded, lambda result: not result.retinopathy).sum()}, which get the probability 0.5. Sensitivity "
        "and specificity count the photographs that were answered true or false.",
        table(("set", "AUC", "sensitivity", "specificity", "null"), rows),
        f"The quadratic kappa of `grade` is {interval(kappa, grades[given], found[given])} on "
        f"the {given.sum()} photographs that got one. With null counted as grade 0 it is "
        f"{interval(kappa, grades, np.nan_to_num(found))}.",
    ]


def _conditions() -> list[str]:
    photographs = samples("odir_full", "test")
    normal = np.array([sample.labels["normal"] == "1" for sample in photographs])
    sections = [result.conditions for result in screened(photographs)]
    rows = []
    for name in _CONDITIONS:
        truth = ~normal if name == "abnormal" else np.array([sample.labels[name] == "1" for sample in photographs])
        found, eyes = [section and getattr(section, name) for section in sections], truth | normal
        chances = np.array([probability_of(each) for each in found])
        answers = np.array([str(each and each.present) for each in found])
        area = interval(auc, truth[eyes], chances[eyes])
        rows.append((f"`{name}`", truth.sum(), area, *_answers(truth[eyes], answers[eyes])))
    return [
        "## Other conditions",
        f"Eyes of `odir_full` with each condition are set against its {normal.sum()} normal ones, in the same way.",
        table(("condition", "eyes", "AUC", "sensitivity", "specificity", "null"), rows),
    ]


def _answers(truth: Array, answers: Array) -> tuple[str, str, str]:
    given = answers != "None"
    nulls = f"{np.sum(truth & ~given)} with, {np.sum(~truth & ~given)} without"
    return share(answers[given & truth] == "True"), share(answers[given & ~truth] == "False"), nulls
