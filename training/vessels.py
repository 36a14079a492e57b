"""Trains the vessel network: `python -m training.vessels [--without chase]`."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import torch
import typer

from core.imaging.decoding import decode
from core.imaging.frame import WORKING_SIDE_PX, Frame, prepare_frame
from core.imaging.resampling import masked_blur
from core.networks import WEIGHTS
from core.values import Array
from core.vessels.network import FINEST_SIDE_PX, network_input
from training import augmentation
from training.architectures import UNet, mask_loss
from training.augmentation import Random, log_uniform, random_view, warp
from training.datasets import RUNS, Sample, samples
from training.export import export
from training.loop import Example, train

_DATASETS = ("drive", "chase", "hrf")
_CROP_PX = 160
_LESIONS = ("haemorrhages", "exudates", "cotton_wool", "microaneurysms")


@dataclass(frozen=True)
class _Labelled:
    frame: Frame
    vessels: Array


@dataclass(frozen=True)
class _Lesions:
    """A diseased retina's lesions as a factor on its background, 64 meaning 1, and their (x, y) positions."""

    factor: Array
    positions: Array


def _load(sample: Sample, side: int) -> _Labelled:
    frame = prepare_frame(decode(sample.path, min_side_px=WORKING_SIDE_PX), side)
    return _Labelled(frame, sample.layer("vessels", frame))


def _lift_lesions(sample: Sample) -> _Lesions:
    frame = sample.frame(WORKING_SIDE_PX)
    marked = np.maximum.reduce([sample.layer(label, frame) for label in _LESIONS])
    opacity = cv2.GaussianBlur(cv2.dilate(marked, np.ones((3, 3))), (0, 0), 1.2)[..., None] / 255
    background = masked_blur(frame.rgb, frame.mask & (opacity[..., 0] < 0.05), 14)
    factor = 1 + opacity * (np.clip((frame.rgb + 8.0) / (background + 8), 0.4, 2.5) - 1)
    return _Lesions(np.round(64 * factor).astype(np.uint8), np.argwhere(marked > 127)[::10, ::-1])


def _draw(cameras: list[list[_Labelled]], diseased: list[_Lesions], hard_share: float, rng: Random) -> Example:
    camera = cameras[rng.integers(len(cameras))]
    source = camera[rng.integers(len(camera))]
    centre = rng.uniform(0, source.frame.side, 2)
    while not source.frame.mask[int(centre[1]), int(centre[0])]:
        centre = rng.uniform(0, source.frame.side, 2)
    strength = rng.choice([0.25, 1.0], p=[1 - hard_share, hard_share])
    view = random_view(rng, centre, _CROP_PX, zoom=log_uniform(rng, 0.66, 1.4) ** strength)
    rgb, mask, vessels = (
        warp(layer, view, _CROP_PX) for layer in (source.frame.rgb, source.frame.mask, source.vessels)
    )

    if rng.random() < 0.35 * strength:
        # The vessel sets are mostly healthy, so lesions are pasted in as things that are not vessels.
        lesions = diseased[rng.integers(len(diseased))]
        view = random_view(rng, rng.choice(lesions.positions), _CROP_PX, zoom=log_uniform(rng, 0.8, 1.4))
        factor = cv2.warpAffine(lesions.factor, view, (_CROP_PX, _CROP_PX), borderValue=(64, 64, 64))
        rgb = cv2.multiply(rgb, factor, scale=1 / 64)
    rgb = augmentation.resample(rng, augmentation.recolour(rng, rgb, strength=strength), strength=strength)
    if rng.random() < 0.08:
        rgb = augmentation.red_free(rgb)
    image = network_input(rgb, mask) * np.float32(log_uniform(rng, 0.6, 1.4) ** strength)
    return image, vessels.astype(np.float32) / 255, mask.astype(np.float32)


def main(without: str | None = None) -> None:
    """Train and export. A network trained without one set goes to `runs/`, to be measured on that camera."""
    sets = [samples(name, "train") for name in _DATASETS if name != without]
    cameras = [[_load(sample, WORKING_SIDE_PX) for sample in camera] for camera in sets]
    diseased = [_lift_lesions(sample) for sample in samples("idrid_lesions", "train")[::2]]
    name = f"vessels-without-{without}" if without else "vessels"
    torch.manual_seed(0)
    model = UNet()
    draw = partial(_draw, cameras, diseased, 0.6)
    train(f"{name}-0", model, draw, mask_loss, steps=12_000, batch_size=8, learning_rate=4e-3)

    # The second round adds the thinnest vessels, which only `hrf` resolves, and distorts less.
    sharp = [_load(sample, FINEST_SIDE_PX) for sample in samples("hrf", "train") if without != "hrf"]
    draw = partial(_draw, [*cameras[:-1], cameras[-1] + sharp, sharp or cameras[-1]], diseased, 0.4)
    train(f"{name}-1", model, draw, mask_loss, steps=6000, batch_size=10, learning_rate=2.5e-3, seed=1)
    inputs = [network_input(camera[0].frame.rgb, camera[0].frame.mask) for camera in cameras]
    export(model, name, inputs, any_size=True, to=RUNS if without else WEIGHTS)


if __name__ == "__main__":
    typer.run(main)
