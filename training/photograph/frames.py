"""The graded training photographs, with their frames prepared once and kept in `runs/`."""

from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from core.imaging.frame import VERDICT_SIDE_PX
from core.values import Array
from training.common import fingerprints
from training.common.datasets import Sample, in_parallel, samples
from training.common.keeping import Kept

GRADED_SETS = ("odir_full", "eyepacs", "deepdrid", "idrid_graded", "mexico_full", "jsiec", "rfmid2", "toxoplasmosis")


@dataclass(frozen=True)
class Framed:
    sample: Sample
    rgb: Array


def framed(dataset: str) -> list[Framed]:
    photographs = samples(dataset, "train")

    def write(file: BinaryIO) -> None:
        np.save(file, np.stack(in_parallel(lambda sample: sample.frame(VERDICT_SIDE_PX).rgb, photographs)))

    path = Kept(f"frames-{dataset}.npy", fingerprints.of_inputs(__name__)).made_by(write)
    return [Framed(*pair) for pair in zip(photographs, np.load(path, mmap_mode="r"), strict=True)]
