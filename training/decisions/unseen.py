"""Prints how diseases and a camera fare that were never taught: `python -m training.decisions.unseen`.

It needs the network of `python -m training.photograph --unseen`, and fits decisions to it.
"""

from functools import partial

from core.analyses.evidence.diagnosis import diagnose
from training.common.datasets import RUNS, in_parallel, samples
from training.decisions.observing import Case, by_networks, observe
from training.decisions.screening import fit_screening, held_out, seen_by
from training.photograph import unseen
from training.photograph.frames import GRADED_SETS
from training.photograph.labels import healthy, mentions


def main() -> None:
    network = str(RUNS.resolve() / unseen.NETWORK)
    taught = [each for each in held_out() if not unseen.is_unseen(each.case.sample)]
    decisions = {name: each.decision for name, each in fit_screening(seen_by(network, taught)).items()}
    photographs = [each for name in GRADED_SETS for split in ("train", "test") for each in samples(name, split)]
    cases = [Case(each) for each in photographs if unseen.is_unseen(each)]
    observed = [each for each in in_parallel(partial(observe, look=by_networks), cases) if each]
    cleared = set()
    for each, evidence in seen_by(network, observed):
        found = diagnose(evidence, each.legibility, decisions)
        if found.abnormal.present is False and found.emergency.present is False:
            cleared.add(each.case.sample.path)
    groups = {name: [each for each in photographs if mentions(each, words)] for name, words in unseen.DISEASES.items()}
    own = [each for each in photographs if each.dataset == unseen.CAMERA]
    groups[f"{unseen.CAMERA}, diseased"] = [each for each in own if not healthy(each)]
    groups[f"{unseen.CAMERA}, healthy"] = list(filter(healthy, own))
    for name, group in groups.items():
        print(f"{name}: {sum(each.path in cleared for each in group)} of {len(group)} look healthy")


if __name__ == "__main__":
    main()
