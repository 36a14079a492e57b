"""Draws the exudate network's training crops."""

from dataclasses import dataclass

import cv2
import numpy as np

from core.imaging.frame import WORKING_SIDE_PX, Frame
from core.imaging.resampling import masked_blur
from core.lesions.exudates.network import BACKGROUND_STEP_PX, background, network_input
from core.values import Array
from training import augmentation
from training.augmentation import Random, log_uniform, random_view, warp
from training.datasets import Sample
from training.loop import Example

_CROP_PX = 160
_OUTLINED_SHARE = 0.58


@dataclass
class Source:
    """A photograph, and the (x, y) positions in it that look like exudate but are not."""

    frame: Frame
    background: Array
    decoys: Array

    @classmethod
    def load(cls, sample: Sample) -> "Source":
        frame = sample.frame(WORKING_SIDE_PX)
        return cls(frame, background(frame), np.empty((0, 2)))

    def network_input(self) -> Array:
        return network_input(self.frame.rgb, self.background, self.frame.mask)


@dataclass(frozen=True)
class Outlined:
    """A photograph's exudates from 0 to 255, and its bright lesions as a factor on the retina, 64 meaning 1."""

    source: Source
    exudates: Array
    factor: Array
    positions: Array
    cotton_wool: Array

    @classmethod
    def load(cls, sample: Sample) -> "Outlined":
        source = Source.load(sample)
        frame = source.frame
        exudates, cotton_wool = sample.layer("exudates", frame), sample.layer("cotton_wool", frame)
        grown = cv2.dilate(np.maximum(exudates, cotton_wool), np.ones((5, 5)))
        opacity = cv2.GaussianBlur(grown, (0, 0), 1.5)[..., None].astype(np.float32) / 255
        retina = masked_blur(frame.rgb, frame.mask & (opacity[..., 0] < 0.05), 14)
        factor = 1 + opacity * (np.clip((frame.rgb + np.float32(8)) / (retina + 8), 0.7, 3) - 1)
        # Half by area, which favours plaques, and half by lesion, which favours specks.
        pixels = np.argwhere(exudates > 63)[:, ::-1]
        lesions = cv2.connectedComponentsWithStats((exudates > 63).view(np.uint8))[3][1:]
        positions = np.concatenate([lesions, pixels[:: max(1, len(pixels) // len(lesions))]])
        wool = np.argwhere(cotton_wool > 127)[::20, ::-1]
        return cls(source, exudates, np.round(64 * factor).astype(np.uint8), positions, wool)


class Crops:
    """Crops of outlined photographs, and of clean ones from several cameras with the given shares."""

    def __init__(self, outlined: list[Outlined], clean: list[list[Source]], shares: list[float]) -> None:
        self._outlined, self._clean = outlined, clean
        self._shares = np.divide(shares, sum(shares))
        variety = np.array([np.count_nonzero(each.exudates) for each in outlined]) ** 0.35
        self._weights = variety / variety.sum()

    def draw(self, rng: Random) -> Example:
        lesions = self._outlined[rng.choice(len(self._outlined), p=self._weights)]
        real = rng.random() < _OUTLINED_SHARE
        strength = rng.choice([0.25, 1.0], p=[0.5, 0.5] if real else [0.35, 0.65])
        if real:
            source = lesions.source
            spots = [lesions.positions, source.decoys, lesions.cotton_wool][rng.choice(3, p=[0.76, 0.16, 0.08])]
        else:
            kind = self._clean[rng.choice(len(self._clean), p=self._shares)]
            # A photograph with more decoys has more to teach.
            source = max((kind[index] for index in rng.integers(len(kind), size=2)), key=lambda each: len(each.decoys))
            spots = source.decoys if rng.random() < 0.75 else source.decoys[:0]
        view = random_view(rng, _near(rng, spots), _CROP_PX, zoom=log_uniform(rng, 0.65, 1.5) ** strength)
        rgb, mask = warp(source.frame.rgb, view, _CROP_PX), warp(source.frame.mask, view, _CROP_PX)
        target = warp(lesions.exudates, view, _CROP_PX) if real else np.zeros_like(mask, np.uint8)
        if not real and rng.random() < 0.35:
            # Otherwise the camera alone would say that there is no exudate.
            rgb, target = _paste(rng, rgb, lesions, source)
        if rng.random() < 0.12 * strength:
            rgb = _add_glints(rng, rgb)
        if rng.random() < 0.25 * strength:
            rgb = _lose_resolution(rng, rgb)

        camera = int(rng.integers(2**31))
        rgb, retina = (_another_camera(camera, each, strength) for each in (rgb, _warp_background(source, view)))
        image = network_input(augmentation.resample(rng, rgb, strength=strength), retina, mask)
        image *= np.float32(log_uniform(rng, 0.75, 1.35) ** strength)
        return image, target.astype(np.float32) / 255, mask.astype(np.float32)


def _near(rng: Random, spots: Array) -> Array:
    """A position near one of the spots, or anywhere when there are none."""
    if len(spots):
        return np.asarray(rng.choice(spots) + rng.uniform(-0.3, 0.3, 2) * _CROP_PX)
    return rng.uniform(0.1, 0.9, 2) * WORKING_SIDE_PX


def _warp_background(source: Source, view: Array) -> Array:
    side = _CROP_PX // BACKGROUND_STEP_PX
    return cv2.warpAffine(
        source.background, view / [1, 1, BACKGROUND_STEP_PX], (side, side), borderMode=cv2.BORDER_REPLICATE
    )


def _paste(rng: Random, rgb: Array, lesions: Outlined, host: Source) -> tuple[Array, Array]:
    view = random_view(rng, _near(rng, lesions.positions), _CROP_PX, zoom=log_uniform(rng, 0.8, 1.4))
    factor = cv2.warpAffine(lesions.factor, view, (_CROP_PX, _CROP_PX), borderValue=(64, 64, 64))
    if host.frame.upload_px_per_px < 0.8:
        factor = cv2.GaussianBlur(factor, (0, 0), 0.4 / host.frame.upload_px_per_px)
    return cv2.multiply(rgb, factor, scale=1 / 64), warp(lesions.exudates, view, _CROP_PX)


def _add_glints(rng: Random, rgb: Array) -> Array:
    """Dust and reflections in the lens: round, white to blue, and added to the retina's light."""
    light = np.zeros_like(rgb)
    colour = rng.uniform(12, 70) * np.array([rng.uniform(0.6, 1), 1, rng.uniform(0.9, 1.4)])
    for centre in rng.integers(_CROP_PX, size=(rng.integers(1, 4), 2)):
        cv2.circle(light, centre.tolist(), round(log_uniform(rng, 2, 22)), colour.tolist(), -1, cv2.LINE_AA)
    return cv2.add(rgb, cv2.GaussianBlur(light, (0, 0), log_uniform(rng, 1, 3.5)))


def _lose_resolution(rng: Random, rgb: Array) -> Array:
    """Most clean photographs are small, and softness must not come to mean health."""
    side = round(_CROP_PX * rng.uniform(0.45, 0.75))
    small = augmentation.resample(rng, cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA), strength=0.4)
    return cv2.resize(small, (_CROP_PX, _CROP_PX), interpolation=cv2.INTER_CUBIC)


def _another_camera(seed: int, rgb: Array, strength: float) -> Array:
    """The same seed changes a crop and its background alike."""
    rng = np.random.default_rng(seed)
    if rng.random() < 0.5 * strength:
        # IDRiD's blue channel is nearly black; most cameras and every cataract fill it with green and haze.
        leak, haze = rng.uniform(0, 0.6), rng.uniform(0, 25) * rng.uniform(0.5, 1, 3)
        rgb = cv2.transform(rgb, np.c_[[[1, 0, 0], [0, 1, 0], [0, leak, 1 - leak / 2]], haze])
    return augmentation.recolour(rng, rgb, strength=strength)
