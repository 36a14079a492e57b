"""Features of train photographs as they are, and as simulated, each with its oddities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from core.analyses.quality import network, unusual_pictures
from core.analyses.quality.reasons import FAULTS
from core.analyses.quality.unusual_pictures import Oddity
from core.imaging.field_of_view import find_field_of_view
from core.imaging.frame import Frame, prepare_frame
from core.imaging.light import in_its_light
from core.imaging.photograph import Photograph
from core.imaging.resampling import resize
from core.networks import run_network
from core.values import Array
from training.common import trial
from training.common.augmentation import Random, recolour, resample
from training.common.datasets import FOLDS, Sample, samples
from training.common.degradations import degrade
from training.quality import non_fundus
from training.quality.sources import load_everyday_pictures
from training.unusual_pictures import simulation

_SIDE_PX = 384
_PHOTOGRAPHS = {
    **{"aria": 50, "chase": 20, "diaretdb1": 15, "drishti": 25, "drive": 20, "hrf": 15, "orvs": 25, "palm": 50},
    **{"eyepacs": 300, "eyeq": 150, "idrid_graded": 50, "mexico_full": 250, "odir_full": 330},
}
_MONTAGE_POOL = 12
_OTHER_PICTURES = 700
_CLEAR_SCORE = 3.3


@dataclass(frozen=True)
class Example:
    """`kind` says how it was made."""

    features: Array
    kind: str
    oddities: tuple[Oddity, ...]
    is_colour: bool
    dataset: str
    fold: int


def draw_examples() -> list[Example]:
    rng, examples = np.random.default_rng(0), []
    for dataset, count in _PHOTOGRAPHS.items():
        listed = samples(dataset, "train")
        recent: list[Frame] = []
        for index in rng.permutation(len(listed))[:count]:
            sample = listed[index]
            recent = [sample.frame(_SIDE_PX), *recent[:_MONTAGE_POOL]]
            examples += [_example(*made, dataset, sample.fold) for made in _variants(rng, sample, recent)]
        print(f"{dataset}: {len(examples)} examples so far", flush=True)
    everyday = load_everyday_pictures(held_out=False)
    for index in range(trial.shortened(_OTHER_PICTURES, to=FOLDS)):
        examples.append(_example(_other_picture(rng, everyday), "no fundus", (), "other", index % FOLDS))
    return examples + list(draw_pairs())


def draw_pairs() -> Iterator[Example]:
    """The hardest montages, each beside a single eye of the same shape."""
    rng = np.random.default_rng(1)
    for dataset, count in _PHOTOGRAPHS.items():
        for sample in samples(dataset, "train")[: count // 3]:
            frame = sample.frame(_SIDE_PX)
            strip = frame.rgb[_SIDE_PX * 3 // 10 : _SIDE_PX * 7 // 10, _SIDE_PX // 10 : -_SIDE_PX // 10]
            yield _example(simulation.matching_pair(rng, frame), "pair", ("several_eyes",), dataset, sample.fold)
            yield _example(strip, "lone eye", (), dataset, sample.fold)


def _variants(rng: Random, sample: Sample, recent: Sequence[Frame]) -> Iterator[tuple[Array, str, tuple[Oddity, ...]]]:
    """From the first of the `recent` frames; the others join it in a montage."""
    whole = recent[0]
    yield whole.rgb, "as taken", ()
    yield _other_camera(rng, simulation.reframed(rng, whole)), "other camera", ()
    source = whole.rgb if rng.random() < 0.6 else _other_camera(rng, simulation.reframed(rng, whole))
    yield (
        simulation.false_colour(rng, source) * (source.max(axis=2, keepdims=True) > 0),
        "false colour",
        ("false_colour",),
    )
    yield resample(rng, simulation.reflectance_scan(rng, simulation.reframed(rng, whole))), "grey", ()

    marked = sample.layer("vessels", whole)
    if marked.any() or _shows_vessels(whole):
        for _ in range(3 if marked.any() else 1):
            dyed = replace(whole, rgb=simulation.angiogram(rng, whole, marked if marked.any() else None))
            yield resample(rng, simulation.reframed(rng, dyed).rgb), "angiogram", ("angiography",)

    if rng.random() < 0.5:
        yield simulation.lone_eye(rng, whole), "lone eye", ()
    if len(recent) > 2:
        frames = [whole, *(recent[index] for index in rng.integers(1, len(recent), 3))]
        if rng.random() < 0.15:
            frames = [replace(frame, rgb=simulation.reflectance_scan(rng, frame)) for frame in frames]
        pixels = simulation.montage(rng, frames)
        fov = find_field_of_view(Photograph.from_pixels(pixels))
        # Where one of them is picked out, the search for another field of view finds the rest.
        if np.ptp(fov.outline, axis=0).max() > 0.8 * max(pixels.shape):
            yield pixels, "montage", ("several_eyes",)


def _shows_vessels(frame: Frame) -> bool:
    """Without them, a simulated angiogram would be only mottled noise."""
    small = frame.resized(network.SIDE_PX)
    score, *_ = run_network(network.JUDGE, network.statistics(network.network_input(small.rgb, small.mask)))
    return bool(score.item() > _CLEAR_SCORE)


def _other_camera(rng: Random, frame: Frame) -> Array:
    rgb = recolour(rng, frame.rgb)
    if rng.random() < 0.5:
        rgb = degrade(rng, rgb, FAULTS[rng.integers(len(FAULTS))], rng.uniform(0.2, 0.9)).rgb
    elif rng.random() < 0.25:
        # Scanners with two lasers have no blue, and as much green as red.
        red, green, _ = cv2.mean(rgb, frame.mask.view(np.uint8))[:3]
        rgb = cv2.transform(rgb, np.diag([1, rng.uniform(0.6, 1.1) * red / (green + 1), 0]))
    rgb = resample(rng, rgb) * frame.mask[..., None]
    return resize(rgb, round(_SIDE_PX * rng.uniform(0.6, 1.6)), _SIDE_PX) if rng.random() < 0.15 else rgb


def _other_picture(rng: Random, everyday: Sequence[Array]) -> Array:
    """Grey and often round, as an angiogram is: the one oddity that may overrule `not_fundus`."""
    drawings = (*non_fundus.DRAWINGS, non_fundus.scan, non_fundus.external_eye)
    if rng.random() < 0.55:
        rgb = resize(everyday[int(rng.integers(len(everyday)))], _SIDE_PX, _SIDE_PX)
    else:
        rgb = drawings[rng.integers(len(drawings))](rng, _SIDE_PX)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    grey = 255 - grey if rng.random() < 0.25 else grey
    if rng.random() < 0.5:
        grey = grey * cv2.circle(np.zeros_like(grey), (_SIDE_PX // 2,) * 2, _SIDE_PX // 2 - 2, (1,), -1)
    return cv2.merge([grey] * 3)


def _example(pixels: Array, kind: str, oddities: tuple[Oddity, ...], dataset: str, fold: int) -> Example:
    pixels, light = in_its_light(np.ascontiguousarray(pixels))
    frame = prepare_frame(Photograph.from_pixels(pixels), network.SIDE_PX)
    cells = network.statistics(network.network_input(frame.rgb, frame.mask))
    return Example(unusual_pictures.features(cells), kind, oddities, light == "colour", dataset, fold)
