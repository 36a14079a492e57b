"""The disc, the fovea, the eye and the field against the graders'."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from benchmarks.accuracy import figures
from benchmarks.accuracy.checks import samples
from benchmarks.accuracy.running import analyse, analyse_pixels, verdict_of
from core.analyses.anatomy.result import Anatomy
from core.analyses.quality.analysis import METHOD
from core.pipeline.options import Options
from core.pipeline.result import Result
from core.screening.scoring import pixel_scores
from core.values import Array, Point
from training.common.datasets import Sample
from training.common.field_crops import field_crops
from training.disc.__main__ import DISC_DATASETS

_METHODS = tuple(METHOD.choices)
_WHOLE_FIELDS = {"chase": "disc", "drishti": "disc", "idrid_landmarks": "macula"}


def report() -> str:
    return "\n\n".join(["## Disc, fovea, eye and field", *_disc_masks(), *_centres(), *_eyes(), *_fields()])


def _options(method: str) -> Options:
    return Options(analyses=("quality",), quality_method=method)


@cache
def _results(dataset: str, method: str) -> list[tuple[Sample, Result]]:
    return [(sample, verdict_of(sample.path, _options(method))) for sample in samples(dataset, "test")]


def _anatomy(result: Result) -> Anatomy:
    return result.anatomy or Anatomy(method="", model_version="")


def _disc_masks() -> Iterator[str]:
    rows = []
    for dataset in DISC_DATASETS:
        scores = []
        for sample in samples(dataset, "test"):
            if (truth := sample.mask("disc")) is not None:
                source = analyse(sample.path, _options("network"))
                scores.append((source.result.anatomy and pixel_scores(source.mask("disc"), truth).dice) or 0)
        rows.append((f"`{dataset}`", len(scores), figures.mean(scores)))
    yield "The disc's mask is scored at full size, and a missed disc scores 0. VascX publishes 0.951."
    yield figures.table(("set", "photographs", "mean Dice"), rows)


def _error_percent(found: Point, truth: Point | None, width: int) -> float:
    assert truth
    return float(100 * np.hypot(found.x - truth.x, found.y - truth.y) / width)


def _centres() -> Iterator[str]:
    rows = []
    for dataset, name in (("idrid_landmarks", "disc"), ("idrid_landmarks", "fovea"), ("hei_med", "disc")):
        results = _results(dataset, "network")
        errors = [
            _error_percent(found, sample.point(name), result.image.width)
            for sample, result in results
            if (found := getattr(_anatomy(result), name))
        ]
        rows.append((f"`{dataset}`", name, f"{len(errors)}/{len(results)}", figures.mean(errors, digits=2)))
    yield "The error of a centre is a percentage of the image's width. No model has seen the `hei_med` camera."
    yield figures.table(("set", "landmark", "reported", "mean error, %"), rows)


def _eyes() -> Iterator[str]:
    rows = []
    for method in _METHODS:
        for dataset in ("odir", "mexico", "chase"):
            results = _results(dataset, method)
            answered = np.array([_anatomy(result).eye is not None for _, result in results])
            right = np.array([_anatomy(result).eye == sample.labels["eye"] for sample, result in results])
            accepted = np.array([result.quality.verdict == "accept" for _, result in results])
            shares = (figures.share(hits) if hits.size else "" for hits in (answered, right[answered], right[accepted]))
            rows.append((f"`{method}`", f"`{dataset}`", *shares))
    yield "The eye, over all photographs, poor ones too. In the last column null counts as wrong."
    yield figures.table(("method", "set", "answered", "right, of those answered", "right, of those accepted"), rows)


def _macro_f1(truth: Array, found: Array) -> float:
    hits = [(truth == field, found == field) for field in np.unique(truth)]
    return float(np.mean([2 * (real & said).sum() / (real.sum() + said.sum()) for real, said in hits]))


def _field_row(method: str, pictures: str, pairs: Sequence[tuple[str, str | None]]) -> tuple[object, ...]:
    truth, found = np.array(pairs, str).T
    return f"`{method}`", pictures, len(pairs), figures.interval(_macro_f1, truth, found)


def _fields() -> Iterator[str]:
    rows, crop_eyes = [], []
    for method in _METHODS:
        whole = [
            (field, _anatomy(result).field)
            for name, field in _WHOLE_FIELDS.items()
            for _, result in _results(name, method)
        ]
        cropped = []
        for sample in samples("idrid_landmarks", "test"):
            for field, crop in field_crops(sample):
                anatomy = _anatomy(analyse_pixels(crop, _options(method)).result)
                cropped.append((field, anatomy.field))
                if method == "network":
                    crop_eyes.append(anatomy.eye == sample.labels["eye"])
        rows += [_field_row(method, "whole", whole), _field_row(method, "crops", cropped)]
    yield (
        "For the field, null counts as wrong. Whole photographs are `chase` and `drishti` (disc) and "
        "`idrid_landmarks` (macula). No set has temporal fields, so all four fields are also cropped from "
        "`idrid_landmarks`. Katuwal et al. report 0.86 on their own images."
    )
    yield figures.table(("method", "pictures", "count", "macro F1"), rows)
    yield f"On those crops, which show one landmark or none, `network` names the eye in {figures.share(crop_eyes)}."
