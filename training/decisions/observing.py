"""What the networks see in training photographs of patients that they never learnt from."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from core.analyses.anatomy.result import Anatomy
from core.analyses.cup.network import cup_evidence
from core.analyses.evidence.decisions import Legibility
from core.analyses.evidence.lesion_maps import maps_of
from core.analyses.evidence.spots import Spots
from core.analyses.lesions.drusen.network import read_signs
from core.analyses.lesions.exudates.regions import HIDDEN_LAYERS, Candidates
from core.analyses.quality.reasons import Fault
from core.analyses.quality.result import Quality
from core.analyses.scene import Scene
from core.imaging.frame import VERDICT_SIDE_PX, WORKING_SIDE_PX, Frame
from core.imaging.stored import INSIDE
from core.networks import weights_version
from core.values import Array
from training.catalogue import VERDICT, files_of
from training.common import fingerprints, idrid
from training.common.artefacts import any_artefact
from training.common.augmentation import Random, log_uniform, resample
from training.common.datasets import Sample, in_parallel, samples, spread
from training.common.degradations import degrade
from training.common.keeping import Kept
from training.common.lesion_pasting import lift, paste
from training.common.scenes import scene_to_screen
from training.photograph.blanks import is_blank
from training.photograph.frames import GRADED_SETS
from training.photograph.labels import healthy

_FAULTS: tuple[Fault, ...] = (
    "out_of_focus", "too_dark", "overexposed", "uneven_light", "haze", "shadow", "macula_unreadable", "dirty_lens",
)  # fmt: skip
_DAMAGED, _RUINED, _PASTED = 160, 60, 50
_CLUSTER_PX = 120

Look = Callable[[Scene], tuple[dict[str, Array], dict[str, float]]]
"""Gives layers of probabilities, and other evidence."""


@dataclass(frozen=True)
class Case:
    """A photograph, or a copy of it with `damage`, or with exudates `pasted` on it. Both are seeds."""

    sample: Sample
    damage: int | None = None
    pasted: int | None = None

    @property
    def group(self) -> str:
        return "damaged" if self.damage is not None else "pasted" if self.pasted is not None else self.sample.dataset

    def file(self, folder: Path) -> Path:
        if self.group == self.sample.dataset:
            return self.sample.path
        frame = self.sample.frame(WORKING_SIDE_PX)
        rgb = _with_exudates(frame.rgb, self.pasted or 0) if self.damage is None else _spoilt(frame.rgb, self.damage)
        cv2.imwrite(str(folder / "eye.jpg"), (rgb * frame.mask[..., None])[..., ::-1])
        return folder / "eye.jpg"


@dataclass(frozen=True)
class Observed:
    """`spots` are those of each layer, and `more` any other evidence that is slow to get."""

    case: Case
    frame: Frame
    anatomy: Anatomy
    quality: Quality
    legibility: Legibility
    spots: dict[str, Spots]
    more: dict[str, float]


def cases() -> list[Case]:
    unmasked = {sample.path.stem for sample in idrid.graded_only()}
    held_out = [
        sample
        for dataset in GRADED_SETS
        for sample in samples(dataset, "train")
        if sample.held_out and (dataset != "idrid_graded" or sample.path.stem in unmasked) and not is_blank(sample)
    ]
    return [
        *map(Case, held_out + _boxed()),
        *(Case(each, damage=seed) for seed, each in enumerate(spread(list(filter(healthy, held_out)), _DAMAGED))),
        # The lesion network learnt from these, but no others say whether they have cotton-wool spots.
        *(Case(each) for each in idrid.outlined()),
    ]


def ruined_cases() -> list[Case]:
    return [Case(each, damage=seed) for seed, each in enumerate(_hosts(_RUINED), _DAMAGED)]


def _hosts(count: int) -> list[Sample]:
    photographs = samples("odir_full", "train") + samples("eyepacs", "train")
    return spread([each for each in photographs if each.held_out and healthy(each)], count)


def pasted_cases() -> list[Case]:
    """Nearly every real eye with exudates bleeds too. These keep exudates that stand alone from being overruled."""
    return [
        Case(Sample(each.dataset, {"image": each.path.name, "patient": each.patient, "has_exudates": "1"}), pasted=seed)
        for seed, each in enumerate(_hosts(_PASTED))
    ]


def paper_cases() -> list[Case]:
    """The paper's classifiers learnt from the outlined photographs alone, so any others will do."""
    normal = list(filter(healthy, samples("odir_full", "train")))
    return list(map(Case, spread(idrid.graded_only(), 170) + _boxed() + spread(normal, 60)))


