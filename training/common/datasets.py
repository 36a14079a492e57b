"""Reads the labelled sets: `<data>/<set>/labels.csv`, `images/`, and a folder of masks for each label."""

import csv
import os
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

import cv2
import numpy as np
from PIL import Image

from core.imaging.decoding import decode
from core.imaging.frame import Frame, prepare_frame, to_layer
from core.values import Array, Point
from service.commands.cores import usable_cores
from training.common import trial

DATA = Path(os.environ.get("FUNDUSIGHT_DATASETS", "../shared/data"))
EVERYDAY_PICTURES = Path(os.environ.get("FUNDUSIGHT_PICTURES", "/usr/share/doc/opencv-doc"))
RUNS = (trial.FOLDER or Path()) / "runs"
FOLDS = 6
_MASKS_IN_THE_PHOTOGRAPHS_FORMAT = ("aria", "orvs")
# In these, neighbouring names are often of one eye, so a run of names stands for a patient.
_WITHOUT_PATIENTS, _RUN_OF_NAMES = ("jsiec", "rfmid2", "toxoplasmosis"), 3

Split = Literal["train", "test"]
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Sample:
    """One photograph and its row of `labels.csv`."""

    dataset: str
    labels: dict[str, str]

    @property
    def path(self) -> Path:
        return DATA / self.dataset / "images" / self.labels["image"]

    @property
    def patient(self) -> str:
        return self.labels.get("patient") or self.path.stem.rstrip("LR")

    @property
    def fold(self) -> int:
        """Which fixed part of the patients this one belongs to."""
        return zlib.crc32(self.patient.encode()) % FOLDS

    @property
    def held_out(self) -> bool:
        """True for the patients who validate what the others train."""
        return self.fold == 0

    def frame(self, side: int) -> Frame:
        return prepare_frame(decode(self.path, min_side_px=side), side)

    def point(self, name: str) -> Point | None:
        x, y = self.labels.get(f"{name}_x"), self.labels.get(f"{name}_y")
        return Point(x=float(x), y=float(y)) if x and y else None

    def mask_path(self, label: str) -> Path:
        suffix = self.path.suffix if self.dataset in _MASKS_IN_THE_PHOTOGRAPHS_FORMAT else ".png"
        return DATA / self.dataset / label / f"{self.path.stem}{suffix}"

    def mask(self, label: str) -> Array | None:
        """The boolean mask at full size, or None where nothing was marked."""
        path = self.mask_path(label)
        return np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) >= 128 if path.exists() else None

    def arteries_and_veins(self) -> tuple[Array, Array]:
        """Boolean masks at full size. A crossing is in both."""
        codes = np.asarray(Image.open(self.mask_path("artery_vein")))
        return (codes & 1) > 0, (codes & 2) > 0

    def layer(self, label: str, frame: Frame) -> Array:
        """How much of each of the frame's pixels the mask covers, from 0 to 255."""
        mask = self.mask(label)
        if mask is None:
            return np.zeros_like(frame.mask, np.uint8)
        return to_layer(mask.astype(np.uint8) * 255, frame.fov, frame.side)


def samples(dataset: str, split: Split) -> list[Sample]:
    with (DATA / dataset / "labels.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == split]
    if dataset in _WITHOUT_PATIENTS:
        rows = [row | {"patient": f"{dataset} {place // _RUN_OF_NAMES}"} for place, row in enumerate(rows)]
    return [Sample(dataset, row) for row in rows]


def spread(photographs: list[Item], most: int) -> list[Item]:
    """At most so many, from all along the list."""
    chosen = set(np.linspace(0, len(photographs) - 1, most).astype(int))
    return [sample for index, sample in enumerate(photographs) if index in chosen]


def in_parallel(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    with ThreadPoolExecutor(usable_cores()) as threads:
        return list(threads.map(work, items))
