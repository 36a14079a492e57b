"""The graded training photographs, with their frames prepared once and kept in `runs/`."""

from dataclasses import dataclass

import numpy as np

from core.imaging.frame import VERDICT_SIDE_PX
from core.values import Array
from training.common.datasets import RUNS, Sample, in_parallel, samples

GRADED_SETS = ("odir_full", "eyepacs", "deepdrid", "idrid_graded", "mexico_full", "jsiec", "rfmid2", "toxoplasmosis")


@dataclass(frozen=True)
class Framed:
    sample: Sample
    rgb: Array


def framed(dataset: str) -> list[Framed]:
    photographs = samples(dataset, "train")
    path = RUNS / f"frames-{dataset}.npy"
    if not path.exists():
        RUNS.mkdir(exist_ok=True)
        np.save(path, np.stack(in_parallel(lambda sample: sample.frame(VERDICT_SIDE_PX).rgb, photographs)))
    return [Framed(*pair) for pair in zip(photographs, np.load(path, mmap_mode="r"), strict=True)]
