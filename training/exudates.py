"""Trains the exudate network: `python -m training.exudates`. Run `training.exudates_presence` afterwards."""

import cv2
import numpy as np
import torch
import typer

from core.values import Array
from training import exudates_data
from training.architectures import UNet, mask_loss
from training.export import export
from training.exudates_crops import Crops, Outlined, Source
from training.loop import predict, train

_MOST_DECOYS = 24
_DECOY_SPACING_PX = 31
_BRIGHT = 0.5
_SUSPECT_LOGIT = -2.0


def _peaks(score: Array, floor: float) -> Array:
    """The (x, y) of the highest local maxima above `floor`."""
    highest = cv2.dilate(score, np.ones((_DECOY_SPACING_PX, _DECOY_SPACING_PX)))
    rows, columns = np.nonzero((score == highest) & (score > floor))
    return np.column_stack([columns, rows])[np.argsort(-score[rows, columns])[:_MOST_DECOYS]]


def _find_decoys(source: Source, exudates: Array | None, model: UNet | None) -> Array:
    """The network's false alarms, or bright spots while there is no network."""
    image = source.network_input()
    if model:
        score, floor = predict(model, image)[0][0], _SUSPECT_LOGIT
    else:
        green = np.ascontiguousarray(image[..., 1])
        score, floor = cv2.blur(green, (3, 3)) - cv2.blur(green, (21, 21)), _BRIGHT
    innocent = source.frame.inner_mask(2 if model else 12)
    if exudates is not None:
        innocent &= cv2.dilate(exudates, np.ones((9, 9))) == 0
    return _peaks(np.where(innocent, score, np.float32(floor)), floor)


def main(first_steps: int = 3_000, steps: int = 8_500) -> None:
    """Train briefly, collect the network's false alarms, and train on with those."""
    outlined = [Outlined.load(sample) for sample in exudates_data.outlined()]
    kinds = exudates_data.without_exudates().values()
    clean = [[Source.load(sample) for sample in kind.taught] for kind in kinds]
    crops = Crops(outlined, clean, [kind.share for kind in kinds])
    torch.manual_seed(0)
    model = UNet()
    for seed, (name, length) in enumerate({"exudates-first": first_steps, "exudates": steps}.items()):
        critic = model if seed else None
        for lesions in outlined:
            lesions.source.decoys = _find_decoys(lesions.source, lesions.exudates, critic)
        for source in (source for kind in clean for source in kind):
            source.decoys = _find_decoys(source, None, critic)
        train(name, model, crops.draw, mask_loss, steps=length, batch_size=8, learning_rate=4e-3, seed=seed)
        export(model, "exudates", [outlined[0].source.network_input(), clean[0][0].network_input()])


if __name__ == "__main__":
    typer.run(main)
