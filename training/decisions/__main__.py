"""Fits every decision, and prints how each does in cross-validation: `python -m training.decisions`."""

from collections import Counter

import numpy as np
from sklearn.metrics import roc_auc_score

from core.analyses.evidence.decisions import DECISIONS, DECISIONS_FILE
from core.analyses.lesions.exudates.regions import HIDDEN_LAYERS, classifier_file
from training.common.trial import OUTPUT
from training.decisions.fitting import Fitted, Seen, fit
from training.decisions.observing import by_paper, observations, paper_cases
from training.decisions.recipes import RECIPES
from training.decisions.screening import fit_screening, held_out, seen_by
from training.decisions.visits import fit_visit, routine, visits_of


def describe(fitted: Fitted) -> str:
    truth, probability, limits = fitted.truth, fitted.probability, fitted.decision
    groups = np.array([each.case.group for each in fitted.observed])
    within = [
        f"{group} {roc_auc_score(truth[groups == group], probability[groups == group]):.3f}"
        for group in np.unique(groups)
        if len(set(truth[groups == group])) == 2
    ]
    judged = np.array([each.legibility.gradable for each in fitted.observed]) & (groups != "damaged")
    shares = [
        f"{(probability[judged & eyes] >= limits.absent_below).mean():.0%} not false and "
        f"{(probability[judged & eyes] > limits.present_above).mean():.0%} true of {(judged & eyes).sum()} {word}"
        for word, eyes in (("with", truth), ("without", ~truth))
        if (judged & eyes).any()
    ]
    return f"AUC {', '.join(within)}; {'; '.join(shares)}"


def seen_by_paper(method: str) -> Seen:
    observed = observations(paper_cases, by_paper, *map(classifier_file, HIDDEN_LAYERS))
    return [(each, each.spots[method].measures(method)) for each in observed]


def main() -> None:
    seen = seen_by("photograph", held_out())
    fitted = fit_screening(seen) | {method: fit(RECIPES[method], seen_by_paper(method)) for method in HIDDEN_LAYERS}
    for name, each in fitted.items():
        print(f"{name}: {describe(each)}")
    decisions = {name: each.decision for name, each in fitted.items()}
    visits = visits_of(seen, decisions)
    decisions["visit"] = fit_visit(visits, decisions["abnormal"].absent_below)
    cleared = Counter(
        zip(((each.dataset, each.diseased) for each in visits), routine(visits, decisions["visit"]), strict=True)
    )
    for kind in sorted({kind for kind, _ in cleared}):
        print(f"visits of {kind[0]}, diseased {kind[1]}: {cleared[kind, True]} routine, {cleared[kind, False]} not")
    (OUTPUT / DECISIONS_FILE).write_bytes(DECISIONS.dump_json(decisions, indent=1) + b"\n")


if __name__ == "__main__":
    main()
