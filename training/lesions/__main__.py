"""Trains the lesion network: `python -m training.lesions`. Run `training.decisions` afterwards."""

from functools import partial
from itertools import compress
from pathlib import Path

import cv2
import numpy as np
import torch
import typer
from scipy.special import expit
from torch import Tensor

from core.values import Array
from training.common import idrid
from training.common.architectures import UNet, mask_loss
from training.common.datasets import in_parallel
from training.common.export import export
from training.common.loop import predict, train
from training.lesions import sources
from training.lesions.crops import Crops, Outlined, Pool, Source
from training.lesions.warm_start import from_export, untrained

# Steps and learning rate.
_ROUNDS = ((12000, 4e-3), (3600, 1e-3), (2400, 5e-4))
_FURTHER_ROUND = (1100, 3e-4)
_LESION_WEIGHTS = (1.6, 0.9, 0.6, 0.8)
_LASERED_SHARE = 0.07
_MOST_DECOYS = 24
_DECOY_SPACING_PX = 31
_SUSPECT_LOGIT = -2.0
_SURE, _DOUBTFUL = 0.75, 0.03
_LEAST_SURE_PX = 60


def _loss(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    losses = [mask_loss(logits[:, [layer]], target[..., layer], weight[..., layer]) for layer in range(logits.shape[1])]
    return torch.stack(losses) @ logits.new_tensor(_LESION_WEIGHTS)


def _false_alarms(source: Source, model: UNet) -> Array:
    """The (x, y) of the network's surest mistakes."""
    innocent = source.frame.inner_mask(2)
    if source.marked is not None:
        innocent &= cv2.dilate(source.marked.max(axis=2), np.ones((9, 9))) == 0
    (logits,) = predict(model, source.network_input())
    taught = logits if source.known is None else logits[source.known.any(axis=(0, 1))]
    score = np.where(innocent, taught.max(axis=0), np.float32(_SUSPECT_LOGIT))
    highest = cv2.dilate(score, np.ones((_DECOY_SPACING_PX, _DECOY_SPACING_PX)))
    rows, columns = np.nonzero((score == highest) & (score > _SUSPECT_LOGIT))
    return np.column_stack([columns, rows])[np.argsort(-score[rows, columns])[:_MOST_DECOYS]]


def _trace(source: Source, model: UNet) -> bool:
    """Mark the spots that the network is sure of, leave its doubtful ones unknown, and say whether it found enough."""
    layers = expit(predict(model, source.network_input())[0]) * source.frame.inner_mask(30)
    marked, known = [], []
    for chances in layers:
        labels = cv2.connectedComponents((chances > _DOUBTFUL).view(np.uint8))[1]
        traced = np.isin(labels, labels[chances > _SURE])
        known.append(traced | (labels == 0))
        marked.append(np.round(255 * np.clip(2 * chances - 0.35, 0, 1) * traced).astype(np.uint8))
    source.known = np.dstack(known).view(np.uint8)
    source.mark(marked)
    return bool(np.count_nonzero(layers > _SURE) >= _LEAST_SURE_PX)


def _study(model: UNet, outlined: list[Outlined], clean: list[Pool], unmarked: list[Source]) -> Crops:
    """Crops that dwell on the network's false alarms, and on the lesions that it finds in other cameras' pictures."""
    searched = [each.source for each in outlined] + [source for _, kind in clean for source in kind]
    for source, decoys in zip(searched, in_parallel(partial(_false_alarms, model=model), searched), strict=True):
        source.decoys = decoys
    # A photograph with more decoys has more to teach.
    weighted = [(share, [each for each in kind for _ in range(1 + len(each.decoys) // 6)]) for share, kind in clean]
    traced = list(compress(unmarked, in_parallel(partial(_trace, model=model), unmarked)))
    print(f"{len(traced)} photographs were model-labelled")
    return Crops(outlined, weighted, traced)


def main(start: Path | None = None) -> None:
    """Train afresh, or give one further round to the export that `--start` names."""
    outlined = in_parallel(Outlined.load, idrid.outlined())
    clean = [(share, in_parallel(Source.load, kind)) for share, kind in sources.healthy()]
    clean.append((_LASERED_SHARE, in_parallel(partial(Source.without, "cotton_wool"), sources.lasered())))
    unmarked = in_parallel(Source.load, sources.diseased())
    model = from_export(start) if start else untrained()
    checks = [each.source.network_input() for each in outlined[::10]] + [clean[0][1][0].network_input()]
    for number, (steps, learning_rate) in [(len(_ROUNDS), _FURTHER_ROUND)] if start else enumerate(_ROUNDS):
        crops = _study(model, outlined, clean, unmarked) if number else Crops(outlined, clean, [])
        name = f"lesions-{number}"
        train(name, model, crops.draw, _loss, steps=steps, batch_size=16, learning_rate=learning_rate, seed=number)
    # Rounding mostly moves the logits of plain retina, which lie far below any limit.
    export(model, "lesions", checks, quantise=True, any_size=True, tolerance=0.2)


if __name__ == "__main__":
    typer.run(main)
