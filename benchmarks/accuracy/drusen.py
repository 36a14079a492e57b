"""Drusen per photograph, and what the enhancement gains on labelled bright lesions."""

import cv2
import numpy as np

from benchmarks.accuracy.checks import samples
from benchmarks.accuracy.figures import auc, interval, share, table
from benchmarks.accuracy.running import analyse, answer_of, probability_of, screened
from core.analyses.lesions.drusen import enhancement
from core.analyses.lesions.drusen.enhancement import GREEN, Colours
from core.analyses.lesions.drusen.pictures import searched_retina_of
from core.imaging.frame import WORKING_SIDE_PX
from core.imaging.stored import INSIDE
from core.pipeline.options import Options
from core.values import Array
from training.common.datasets import Sample

_NEARBY = np.ones((61, 61), np.uint8)
_CHANNELS = (
    "Green",
    "Principal component, chosen automatically (`drusen-pca.png`)",
    "Principal component, chosen with the labels, as the paper's experts did",
    "Green, light evened",
    "Discriminant, light evened, found automatically (`drusen-enhanced.png`)",
    "Discriminant, light evened, fitted to the labels: the best that any mix can do",
)


def report() -> str:
    labelled = [sample for sample in samples("odir", "test") if sample.labels["has_drusen"]]
    truth = np.array([sample.labels["has_drusen"] == "1" for sample in labelled])
    results = screened(labelled, "drusen")
    sections, accepted = [each.drusen for each in results], [each.quality.verdict == "accept" for each in results]
    answers = np.array([str(answer_of(section)) for section in sections])
    probabilities = [probability_of(section) for section in sections]
    detection = [
        (f"AUC, {truth.sum()} with drusen, {(~truth).sum()} normal", interval(auc, truth, probabilities)),
        ("With drusen, answered false", share(answers[truth] == "False")),
        ("Normal, answered true", share(answers[~truth] == "True")),
        ("Answered null, of accepted photographs", share(answers[accepted] == "None")),
    ]

    ratios = np.array([_ratios(sample) for sample in samples("idrid_lesions", "test")])
    gains = [
        (name, *(cell for area in (0, 1) for cell in _against_green(ratios[:, area, index], ratios[:, area, 0])))
        for index, name in enumerate(_CHANNELS)
    ]
    return "\n\n".join(
        [
            "## Drusen",
            "The labels of `odir` come from diagnostic keywords. No set has drusen masks, so outlines, counts and "
            "sizes are unvalidated.",
            table(("`odir`", "measured"), detection),
            f"Enhancement is scored on the exudates of {len(ratios)} `idrid_lesions` photographs, the only labelled "
            "bright lesions, by their contrast-to-noise ratio against the whole retina and against that within 0.4 mm. "
            "Each ratio is the median over photographs, and a gain is its quotient by green's. Kriščiukaitis and "
            "others report a gain of 10 or more for the principal component, on drusen.",
            table(("channel", "whole retina", "gain", "nearby retina", "gain"), gains),
        ]
    )


def _ratios(sample: Sample) -> list[list[float]]:
    """Each channel's contrast-to-noise ratio, against the whole retina and against that near the lesions."""
    frame = sample.frame(WORKING_SIDE_PX)
    retina = searched_retina_of(analyse(sample.path, Options(analyses=("quality",))), frame)
    lesions = retina & (sample.layer("exudates", frame) >= INSIDE)
    flat = enhancement.flatten(frame)
    guessed = enhancement.brightest_spots(flat, retina)
    component = Colours.of(frame.rgb, guessed, retina).principal_component()
    chosen = Colours.of(frame.rgb, lesions, retina).principal_component()
    discriminant = Colours.of(flat, guessed, retina).discriminant()
    ratios = []
    for area in (retina, retina & cv2.dilate(lesions.view(np.uint8), _NEARBY).view(bool)):
        plain, even = Colours.of(frame.rgb, lesions, area), Colours.of(flat, lesions, area)
        ratios.append(
            [plain.contrast_to_noise(direction) for direction in (GREEN, component, chosen)]
            + [even.contrast_to_noise(direction) for direction in (GREEN, discriminant, even.discriminant())]
        )
    return ratios


def _against_green(ratios: Array, green: Array) -> tuple[str, str]:
    gain = interval(lambda these, before: float(np.median(these) / np.median(before)), ratios, green, digits=2)
    return f"{np.median(ratios):.2f}", gain
