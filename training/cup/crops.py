"""The training photographs' discs with their labels, cut out once and kept in `runs/`."""

from dataclasses import dataclass

import numpy as np

from core.analyses.anatomy.network import find_anatomy
from core.analyses.cup.crop import Crop
from core.imaging.frame import VERDICT_SIDE_PX, WORKING_SIDE_PX
from core.values import Array
from training.catalogue import RECIPES, files_of
from training.common import fingerprints
from training.common.datasets import Sample, in_parallel, samples, spread
from training.common.keeping import Kept

KEPT_PX = 224
"""Enough to turn a crop without showing its corners."""
_MOST_NORMAL, _MOST_OTHER, _MOST_PALM = 800, 200, 80


@dataclass(frozen=True)
class LabelledCrop:
    """The `disc` and `cup` run from 0 to 255. Where a set has no disc mask, the disc network's outline stands in."""

    sample: Sample
    rgb: Array
    mask: Array
    disc: Array
    cup: Array

    @property
    def glaucoma(self) -> bool | None:
        return {"1": True, "0": False}.get(self.sample.labels.get("glaucoma", ""))


def labelled_crops() -> list[LabelledCrop]:
    kept = Kept("cup-crops.pickle", fingerprints.of_inputs(__name__, files_of(*RECIPES["cup"].needs)))
    return kept.result_of(lambda: [crop for crop in in_parallel(_cut, _photographs()) if crop])


def _photographs() -> list[Sample]:
    odir = samples("odir_full", "train")
    normal = [sample for sample in odir if sample.labels["normal"] == "1"]
    other = [sample for sample in odir if sample.labels["normal"] == sample.labels["glaucoma"] == "0"]
    return [
        *samples("drishti", "train"),
        *samples("idrid_lesions", "train"),
        *spread(samples("palm", "train"), _MOST_PALM),
        *(sample for sample in odir if sample.labels["glaucoma"] == "1"),
        *(sample for sample in normal if sample.held_out),
        *spread([sample for sample in normal if not sample.held_out], _MOST_NORMAL),
        *spread([sample for sample in other if not sample.held_out], _MOST_OTHER),
    ]


def _cut(sample: Sample) -> LabelledCrop | None:
    masked = sample.dataset != "odir_full"
    frame = sample.frame(WORKING_SIDE_PX if masked else VERDICT_SIDE_PX)
    anatomy, found, _ = find_anatomy(frame.resized(VERDICT_SIDE_PX))
    if not anatomy.disc or (anatomy.disc.in_view or 1) < 0.95:
        return None
    crop = Crop.around(anatomy.disc, frame, KEPT_PX)
    disc = sample.layer("disc", frame) if masked else (255 * found).astype(np.uint8)
    layers = (crop.of(layer) for layer in (disc, sample.layer("cup", frame)))
    return LabelledCrop(sample, crop.of(frame.rgb), crop.in_view(frame), *layers)
