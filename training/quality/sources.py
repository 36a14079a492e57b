"""The pictures that the quality network learns from, and what is known about each."""

import csv
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from core.analyses.quality.network import SIDE_PX
from core.imaging.frame import VERDICT_SIDE_PX, Frame
from core.imaging.normalising import local_contrast
from core.imaging.resampling import resize
from core.values import Array
from training.common.datasets import EVERYDAY_PICTURES, Sample, samples
from training.photograph.labels import mentions, need

EXPERT_GRADES = {"reject": (1, 2), "usable": (3, 3), "good": (4, 5)}
DISEASED_SETS = ("jsiec", "rfmid2", "toxoplasmosis")

_MODEL_LABELS = Path(__file__).with_name("labels.csv")
# Research sets were chosen for being readable. The share of each, by vessel contrast, that is taken as good:
_GOOD_SHARES = {
    "drive": 1,
    "chase": 1,
    "hrf": 0.9,
    "drishti": 0.9,
    "idrid_landmarks": 0.7,
    "palm": 0.7,
    "diaretdb1": 0.7,
    "odir": 0.5,
}
_MOST_PER_SET = 330
_CLOUDY = ("cataract", "opacity")
_HAZY = ("Blur", "haze", "Vitreous particles")
# Equalising can brighten the surround until the aperture is lost.
_MIN_APERTURE_SHARE = 0.4
_STEEPEST = 2
_SHARES = np.linspace(0, 1, 256)


@dataclass(frozen=True)
class Source:
    """A photograph, the lowest and highest grade that it may have, and its faults (main one first) where known.

    An equalised photograph has `curves`: lookup tables that each give it a natural histogram again.
    """

    sample: Sample
    frame: Frame
    grades: tuple[int, int]
    faults: tuple[str, ...] | None = None
    curves: tuple[Array, ...] = ()


def load_sources() -> list[Source]:
    """Every train photograph, held-out patients included."""
    with _MODEL_LABELS.open(newline="") as file:
        labels = {(row["dataset"], row["image"]): row for row in csv.DictReader(file)}
    sources = []
    for sample in samples("eyeq", "train") + samples("mexico", "train"):
        row = labels.get((sample.dataset, sample.path.name), {})
        grades = EXPERT_GRADES.get(sample.labels.get("quality", "")) or (
            int(row["lowest_grade"]),
            int(row["highest_grade"]),
        )
        faults = tuple(row.get("faults", "").split()) or (() if grades[0] >= 4 else None)
        sources.append(Source(sample, sample.frame(VERDICT_SIDE_PX), grades, faults))
    sources += _equalised([source for source in sources if source.sample.dataset == "eyeq"])
    for dataset, share in _GOOD_SHARES.items():
        sources += _ungraded(dataset, share)
    for dataset in DISEASED_SETS:
        sources += _diseased(dataset)
    return sources + _graded_by_eye()


def load_everyday_pictures(*, held_out: bool) -> list[Array]:
    """Photographs, screenshots and diagrams. A fixed sixth of the names is held out."""
    pictures = []
    for path in sorted(EVERYDAY_PICTURES.rglob("*")):
        wanted = path.suffix == ".jpg" or (path.suffix == ".png" and path.stat().st_size > 30_000)
        if wanted and (zlib.crc32(path.name[:5].encode()) % 6 == 0) == held_out:
            picture = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
            if picture is not None and min(picture.shape[:2]) >= 128:
                shrink = min(1, 384 / min(picture.shape[:2]))
                pictures.append(resize(picture, round(picture.shape[1] * shrink), round(picture.shape[0] * shrink)))
    if not pictures:
        raise FileNotFoundError(f"no pictures in {EVERYDAY_PICTURES}: install opencv-doc, or set FUNDUSIGHT_PICTURES")
    return pictures


def quantiles(rgb: Array, mask: Array) -> Array:
    """256 evenly spaced quantiles of each channel."""
    return np.asarray(np.quantile(rgb[::2, ::2][mask[::2, ::2]], _SHARES, axis=0))


def matching_curve(own: Array, wanted: Array) -> Array:
    """The lookup table that takes one set of `quantiles` to another."""
    curve = np.stack([np.interp(np.arange(256), own[:, channel], wanted[:, channel]) for channel in range(3)], axis=1)
    return np.round(cv2.GaussianBlur(curve, (1, 9), 2, borderType=cv2.BORDER_REPLICATE)).astype(np.uint8)[:, None]


