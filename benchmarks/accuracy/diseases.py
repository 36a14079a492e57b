"""Diseases other than diabetic retinopathy, each photograph triaged alone."""

from collections import defaultdict

import numpy as np

from benchmarks.accuracy.checks import samples
from benchmarks.accuracy.figures import share, table
from benchmarks.accuracy.running import screened
from core.analyses.conditions.catalogue import CONDITIONS
from core.values import Array
from training.common.datasets import Sample
from training.photograph.labels import conditions, diagnosis, grade_range, healthy, need

_SETS = ("jsiec", "rfmid2", "toxoplasmosis", "odir_full")


def report() -> str:
    photographs = [sample for dataset in _SETS for sample in samples(dataset, "test")]
    results = screened(photographs)
    levels = np.array([result.triage and result.triage.level for result in results])
    codes = [{reason.code for reason in result.triage.signs} if result.triage else set() for result in results]
    accepted = np.array([result.quality.verdict == "accept" for result in results])
    sets, needs = np.array([each.dataset for each in photographs]), np.array([str(need(each)) for each in photographs])
    well, sick = np.array(list(map(healthy, photographs))), np.isin(needs, ("urgent", "refer"))
    jsiec, routine = sets == "jsiec", levels == "routine"
    diabetic = np.array([any(code.endswith("_retinopathy") for code in each) for each in codes])
    may_be_diabetic = np.array([diagnosis(each).startswith("DR") or "PDR" in diagnosis(each) for each in photographs])
    rows = [
        ("`jsiec`, need `urgent`: triaged `routine`", share(routine[jsiec & (needs == "urgent")])),
        ("The same: triaged `urgent`", share(levels[jsiec & (needs == "urgent")] == "urgent")),
        ("`jsiec`, need `refer`: triaged `routine`", share(routine[jsiec & (needs == "refer")])),
        ("Both needs: triaged `urgent` or `refer`", share(np.isin(levels, ("urgent", "refer"))[jsiec & sick])),
        ("Both needs, not diabetic: given retinopathy as a reason", share(diabetic[jsiec & sick & ~may_be_diabetic])),
        ("Both needs: told to retake", share(~accepted[jsiec & sick])),
        *((f"`{name}`, diseased: triaged `routine`", share(routine[sick & (sets == name)])) for name in _SETS[1:3]),
        *(
            (f"`{name}`, healthy and accepted: triaged `routine`", share(routine[well & accepted & (sets == name)]))
            for name in _SETS[:3]
        ),
    ]
    by_name = [
        (name, len(eyes), routine[eyes].sum(), np.sum(levels[eyes] == "urgent"), _named(code, eyes, codes))
        for (name, code), eyes in _by_diagnosis(photographs, sick).items()
    ]
    return "\n\n".join(
        [
            "## Other diseases",
            "Each photograph is triaged alone, poor ones included. The need is model-labelled from the diagnosis. "
            "The models learnt from these cameras, and two of them have few healthy eyes.",
            table(("what", "measured"), rows),
            f"The next table counts the eyes of {', '.join(f'`{name}`' for name in _SETS)}. The last column gives how "
            "many were rightly named, and how many other eyes were given that name.",
            table(("diagnosis", "eyes", "`routine`", "`urgent`", "named; wrongly"), by_name),
        ]
    )


def _by_diagnosis(photographs: list[Sample], sick: Array) -> dict[tuple[str, str | None], list[int]]:
    groups: dict[tuple[str, str | None], list[int]] = defaultdict(
        list, {(each.label, each.reason): [] for each in CONDITIONS}
    )
    for place in np.flatnonzero(sick).tolist():
        sample = photographs[place]
        named = [(each.label, each.reason) for each in CONDITIONS if conditions(sample).get(each.name)]
        rest = [] if grade_range(sample)[0] >= 2 else [(f"Another diagnosis, `{sample.dataset}`", None)]
        for key in (*named, *([] if named else rest)):
            groups[key].append(place)
    return groups


def _named(code: str | None, eyes: list[int], codes: list[set[str]]) -> str:
    right = sum(code in codes[place] for place in eyes)
    return f"{right}; {sum(code in each for each in codes) - right}" if code else ""
