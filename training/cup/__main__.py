"""Trains the network that outlines the optic cup: `python -m training.cup`. Run `training.decisions` afterwards."""

from functools import partial

import numpy as np
import torch
import typer
from torch import Tensor
from torch.nn import functional

from training.common.export import export
from training.common.loop import train
from training.cup.crops import labelled_crops
from training.cup.examples import draw, pools_of
from training.cup.network import CupNetwork

# A diagnosis says little of one cup, so only a vertical ratio on the wrong side of these is corrected.
_MOST_WITHOUT_GLAUCOMA, _LEAST_WITH_GLAUCOMA = 0.55, 0.65
_GLAUCOMA_WEIGHT, _RATIO_WEIGHT = 0.12, 0.3
_SMOOTHING = 0.05


def _loss(outputs: list[Tensor], maps: Tensor, weights: Tensor, diagnosis: Tensor) -> Tensor:
    logits, glaucoma = outputs[0], outputs[1][:, 0]
    chances = logits.sigmoid()
    entropy = functional.binary_cross_entropy_with_logits(logits, maps, reduction="none").mean((2, 3))
    misfit = (chances - maps).square().sum((2, 3)) / (chances.square() + maps.square() + 1e-3).sum((2, 3))
    outlines = (weights * (entropy + misfit)).sum(1).mean()

    disc_height, cup_height = chances.amax(3).sum(2).unbind(1)
    ratio = cup_height / (disc_height.detach() + 1e-3)
    beyond = torch.where(diagnosis > 0, _LEAST_WITH_GLAUCOMA - ratio, ratio - _MOST_WITHOUT_GLAUCOMA).relu()
    target = 0.5 + diagnosis * (0.5 - _SMOOTHING)
    diagnosed = functional.binary_cross_entropy_with_logits(glaucoma, target, reduction="none")
    return outlines + (diagnosis.abs() * (_GLAUCOMA_WEIGHT * diagnosed + _RATIO_WEIGHT * beyond)).mean()


def main(steps: int = 1100) -> None:
    views = partial(draw, pools_of([crop for crop in labelled_crops() if not crop.sample.held_out]))
    torch.manual_seed(0)
    model = CupNetwork()
    train("cup", model, views, _loss, steps=steps, batch_size=16, learning_rate=1.2e-3)
    export(model, "cup", [views(np.random.default_rng(seed))[0] for seed in range(8)])


if __name__ == "__main__":
    typer.run(main)
