"""Hard exudates by photograph, and the paper's methods by pixel, lesion and candidate region."""

import numpy as np

from benchmarks.accuracy import outlines
from benchmarks.accuracy.checks import samples
from benchmarks.accuracy.figures import auc, interval, share, table
from benchmarks.accuracy.running import analyse, answer_of, probability_of, screened
from core.analyses.lesions.exudates.analysis import ANALYSIS
from core.analyses.lesions.exudates.regions import HIDDEN_LAYERS, Candidates, balanced_logits, load_classifier
from core.analyses.lesions.exudates.result import Exudates
from core.imaging.frame import to_layer
from core.imaging.stored import INSIDE
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.options import Options
from core.pipeline.running import assess, scene_of
from core.values import Array
from training.common.datasets import Sample

_PAPER_LESIONS = {"flann": "91.7%; 90%", "mlp": "91.7%; 88%", "rbf": "88%; 89%"}
_PAPER_PHOTOGRAPHS = {"flann": "99%; 89%", "mlp": "99%; 89%", "rbf": "97.6%; 90%"}


def report() -> str:
    return "\n\n".join(["## Exudates", *_photographs(), *_outlines(), *_regions()])


def _outlines() -> list[str]:
    photographs = samples("idrid_lesions", "test")
    rows = [
        [f"`{method}`", *outlines.figures(scores), _PAPER_LESIONS[method]]
        for method in HIDDEN_LAYERS
        for scores in [[outlines.score(_analyse(sample, method), sample, "exudates") for sample in photographs]]
    ]
    return [
        "The outlines of the paper's methods are scored as [the network's](#lesions) are. The paper's figures rest on "
        "its own region labels for DIARETDB, which were not released.",
        table(["method", *outlines.COLUMNS, "the paper's"], rows),
    ]


def _regions() -> list[str]:
    tallies: dict[str, list[Array]] = {method: [] for method in HIDDEN_LAYERS}
    for sample in samples("idrid_lesions", "test"):
        scene = scene_of(sample.path, Options(), assess(sample.path, Options()))
        candidates = Candidates.find(scene.frame, scene.disc)
        outlined = to_layer(_truth(sample).view(np.uint8) * 255, scene.frame.fov, scene.frame.side)
        exudate = candidates.touching(outlined >= INSIDE)
        for method, tally in tallies.items():
            found = balanced_logits(candidates.features, method, load_classifier(method)) > 0
            tally.append(np.bincount(2 * exudate + found, minlength=4).reshape(2, 2))
    others, exudates = np.sum(tallies["flann"], axis=(0, 2))
    rows = [
        [f"`{method}`", interval(lambda each: _recalls(each).mean(), tally), *_recalls(np.array(tally)).round(3)[::-1]]
        for method, tally in tallies.items()
    ]
    return [
        f"Of the candidate regions in those photographs, {exudates} touch an exudate and {others} do not. The two "
        "kinds weigh the same in the share that is classed rightly.",
        table(["method", "classed rightly", "of exudates", "of the others"], rows),
    ]


def _recalls(tallies: Array) -> Array:
    return np.asarray(tallies.sum(axis=0).diagonal() / tallies.sum(axis=(0, 2)))


def _photographs() -> list[str]:
    graded, unseen, small = (samples(name, "test") for name in ("idrid_graded", "hei_med", "idrid_landmarks"))
    found = [result.exudates for result in screened(graded)]
    rows = [
        ["`network`", "`idrid_graded`", *_per_photograph(graded, found), ""],
        ["`network`", "`hei_med`", *_per_photograph(unseen, [each.exudates for each in screened(unseen)]), ""],
    ]
    for method in HIDDEN_LAYERS:
        figures = _per_photograph(small, [ANALYSIS.of(_analyse(sample, method).result) for sample in small])
        rows.append([f"`{method}`", "`idrid_landmarks`", *figures, _PAPER_PHOTOGRAPHS[method]])
    near = np.array([sample.labels["dme_grade"] == "2" for sample in graded])
    flags = [section.within_one_dd if section else None for section in found]
    return [
        "This table scores whether a photograph has exudates, and null counts as wrong. The camera of `hei_med` was "
        "never trained or tuned on. The paper's figures are from other photographs.",
        table(["method", "set", "sensitivity", "specificity", "null", "AUC", "the paper's"], rows),
        "Against `idrid_graded`'s oedema grade 2 (exudate within one disc diameter of the fovea), the default's "
        f"`within_one_dd` has sensitivity {share(np.array([flag is True for flag in flags])[near])} and specificity "
        f"{share(np.array([flag is False for flag in flags])[~near])}.",
    ]


def _per_photograph(photographs: list[Sample], sections: list[Exudates | None]) -> list[object]:
    truth = np.array([sample.labels["has_exudates"] == "1" for sample in photographs])
    answers = np.array([answer_of(section) for section in sections], object)
    probabilities = [probability_of(section) for section in sections]
    right = answers == truth
    return [share(right[truth]), share(right[~truth]), list(answers).count(None), interval(auc, truth, probabilities)]


def _truth(sample: Sample) -> Array:
    truth = sample.mask("exudates")
    assert truth is not None
    return truth


def _analyse(sample: Sample, method: str) -> AnalysedPhotograph:
    return analyse(sample.path, Options(analyses=("exudates",), exudate_method=method))
