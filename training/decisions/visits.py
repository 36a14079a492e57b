"""Fits the score of a whole visit to its eyes' scores, with a stated share of misses."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit
from scipy.stats.mstats import hdquantiles

from core.analyses.evidence.decisions import Decision
from core.analyses.evidence.diagnosis import Diagnosis, diagnose
from core.screening.exams.weighing import log_odds, visit_evidence
from training.common.datasets import Sample
from training.decisions.fitting import Seen, regress
from training.decisions.observing import Observed
from training.photograph.labels import grade_range, healthy

VISIT_SETS = ("odir_full", "eyepacs", "deepdrid")
MISSED_SHARE = 0.05
_PREVALENCE = 0.25


@dataclass(frozen=True)
class Visit:
    """It is complete when it has both `eye_scores`. `is_flagged` says that it is not routine whatever its score."""

    dataset: str
    diseased: bool
    eye_scores: tuple[float, ...]
    is_flagged: bool


def is_diseased(photographs: list[Sample]) -> bool | None:
    """Referable retinopathy, glaucoma or macular degeneration in either eye. False only if both are healthy."""
    for each in photographs:
        if grade_range(each)[0] >= 2 or "1" in (each.labels.get("glaucoma"), each.labels.get("macular_degeneration")):
            return True
    return False if all(map(healthy, photographs)) else None


def eye_of(sample: Sample) -> str:
    return sample.labels.get("eye") or sample.path.stem.rpartition("_")[2]


def visits_of(seen: Seen, decisions: Mapping[str, Decision]) -> list[Visit]:
    """The patients with both eyes photographed, who are known to be diseased or healthy."""
    patients: dict[tuple[str, str], list[tuple[Observed, Diagnosis]]] = defaultdict(list)
    for each, evidence in seen:
        if each.case.group in VISIT_SETS:
            patients[each.case.group, each.case.sample.patient].append(
                (each, diagnose(evidence, each.legibility, decisions))
            )
    visits = []
    for (dataset, _), shots in patients.items():
        photographs = [each.case.sample for each, _ in shots]
        if len(set(map(eye_of, photographs))) == 2 and (diseased := is_diseased(photographs)) is not None:
            eyes, flagged = defaultdict(list), any(found.abnormal.present for _, found in shots)
            for each, found in shots:
                if each.quality.verdict == "accept":
                    eyes[eye_of(each.case.sample)].append(log_odds(found.abnormal.probability))
                    flagged |= found.emergency.present is not False
            scores = tuple(expit(np.mean(own)) for own in eyes.values())
            visits.append(Visit(dataset, diseased, scores, flagged or len(scores) < 2))
    return visits


def fit_visit(visits: list[Visit], routine_below: float) -> Decision:
    """The intercept is set so that a visit has the same limit as a lone photograph."""
    complete = [each for each in visits if len(each.eye_scores) == 2]
    evidence = [visit_evidence(each.eye_scores) for each in complete]
    rows, truth = np.array([list(each.values()) for each in evidence]), np.array([each.diseased for each in complete])
    slopes, _ = regress(rows, truth, np.ones(len(rows)), _PREVALENCE)
    at_risk = (rows @ slopes)[truth & [not each.is_flagged for each in complete]]
    share = min(1, MISSED_SHARE * sum(each.diseased for each in visits) / len(at_risk))
    # So few visits lie near the limit that a plain quantile would jump from one to the next.
    (limit,) = hdquantiles(at_risk, [share])
    return Decision(
        weights={name: round(slope, 4) for name, slope in zip(evidence[0], slopes, strict=True)},
        intercept=round(logit(routine_below) - limit, 4),
        **dict.fromkeys(("absent_below", "present_above", "plain_above"), routine_below),
    )


def routine(visits: list[Visit], decision: Decision) -> list[bool]:
    return [
        not each.is_flagged and decision.probability(visit_evidence(each.eye_scores)) < decision.absent_below
        for each in visits
    ]
