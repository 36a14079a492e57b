"""The triage of whole visits, and what a calibration does on a camera of its own."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from benchmarks.accuracy.checks import samples
from benchmarks.accuracy.figures import interval, kappa, share, table
from benchmarks.accuracy.running import screened
from core.pipeline.options import Options
from core.pipeline.triage import LEVELS
from core.screening.exams.result import ExamResult
from core.screening.exams.sorting import ExamJob
from core.screening.exams.summary import summarise
from training.common.datasets import Sample
from training.decisions.visits import VISIT_SETS, eye_of, is_diseased
from training.photograph.labels import grade_range


@dataclass(frozen=True)
class _Visit:
    photographs: list[Sample]

    def summed_up(self, protocol: str = "one-field", shots: slice = slice(None)) -> ExamResult:
        """The eye is not stated, as a fifth of EyePACS is inverted."""
        chosen = self.photographs[shots]
        jobs = [ExamJob(each.path.name, Options(), found) for each, found in zip(chosen, screened(chosen), strict=True)]
        return summarise(jobs, protocol)

    @property
    def grade(self) -> int:
        return max(grade_range(each)[0] for each in self.photographs)


def _visits(dataset: str) -> list[_Visit]:
    patients = defaultdict(list)
    photographs = samples(dataset, "test")
    screened(photographs)
    for sample in photographs:
        patients[sample.patient].append(sample)
    return [_Visit(each) for each in patients.values() if len(set(map(eye_of, each))) == 2]


def _level(result: ExamResult) -> str | None:
    return result.triage.level if result.triage else None


def report() -> str:
    visits = [visit for dataset in VISIT_SETS for visit in _visits(dataset)]
    results = [visit.summed_up() for visit in visits]
    sets = np.array([visit.photographs[0].dataset for visit in visits])
    levels, grades = np.array(list(map(_level, results))), np.array([visit.grade for visit in visits])
    states = np.array([str(is_diseased(visit.photographs)) for visit in visits])
    healthy, diseased, routine = states == "False", states == "True", levels == "routine"
    complete = np.array([result.verdict == "accept" for result in results])
    rows = [
        *(
            (
                f"Complete, healthy visits that are `routine`, `{name}`",
                share(routine[healthy & complete & (sets == name)]),
            )
            for name in VISIT_SETS
        ),
        ("Healthy visits that are complete", share(complete[healthy])),
        ("Diseased visits that are `routine`", share(routine[diseased])),
        ("The same, of complete ones", share(routine[diseased & complete])),
        ("Visits with referable retinopathy that are `routine`", share(routine[grades >= 2])),
        ("Severe or proliferative visits that are `routine`", share(routine[grades >= 3])),
        ("Severe or proliferative visits that are `urgent`", share(levels[grades >= 3] == "urgent")),
        ("Healthy visits that are `urgent`", share(levels[healthy] == "urgent")),
        ("Complete visits that are `ungradable`", share(levels[complete] == "ungradable")),
        *_two_fields([visit for visit in visits if visit.photographs[0].dataset == "deepdrid"]),
    ]
    kinds = {"Healthy, complete": healthy & complete, "Healthy, incomplete": healthy & ~complete, "Diseased": diseased}
    counts = [(name, *(np.sum(levels[chosen] == level) for level in LEVELS)) for name, chosen in kinds.items()]
    return "\n\n".join(
        [
            "## Whole visits",
            f"Each of {len(visits)} visits is both eyes of a patient, under the protocol `one-field`. It is diseased "
            "if either eye has referable retinopathy, glaucoma or macular degeneration, and healthy if both are "
            "normal, or of grade 0 where nothing else is recorded. A complete visit needs no retake.",
            table(("what", "measured"), rows),
            table(("visits", *(f"`{level}`" for level in LEVELS)), counts),
        ]
    )


def _two_fields(visits: list[_Visit]) -> list[tuple[str, str]]:
    photographs = [sample for visit in visits for sample in visit.photographs]
    results, good = screened(photographs), np.array([sample.labels["good"] == "1" for sample in photographs])
    accepted = np.array([result.quality.verdict == "accept" for result in results])
    done = [
        getattr(visit.summed_up("two-field").eyes, eye).verdict == "accept"
        for visit in visits
        for eye in {eye_of(sample) for sample in visit.photographs if sample.labels["good"] == "1"}
    ]
    grades = np.array([int(sample.labels["dr_grade"]) for sample in photographs])
    found = np.array([result.retinopathy and result.retinopathy.grade for result in results], float)
    given = ~np.isnan(found)
    pairs = [(visit.summed_up(shots=slice(0, None, 2)), visit.summed_up()) for visit in visits if not visit.grade]
    both = np.array([[_level(each) == "routine" for each in pair] for pair in pairs if pair[0].verdict == "accept"])
    return [
        ("`deepdrid`: eyes that its graders found good, done under `two-field`", share(done)),
        ("`deepdrid`: verdicts that agree with its graders", share(accepted == good)),
        (
            f"`deepdrid`: quadratic kappa of the {given.sum()} grades given",
            interval(kappa, grades[given], found[given]),
        ),
        ("`deepdrid`: the same, with null as grade 0", interval(kappa, grades, np.nan_to_num(found))),
        ("`deepdrid`: healthy visits that are `routine`, from one good shot of each eye", share(both[:, 0])),
        ("`deepdrid`: the same visits, from both shots", share(both[:, 1])),
    ]
