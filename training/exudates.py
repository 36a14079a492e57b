"""Trains the exudate network: `python -m training.exudates`. Run `training.exudates_presence` afterwards."""

import cv2
import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from core.values import Array
from training import exudates_data
from training.architectures import UNet, mask_loss
from training.export import export
from training.exudates_crops import Crops, Outlined, Source
from training.loop import predict, train

_ROUND_STEPS = (3000, 12_000)
_RED_WEIGHT = 0.4
_MOST_DECOYS = 24
_DECOY_SPACING_PX = 31
_SUSPECT_LOGIT = -2.0
_SURE, _DOUBTFUL = 0.85, 0.03
_LEAST_SURE_PX = 60


def _loss(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    exudates, red = (mask_loss(logits[:, [layer]], target[..., layer], weight[..., layer]) for layer in range(2))
    return exudates + _RED_WEIGHT * red


def _false_alarms(source: Source, model: UNet) -> Array:
    """The (x, y) of the network's surest mistakes."""
    logits = predict(model, source.network_input())[0]
    score = logits[0] if source.may_bleed else logits.max(axis=0)
    innocent = source.frame.inner_mask(2)
    if source.marked is not None:
        innocent &= cv2.dilate(source.marked.max(axis=2), np.ones((9, 9))) == 0
    score = np.where(innocent, score, np.float32(_SUSPECT_LOGIT))
    highest = cv2.dilate(score, np.ones((_DECOY_SPACING_PX, _DECOY_SPACING_PX)))
    rows, columns = np.nonzero((score == highest) & (score > _SUSPECT_LOGIT))
    return np.column_stack([columns, rows])[np.argsort(-score[rows, columns])[:_MOST_DECOYS]]


def _trace(source: Source, model: UNet) -> bool:
    """Mark the spots that the network is sure of, leave its doubtful ones unknown, and say whether it found enough."""
    chances = expit(predict(model, source.network_input())[0][0]) * source.frame.inner_mask(30)
    sure = chances > _SURE
    labels = cv2.connectedComponents((chances > _DOUBTFUL).view(np.uint8))[1]
    traced = np.isin(labels, labels[sure])
    source.known = traced | (labels == 0)
    exudates = np.round(255 * np.clip(2 * chances - 0.35, 0, 1) * traced).astype(np.uint8)
    source.mark(exudates, np.zeros_like(exudates))
    return bool(np.count_nonzero(sure) >= _LEAST_SURE_PX)


def main() -> None:
    """Train briefly, let the network show its false alarms and mark other cameras' exudates, and train on with both."""
    outlined = [Outlined.load(sample) for sample in exudates_data.outlined()]
    kinds = exudates_data.without_exudates().values()
    clean = [(kind.share, [Source.load(sample) for sample in kind.taught]) for kind in kinds]
    crops = Crops(outlined, clean)
    torch.manual_seed(0)
    model = UNet(outputs=2)
    train("exudates-0", model, crops.draw, _loss, steps=_ROUND_STEPS[0], batch_size=8, learning_rate=4e-3)

    for source in [each.source for each in outlined] + [source for _, kind in clean for source in kind]:
        source.decoys = _false_alarms(source, model)
    for _, kind in clean:
        # A photograph with more decoys has more to teach.
        kind += [source for source in kind for _ in range(len(source.decoys) // 6)]
    unmarked = (Source.load(sample, may_bleed=True) for sample in exudates_data.likely_with_exudates())
    crops.traced = [source for source in unmarked if _trace(source, model)]
    print(f"{len(crops.traced)} photographs were model-labelled")
    train("exudates-1", model, crops.draw, _loss, steps=_ROUND_STEPS[1], batch_size=8, learning_rate=3e-3, seed=1)
    export(model, "exudates", [outlined[0].source.network_input(), clean[0][1][0].network_input()])


if __name__ == "__main__":
    main()
