"""Draws the whole-photograph network's training pictures."""

from collections import Counter
from dataclasses import dataclass

import cv2
import numpy as np

from core.analyses.evidence.photograph import KINDS, SIDE_PX, network_input
from core.values import Array
from training.common import augmentation
from training.common.artefacts import any_artefact
from training.common.augmentation import Random, log_uniform, random_view, warp
from training.common.loop import Example
from training.photograph.frames import Framed
from training.photograph.labels import diagnosis, healthy, known, targets
from training.photograph.planting import PLANTED, Cuttings

_SIDE_PX = 480
_PLANTED_SHARE_OF_HEALTHY = 0.16
# Each source's share of the pictures, and the least share of its own that is healthy. Without the latter, the camera
# of a set of diseases would be a sign of disease.
_SHARES = {
    "odir_full": (0.44, 0.42),
    "eyepacs": (0.14, 0.45),
    "deepdrid": (0.09, 0.4),
    "idrid_graded": (0.045, 0.3),
    "mexico_full": (0.035, 0.25),
    "jsiec": (0.125, 0.15),
    "rfmid2": (0.08, 0.25),
    "toxoplasmosis": (0.025, 0.4),
    "blanks": (0.02, 1),
}


@dataclass(frozen=True)
class Views:
    photographs: list[Framed]
    chances: Array
    cuttings: Cuttings

    @classmethod
    def of(cls, photographs: list[Framed]) -> "Views":
        """Eyes with a rare disease are shown more often."""
        diseases = [_diseases(each) for each in photographs]
        counts = Counter(name for names in diseases for name in names)
        chances = np.array([max(((1500 / counts[name]) ** 0.4 for name in names), default=1) for names in diseases])
        sources, well = (np.array([ask(each.sample) for each in photographs]) for ask in (lambda s: s.dataset, healthy))
        for source in set(sources):
            share, least_healthy = _SHARES[source]
            own = sources == source
            healthy_share = max(least_healthy, chances[own & well].sum() / chances[own].sum())
            for part, its_share in ((own & well, healthy_share), (own & ~well, 1 - healthy_share)):
                chances[part] *= share * its_share / max(chances[part].sum(), 1)
        return cls(photographs, chances / chances.sum(), Cuttings.load())

    def draw(self, rng: Random) -> Example:
        photograph = self.photographs[rng.choice(len(self.photographs), p=self.chances)]
        view = _view(rng)
        rgb = warp(photograph.rgb, view, _SIDE_PX)
        mask = warp(cv2.cvtColor(photograph.rgb, cv2.COLOR_RGB2GRAY) > 0, view, _SIDE_PX)
        sample = photograph.sample
        if sample.dataset != "blanks" and healthy(sample) and rng.random() < _PLANTED_SHARE_OF_HEALTHY:
            rgb, sample = self.cuttings.plant(rng, rgb), PLANTED
        if rng.random() < 0.3:
            # Many cameras cut off the top and the bottom.
            cut = round(_SIDE_PX * rng.uniform(0.02, 0.12))
            mask[:cut] = mask[-cut:] = False
        for _ in range(rng.choice([0, 1, 4], p=[0.83, 0.14, 0.03])):
            rgb, _ = any_artefact(rng, rgb, _SIDE_PX / 1024)
        if rng.random() < 0.1:
            rgb = augmentation.lose_resolution(rng, rgb)
        rgb = augmentation.resample(rng, augmentation.recolour(rng, rgb, strength=0.8), strength=0.5)
        return network_input(rgb, mask), *targets(sample)


def _diseases(photograph: Framed) -> list[str]:
    sample = photograph.sample
    named = [name for name, present in known(sample).items() if present and name not in KINDS]
    return named or ([diagnosis(sample)] if sample.dataset == "jsiec" else [])


def _view(rng: Random) -> Array:
    """Turned, mirrored and sometimes squashed, as one set's diseased pictures are."""
    centre = SIDE_PX * (0.5 + rng.normal(0, 0.015, 2))
    zoom = (_SIDE_PX / SIDE_PX) ** 0.6 * log_uniform(rng, 0.92, 1.12)
    view = random_view(rng, centre, _SIDE_PX, zoom=zoom, max_turn_deg=180 if rng.random() < 0.4 else 20)
    if rng.random() < 0.25:
        squash = rng.uniform(0.75, 1)
        view[0] = squash * view[0] + (0, 0, (1 - squash) * _SIDE_PX / 2)
    return view
