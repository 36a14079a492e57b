"""Arteries and veins against the experts', and how true and how steady their measurements are."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import cv2
import numpy as np

from benchmarks.accuracy import figures
from benchmarks.accuracy.checks import changed, samples
from benchmarks.accuracy.running import analyse, analyse_pixels
from benchmarks.speed.measures import require
from core.analyses.vasculature.finding import measure_in
from core.imaging.decoding import decode
from core.imaging.frame import to_layer
from core.imaging.stored import load_layer
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.options import Options
from core.pipeline.running import ResultWithFiles, scene_of
from core.screening.scoring import pixel_scores
from core.values import Array
from testkit import drawn_vessels as shapes
from training.common.datasets import Sample, Split, in_parallel, spread

OPTIONS = Options(analyses=("vasculature",))
_STEADY = ("avr", "crae_um", "crve_um", "arteries.tortuosity", "veins.tortuosity", "arteries.fractal_dimension")
_MOST_ALTERED = {"hrf": 6, "mexico_full": 14}
_MOST_REPEATED_EYES = 40
_MOST_HEALTHY = 30
_TURN_DEG = 30
_DRAWN_WIDTHS_PX = (5.3, 10.4, 17.6)


def report(split: Split = "test") -> str:
    return "\n\n".join(
        [
            "## Arteries and veins",
            "Dice is the mean over photographs, at full size. What the experts marked as a crossing or as uncertain "
            "counts as both kinds.",
            figures.table(("set", "count", "arteries", "veins"), [_dice(name, split) for name in ("drive", "hrf")]),
            _against_experts(split),
            "Of the photographs whose ring can be measured, those whose figures are null for `doubtful_labels`:",
            figures.table(("set", "eyes", "doubtful"), _doubtful(split)),
            f"Drawn vessels of known size and course, each at {len(shapes.ANGLES_DEG)} angles:",
            figures.table(("figure", "count", "mean error, %", "worst, %"), _drawn()),
            f"The median change in percent when an accepted photograph of `hrf` or `mexico_full` is turned by "
            f"{_TURN_DEG} degrees, mirrored or halved. The count of those measured both times follows each.",
            figures.table(("figure", *_ALTERATIONS), _steadiness(split)),
            *_repeats(split),
        ]
    )


@cache
def _analysed(dataset: str, image: str) -> AnalysedPhotograph:
    return analyse(Sample(dataset, {"image": image}).path, OPTIONS)


def _source(sample: Sample) -> AnalysedPhotograph:
    return _analysed(sample.dataset, sample.labels["image"])


def _figure(source: AnalysedPhotograph, name: str) -> Any:
    return source.result.vasculature and source.result.vasculature.reported(name)


def _known(pairs: Sequence[tuple[Any, Any]]) -> Array:
    """The firsts and the seconds of the pairs that have both."""
    known = [pair for pair in pairs if None not in pair]
    require(known, f"none of {len(pairs)} pairs was measured twice")
    return np.array(known).T


def _dice(dataset: str, split: Split) -> tuple[object, ...]:
    def scores(sample: Sample) -> list[float]:
        kinds, fov = zip(("arteries", "veins"), sample.arteries_and_veins(), strict=True), sample.mask("fov")
        return [pixel_scores(_source(sample).mask(layer), truth, fov).dice or 0 for layer, truth in kinds]

    found = in_parallel(scores, samples(dataset, split))
    return f"`{dataset}`", len(found), *map(figures.mean, np.transpose(found))


def _against_experts(split: Split) -> str:
    def both(sample: Sample) -> tuple[float | None, float | None]:
        source = _source(sample)
        side = len(load_layer(source.files, "arteries"))
        layers = (to_layer(mask * np.uint8(255), source.fov, side) for mask in sample.arteries_and_veins())
        scene = scene_of(sample.path, OPTIONS, ResultWithFiles(source.result, source.files))
        return _figure(source, "avr"), measure_in(scene, *layers).figures.avr

    pairs = in_parallel(both, samples("hrf", split))
    ours, theirs = _known(pairs)
    return (
        f"On the {len(ours)} of {len(pairs)} `hrf` photographs where both can be measured, `avr` differs from that of "
        f"the experts' masks by {figures.mean(np.abs(ours - theirs))} on average. Ours less theirs is "
        f"{figures.mean(ours - theirs)}."
    )


def _doubtful(split: Split) -> Iterator[tuple[object, ...]]:
    healthy = [sample for sample in samples("idrid_graded", split) if sample.labels["dr_grade"] == "0"]
    for eyes, chosen in (
        ("mixed", samples("hrf", split)),
        ("without retinopathy", spread(healthy, _MOST_HEALTHY)),
        ("with retinopathy", samples("idrid_lesions", split)),
    ):
        reasons = [_figure(source, "reason.code") for source in in_parallel(_source, chosen) if _figure(source, "ring")]
        measurable = [reason for reason in reasons if reason != "ring_unseen"]
        require(measurable, f"no ring was measured in {len(chosen)} photographs")
        yield f"`{chosen[0].dataset}`", eyes, f"{measurable.count('doubtful_labels')} of {len(measurable)}"


def _drawn() -> Iterator[tuple[object, ...]]:
    ratios = defaultdict(list)
    for angle_deg in shapes.ANGLES_DEG:
        for course in shapes.COURSES.values():
            for width in _DRAWN_WIDTHS_PX:
                found = shapes.measured(shapes.drawn((shapes.placed(course, angle_deg), width))).figures.arteries
                assert found.width_um and found.tortuosity
                ratios["width"].append(found.width_um / shapes.UM_PER_PX / width)
                ratios["arc over chord"].append(found.tortuosity / shapes.arc_over_chord(course))
        star = shapes.measured(*shapes.star(angle_deg), disc=shapes.DISC).figures
        assert star.crae_um and star.crve_um
        for found_um, drawn_px in ((star.crae_um, shapes.CRAE_PX), (star.crve_um, shapes.CRVE_PX)):
            ratios["equivalents"].append(found_um / shapes.UM_PER_PX / drawn_px)
    for name, each in ratios.items():
        errors = 100 * np.abs(np.subtract(each, 1))
        yield name, len(errors), figures.mean(errors, 2), f"{errors.max():.2f}"


def _turned(rgb: Array) -> Array:
    """On a square that loses none of a round field of view."""
    height, width = rgb.shape[:2]
    side = max(height, width)
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), _TURN_DEG, 1)
    matrix[:, 2] += (side - width) / 2, (side - height) / 2
    return cv2.warpAffine(rgb, matrix, (side, side))


_ALTERATIONS: dict[str, Callable[[Array], Array]] = {
    "turned": _turned,
    "mirrored": lambda rgb: cv2.flip(rgb, 1),
    "halved": lambda rgb: cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
}


def _steadiness(split: Split) -> Iterator[tuple[object, ...]]:
    def altered(sample: Sample) -> list[AnalysedPhotograph]:
        rgb = decode(sample.path).pixels
        return [analyse_pixels(changed(rgb, alter(rgb)), OPTIONS) for alter in _ALTERATIONS.values()]

    chosen = [each for name, most in _MOST_ALTERED.items() for each in spread(samples(name, split), most)]
    accepted = [sample for sample in chosen if _source(sample).result.quality.verdict == "accept"]
    alterations = list(zip(*in_parallel(altered, accepted), strict=True))

    def change(name: str, sources: Sequence[AnalysedPhotograph]) -> str:
        pairs = zip(accepted, sources, strict=True)
        before, after = _known([(_figure(_source(sample), name), _figure(source, name)) for sample, source in pairs])
        return f"{figures.interval(np.median, 100 * np.abs(after / before - 1), digits=1)}, {len(before)}"

    for name in _STEADY:
        yield f"`{name}`", *(change(name, sources) for sources in alterations)


def repeated_eyes(split: Split) -> list[list[Sample]]:
    """The first two shots of each eye that has several."""
    shots = defaultdict(list)
    for sample in samples("mexico_full", split):
        shots[sample.patient, sample.labels["eye"]].append(sample)
    return [each[:2] for each in shots.values() if len(each) > 1]


def intraclass_correlation(first: Array, second: Array) -> float:
    """Shrout and Fleiss's ICC(1, 1), which counts a bias between the shots against it."""
    between, within = 2 * np.var((first + second) / 2, ddof=1), np.mean((first - second) ** 2) / 2
    return float((between - within) / (between + within))


def _repeats(split: Split) -> tuple[str, str]:
    shots = in_parallel(lambda pair: list(map(_source, pair)), repeated_eyes(split)[:_MOST_REPEATED_EYES])
    pairs = [pair for pair in shots if all(source.result.quality.verdict == "accept" for source in pair)]
    rows = []
    for name in _STEADY:
        first, second = _known([(_figure(one, name), _figure(other, name)) for one, other in pairs])
        apart = figures.interval(np.median, 200 * np.abs(first - second) / (first + second), digits=1)
        rows.append((f"`{name}`", len(first), figures.interval(intraclass_correlation, first, second, digits=2), apart))
    return (
        f"Two accepted shots of each of {len(pairs)} eyes in `mexico_full`, each on its own estimated scale:",
        figures.table(("figure", "measured twice", "intraclass correlation", "median difference, %"), rows),
    )
