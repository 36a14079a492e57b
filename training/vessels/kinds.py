"""Draws the crops that teach arteries from veins."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from core.analyses.vasculature.settling import settle
from core.analyses.vessels.network import BACKGROUND_SIGMA_PX, KIND_SIDE_PX, coarseness, network_input
from core.imaging.frame import WORKING_SIDE_PX, Frame, to_layer
from core.imaging.normalising import local_contrast
from core.imaging.resampling import resize
from core.imaging.stored import to_levels
from core.values import Array
from training.common import augmentation
from training.common.architectures import UNet
from training.common.augmentation import Random, choose, log_uniform, random_view, smooth_noise, warp
from training.common.datasets import Sample
from training.common.loop import Example, predict

_CROP_PX = 224


@dataclass(frozen=True)
class Sorted:
    """A frame, with 8-bit layers of the `vessels` that the network finds, and of the arteries and veins (`kinds`)."""

    frame: Frame
    vessels: Array
    kinds: Array

    @classmethod
    def by_experts(cls, sample: Sample, outliner: UNet) -> "Sorted":
        frame = sample.frame(WORKING_SIDE_PX)
        kinds = [to_layer(to_levels(mask), frame.fov, KIND_SIDE_PX) for mask in sample.arteries_and_veins()]
        return cls(frame.resized(KIND_SIDE_PX), _found(frame, outliner), cv2.merge(kinds))

    @classmethod
    def by_model(cls, sample: Sample, outliner: UNet, sorter: UNet) -> "Sorted":
        """The mean of four turned views, settled on the vessel graph, is surer than one view of a changed crop."""
        large = sample.frame(WORKING_SIDE_PX)
        frame, vessels = large.resized(KIND_SIDE_PX), _found(large, outliner)
        image = np.dstack([_contrast(frame.rgb, frame.mask), vessels / np.float32(255)])
        views = [np.rot90(predict(sorter, np.rot90(image, turns).copy())[0], -turns, (1, 2)) for turns in range(4)]
        return cls(frame, vessels, cv2.merge(settle(vessels / 255, expit(np.mean(views, axis=0)))))


def _contrast(rgb: Array, mask: Array) -> Array:
    return local_contrast(rgb, mask, sigma_px=BACKGROUND_SIGMA_PX * KIND_SIDE_PX / WORKING_SIDE_PX)


def _found(frame: Frame, outliner: UNet) -> Array:
    (logits,) = predict(outliner, network_input(frame.rgb, frame.mask, coarseness(frame)))
    return to_levels(resize(expit(logits[0]), KIND_SIDE_PX, KIND_SIDE_PX))


def draw(pools: list[tuple[float, list[Sorted]]], rng: Random) -> Example:
    source = choose(rng, pools)
    centre = KIND_SIDE_PX * rng.uniform(0.2, 0.8, 2)
    view = random_view(rng, centre, _CROP_PX, zoom=log_uniform(rng, 0.75, 1.35))
    rgb, mask, vessels, kinds = (
        warp(layer, view, _CROP_PX) for layer in (source.frame.rgb, source.frame.mask, source.vessels, source.kinds)
    )
    strength = rng.choice([0.4, 1.2])
    rgb = augmentation.resample(rng, augmentation.recolour(rng, rgb, strength=strength), strength=0.4 * strength)
    contrast = _contrast(rgb, mask)
    # Pigment and haze change how far vessels stand out, in each colour and from place to place.
    gains = np.exp(strength * (rng.normal(0, 0.2) + rng.normal(0, (0.25, 0.05, 0.3)))).astype(np.float32)
    contrast *= gains * np.exp(0.15 * strength * smooth_noise(rng, _CROP_PX, 4))[..., None]
    found = (vessels / np.float32(255)) ** np.float32(log_uniform(rng, 0.7, 1.4))
    cover = np.maximum(kinds[..., :1], kinds[..., 1:]).astype(np.float32)
    return np.dstack([contrast, found]), kinds / np.maximum(cover, 1), cover / 255
