"""Trains the whole-photograph network: `python -m training.photograph`. Run `training.decisions` afterwards."""

from dataclasses import replace
from pathlib import Path

import torch
import typer
from torch import Tensor
from torch.nn import functional

from core.analyses.evidence.photograph import OUTPUTS, network_input
from training.common import idrid
from training.common.datasets import RUNS, Sample, in_parallel, spread
from training.common.export import export
from training.common.loop import train
from training.common.trial import OUTPUT
from training.photograph import starting
from training.photograph.blanks import is_blank
from training.photograph.frames import GRADED_SETS, Framed, framed
from training.photograph.unseen import NETWORK, is_unseen
from training.photograph.views import Views

_STEPS, _LEARNING_RATE, _FURTHER_LEARNING_RATE = 8000, 4e-4, 2.5e-4
_IMPORTANCE = {"moderate": 2.0, "diseased": 2.0, "emergency": 2.0, "macular_oedema": 0.5}
_OUTPUT_WEIGHTS = torch.tensor([_IMPORTANCE.get(name, 1.0) for name in OUTPUTS])
_SMOOTHING = 0.02
_DISEASED = OUTPUTS.index("diseased")
_SUSPECT_CELLS = 6


def _loss(outputs: list[Tensor], target: Tensor, weight: Tensor) -> Tensor:
    logits, cells = outputs[0], outputs[1].flatten(1)
    smoothed = target * (1 - _SMOOTHING) + 0.05 * _SMOOTHING
    answers = functional.binary_cross_entropy_with_logits(logits, smoothed, weight * _OUTPUT_WEIGHTS.to(weight.device))
    # No set says where a disease is. The map learns it by having to tell the disease from its few highest cells.
    highest = cells.topk(_SUSPECT_CELLS).values.mean(1)
    places = functional.binary_cross_entropy_with_logits(highest, smoothed[:, _DISEASED], weight[:, _DISEASED])
    return len(OUTPUTS) * answers + places


def _photographs_to_teach() -> list[Framed]:
    """A photograph in which no disease can be seen is taught as one without."""
    names = {sample.path.stem for sample in idrid.graded()}
    taught = [
        each
        for dataset in GRADED_SETS
        for each in framed(dataset)
        if not each.sample.held_out and (dataset != "idrid_graded" or each.sample.path.stem in names)
    ]
    blank = in_parallel(lambda each: is_blank(each.sample), taught)
    clear = Sample("blanks", {"dr_grade": "0"})
    return [replace(each, sample=clear) if hidden else each for each, hidden in zip(taught, blank, strict=True)]


def main(start: Path | None = None, steps: int = _STEPS, unseen: bool = False) -> None:
    """Train from ImageNet's weights, or go on from the export that `--start` names.

    Going on soon overfits, so its result is averaged with that export.
    `--unseen` leaves out a camera and some diseases, and writes that network to `runs/`.
    """
    taught = [each for each in _photographs_to_teach() if not (unseen and is_unseen(each.sample))]
    inputs = [network_input(each.rgb, each.rgb.max(axis=2) > 0) for each in spread(taught, 32)]
    torch.manual_seed(0)
    model = starting.for_learning(starting.from_export(start) if start else starting.from_backbone(inputs))
    name, folder = (NETWORK, RUNS) if unseen else ("photograph", OUTPUT)
    rate = _FURTHER_LEARNING_RATE if start else _LEARNING_RATE
    train(name, model, Views.of(taught).draw, _loss, steps=steps, batch_size=16, learning_rate=rate, at_once=4)
    trained = starting.for_export(model)
    if start:
        trained.load_state_dict(starting.mean_weights(trained, starting.from_export(start)))
    export(trained, name, inputs[:4], notes=starting.NOTES, to=folder)


if __name__ == "__main__":
    typer.run(main)
