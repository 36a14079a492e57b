"""Trains the vessel network: `python -m training.vessels`."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.analyses.vessels.network import OUTLINE_SIDE_PX, coarseness, network_input
from core.imaging.frame import WORKING_SIDE_PX
from core.imaging.stored import INSIDE
from training.common.architectures import UNet, mask_loss
from training.common.datasets import Sample, in_parallel, samples, spread
from training.common.export import export
from training.common.loop import predict, train
from training.vessels import kinds, network
from training.vessels.outlines import OutlinedCrops

_SORTED_SETS = {"drive": 0.42, "hrf": 0.58}
# Other cameras, whose photographs the first round labels for the second.
_UNSORTED_SETS = ("mexico_full", "idrid_landmarks", "odir", "orvs", "chase")
_UNSORTED_SHARE, _UNSORTED_PHOTOGRAPHS = 0.08, 36
# Steps and learning rate.
_OUTLINER_ROUNDS = ((18000, 4e-3), (8500, 8e-4))
_SORTER_ROUNDS = ((4000, 4e-3), (3200, 2.5e-3))
_FINELY_OUTLINED_SETS = ("drive", "chase", "hrf")
_LOGIT_SHIFTS = np.linspace(-1, 1, 9)


def _kind_loss(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits.permute(0, 2, 3, 1), target, weight, reduction="sum")
    return losses / (2 * weight.sum() + 1)


def trained_outliner() -> UNet:
    torch.manual_seed(0)
    model, crops = network.outliner(), OutlinedCrops()
    for number, (steps, rate) in enumerate(_OUTLINER_ROUNDS):
        name = f"vessels-outlines-{number}"
        train(name, model, crops.draw, mask_loss, steps=steps, batch_size=8, learning_rate=rate, seed=number)
    return model


def best_logit_shift(outliner: UNet) -> float:
    """Moves to one half the output at which the mean Dice of the train splits peaks."""
    by_set = [
        np.mean([_dice_by_shift(outliner, sample) for sample in samples(dataset, "train")], axis=0)
        for dataset in _FINELY_OUTLINED_SETS
    ]
    return float(_LOGIT_SHIFTS[np.mean(by_set, axis=0).argmax()])


def _dice_by_shift(outliner: UNet, sample: Sample) -> list[float]:
    frame, fine = sample.frame(WORKING_SIDE_PX), sample.frame(OUTLINE_SIDE_PX)
    (logits,) = predict(outliner, network_input(frame.rgb, frame.mask, coarseness(frame)))
    truth = sample.layer("vessels", fine)[fine.mask] >= INSIDE
    found = (logits[0][fine.mask] + shift > 0 for shift in _LOGIT_SHIFTS)
    return [2 * (each & truth).sum() / (each.sum() + truth.sum()) for each in found]


def trained_sorter(outliner: UNet) -> UNet:
    pools = [
        (share, [kinds.Sorted.by_experts(sample, outliner) for sample in samples(dataset, "train")])
        for dataset, share in _SORTED_SETS.items()
    ]
    torch.manual_seed(0)
    model = network.sorter()
    for number, (steps, rate) in enumerate(_SORTER_ROUNDS):
        if number:
            pools += [(_UNSORTED_SHARE, _model_labelled(name, outliner, model)) for name in _UNSORTED_SETS]
        draw = partial(kinds.draw, pools)
        train(
            f"vessels-kinds-{number}",
            model,
            draw,
            _kind_loss,
            steps=steps,
            batch_size=6,
            learning_rate=rate,
            seed=number,
        )
    return model


def _model_labelled(dataset: str, outliner: UNet, sorter: UNet) -> list[kinds.Sorted]:
    """Those that show the most vessels, which are the sharp ones."""
    chosen = spread(samples(dataset, "train"), _UNSORTED_PHOTOGRAPHS)
    labelled = in_parallel(partial(kinds.Sorted.by_model, outliner=outliner, sorter=sorter), chosen)
    return sorted(labelled, key=lambda each: each.vessels.sum())[len(labelled) // 3 :]


def main() -> None:
    outliner = trained_outliner()
    model = network.VesselNetwork(outliner, trained_sorter(outliner), best_logit_shift(outliner))
    checks = [each for name in _FINELY_OUTLINED_SETS for each in samples(name, "train")[::10]]
    frames = [sample.frame(WORKING_SIDE_PX) for sample in checks]
    inputs = [network_input(frame.rgb, frame.mask, coarseness(frame)) for frame in frames]
    export(model, "vessels", inputs, quantise=True, any_size=True)


if __name__ == "__main__":
    main()
