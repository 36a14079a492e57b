"""Vessel masks against the experts', inside their field of view and at full size."""

import numpy as np

from benchmarks.accuracy import figures
from benchmarks.accuracy.checks import changed, samples
from benchmarks.accuracy.running import analyse, analyse_pixels
from core.analyses.vessels.analysis import METHOD
from core.imaging.decoding import decode
from core.pipeline.options import Options
from core.screening.scoring import PixelScores, pixel_scores
from core.values import Array
from training.common.datasets import Sample, in_parallel

_DATASETS = ("drive", "chase", "hrf")
_ROUGH_DATASETS = ("aria", "orvs")


def report() -> str:
    rows = [_row(method, dataset) for method in METHOD.choices for dataset in _DATASETS]
    rows[len(_DATASETS) : len(_DATASETS)] = [_row("network", dataset) for dataset in _ROUGH_DATASETS]
    header = ("method", "set", "count", "Dice", "accuracy", "sensitivity", "specificity", "PPV", "likelihood ratio")
    return "\n\n".join(
        [
            "## Vessels",
            "These are means over photographs, at full size and inside the set's own field of view where it has one.",
            figures.table(header, rows),
            "On `drive`, `chase` and `hrf`, lwnet's shipped weights have a Dice of 0.828, 0.732 and 0.696. The second "
            "expert of `drive` has 0.788.",
            f"In Pal's experiment, which scores the whole picture, `fcm` has an accuracy of {_noisy_accuracy(0)} on "
            f"`drive`, and {_noisy_accuracy(10)} with Gaussian noise of 10 grey levels. The paper reports 0.950 and "
            "0.946 on other pictures.",
        ]
    )


def _found(sample: Sample, method: str) -> Array:
    return analyse(sample.path, Options(analyses=("vessels",), vessel_method=method)).mask("vessels")


def _scores(sample: Sample, found: Array, *, whole_frame: bool = False) -> PixelScores:
    truth = sample.mask("vessels")
    assert truth is not None
    return pixel_scores(found, truth, None if whole_frame else sample.mask("fov"))


def _row(method: str, dataset: str) -> tuple[object, ...]:
    scores = in_parallel(lambda sample: _scores(sample, _found(sample, method)), samples(dataset, "test"))
    names = ("dice", "accuracy", "sensitivity", "specificity", "ppv", "positive_likelihood_ratio")
    means = [figures.mean([getattr(score, name) for score in scores], 1 if "ratio" in name else 3) for name in names]
    return f"`{method}`", f"`{dataset}`", len(scores), *means


def _noisy_accuracy(sigma: float) -> str:
    rng, accuracies = np.random.default_rng(0), []
    options = Options(analyses=("vessels",), vessel_method="fcm")
    for sample in samples("drive", "test"):
        rgb = decode(sample.path).pixels
        noisy = np.clip(np.round(rng.normal(rgb, sigma)), 0, 255).astype(np.uint8)
        source = analyse_pixels(changed(rgb, noisy) if sigma else rgb, options)
        accuracies.append(_scores(sample, source.mask("vessels"), whole_frame=True).accuracy or 0)
    return figures.mean(accuracies)