def _boxed() -> list[Sample]:
    return [sample for sample in samples("diaretdb1", "train") if sample.labels["exudate_boxes"] != "0"]


def by_networks(scene: Scene) -> tuple[dict[str, Array], dict[str, float]]:
    return maps_of(scene), {"drusen_signs": read_signs(scene.frame).logit} | cup_evidence(scene)


def by_paper(scene: Scene) -> tuple[dict[str, Array], dict[str, float]]:
    candidates = Candidates.find(scene.frame, scene.disc)
    return {method: candidates.probability(method) for method in HIDDEN_LAYERS}, {}


def observations(chosen: Callable[[], list[Case]], look: Look, *weights_files: str) -> list[Observed]:
    """Those that the product would screen. They are kept in `runs/`."""
    stamp = fingerprints.of_inputs(__name__, {*files_of(*VERDICT, "lesions"), *weights_files})
    kept = Kept(f"{chosen.__name__}-{weights_version(*weights_files)}.pickle", stamp)
    return kept.result_of(lambda: [each for each in in_parallel(partial(observe, look=look), chosen()) if each])


def observe(case: Case, look: Look) -> Observed | None:
    with tempfile.TemporaryDirectory() as folder:
        scene = scene_to_screen(case.file(Path(folder)))
    if scene is None:
        return None
    layers, more = look(scene)
    spots = {name: Spots.of(layer) for name, layer in layers.items()}
    frame = scene.frame.resized(VERDICT_SIDE_PX)
    return Observed(case, frame, scene.anatomy, scene.quality, Legibility.of(scene), spots, more)


def _spoilt(rgb: Array, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    rgb = degrade(rng, rgb, _FAULTS[seed % len(_FAULTS)], rng.uniform(0.5, 0.95)).rgb
    for _ in range(rng.integers(3)):
        rgb, _ = any_artefact(rng, rgb)
    return rgb if seed < _DAMAGED else _ruined(rng, rgb)


def _ruined(rng: Random, rgb: Array) -> Array:
    """Covered in artefacts, or all but black and grainy."""
    if rng.random() < 0.5:
        for _ in range(rng.integers(8, 25)):
            rgb, _ = any_artefact(rng, rgb)
        return resample(rng, rgb)
    grain_px = log_uniform(rng, 0.5, 2)
    noise = grain_px * cv2.GaussianBlur(rng.standard_normal(rgb.shape, np.float32), (0, 0), grain_px)
    dark = rgb * (rng.uniform(8, 30) / rgb.mean()) + rng.uniform(3, 14) * noise
    return np.asarray(np.clip(dark, 0, 255), np.uint8)


def _with_exudates(rgb: Array, seed: int) -> Array:
    """The exudates around one spot of an outlined photograph."""
    rng, donor = np.random.default_rng(seed), idrid.outlined()[seed % len(idrid.outlined())]
    frame = donor.frame(WORKING_SIDE_PX)
    marked = donor.layer("exudates", frame)
    row, column = rng.choice(np.argwhere(marked >= INSIDE)).tolist()
    near = cv2.circle(np.zeros_like(marked), (column, row), _CLUSTER_PX, (1,), -1)
    return paste(rgb, lift(frame, marked * near, margin_px=2), np.eye(2, 3))