def _ungraded(dataset: str, good_share: float) -> list[Source]:
    chosen = samples(dataset, "train")
    chosen = chosen[:: -(-len(chosen) // _MOST_PER_SET)]
    frames = [sample.frame(VERDICT_SIDE_PX) for sample in chosen]
    contrasts = [_vessel_contrast(frame.resized(SIDE_PX)) for frame in frames]
    good, doubtful = np.quantile(contrasts, (1 - good_share, (1 - good_share) / 3))
    sources = []
    for sample, frame, contrast in zip(chosen, frames, contrasts, strict=True):
        if any(word in sample.labels.get("keywords", "") for word in _CLOUDY):
            sources.append(Source(sample, frame, (1, 3), ("haze",)))
        elif contrast >= good:
            sources.append(Source(sample, frame, (4, 5), ()))
        else:
            sources.append(Source(sample, frame, (3 if contrast >= doubtful else 1, 5)))
    return sources


def _diseased(dataset: str) -> list[Source]:
    """A photograph from which doctors named a disease could be graded, however little it looks like a healthy one."""
    sources = []
    for sample in samples(dataset, "train"):
        if mentions(sample, _HAZY):
            sources.append(Source(sample, sample.frame(SIDE_PX), (1, 3)))
        elif need(sample):
            sources.append(Source(sample, sample.frame(SIDE_PX), (3, 5), ()))
    return sources


def _graded_by_eye() -> list[Source]:
    """DeepDRiD's graders judged an eye's two shots together, and also failed clear ones for their framing."""
    sources = []
    for sample in samples("deepdrid", "train"):
        clarity, artefact = int(sample.labels["clarity"]), int(sample.labels["artefact"])
        if sample.labels["good"] == "1":
            grades = (4, 5) if clarity == 10 and artefact <= 1 else (3, 5)
        else:
            grades = (1, 2) if clarity <= 6 or artefact >= 6 else (2, 3) if clarity < 10 or artefact > 1 else (2, 5)
        sources.append(Source(sample, sample.frame(SIDE_PX), grades))
    return sources


def _vessel_contrast(frame: Frame) -> float:
    """How much darker than their surroundings the darkest fine structures are."""
    return -float(np.quantile(local_contrast(frame.rgb, frame.mask, sigma_px=3)[..., 1][frame.inner_mask(12)], 0.04))


def _equalised(natural: list[Source]) -> list[Source]:
    """Equalising keeps the order of each channel's values, so the histogram of a similar photograph undoes it."""
    known = {source.sample.path.stem for source in natural}
    donors = [replace(source, frame=source.frame.resized(SIDE_PX)) for source in natural if not source.sample.held_out]
    histograms = [quantiles(donor.frame.rgb, donor.frame.inner_mask(3)) for donor in donors]
    looks = np.array([_equalised_look(donor.frame) for donor in donors])
    sources = []
    for sample in samples("eyeq_equalised", "train"):
        if sample.path.stem in known:
            continue
        frame, grades = sample.frame(SIDE_PX), EXPERT_GRADES[sample.labels["quality"]]
        if frame.mask.mean() < _MIN_APERTURE_SHARE:
            continue
        nearest = np.argsort((((looks - _equalised_look(frame)) / looks.std(axis=0)) ** 2).sum(axis=1))
        # The first curves ignore the grade, so that they can be used for validation.
        chosen = [*nearest[:2], *[index for index in nearest if donors[index].grades == grades][:6]]
        own = quantiles(frame.rgb, frame.inner_mask(3))
        curves = tuple(_gentle(matching_curve(own, histograms[index])) for index in chosen)
        sources.append(Source(sample, frame, grades, () if grades[0] >= 4 else None, curves))
    return sources


def _gentle(curve: Array) -> Array:
    """Equalising squeezed the extremes into a few levels, and stretching them fully would turn noise into speckle."""
    rises = np.minimum(np.diff(curve.astype(int), axis=0, prepend=0), _STEEPEST).cumsum(axis=0)
    return np.asarray(np.clip(rises - rises[128] + curve[128], 0, 255), np.uint8)


def _equalised_look(frame: Frame) -> Array:
    """What is left of a photograph's character once equalised: its grain, its shading and how its channels agree."""
    inside = frame.inner_mask(3)
    flat = cv2.LUT(frame.rgb, matching_curve(quantiles(frame.rgb, inside), np.tile(255 * _SHARES[:, None], 3)))
    smooth = cv2.GaussianBlur(flat, (0, 0), 1)
    core = frame.inner_mask(25)
    grain = cv2.mean(cv2.absdiff(smooth, cv2.GaussianBlur(flat, (0, 0), 4)), core.view(np.uint8))[:3]
    rim = cv2.mean(flat, (inside & ~core).view(np.uint8))[:3]
    agreement = np.corrcoef(smooth[inside][::7].T + np.arange(len(smooth[inside][::7])) % 2)[np.triu_indices(3, 1)]
    return np.concatenate([np.log(np.add(grain, 0.1)), rim, agreement])
