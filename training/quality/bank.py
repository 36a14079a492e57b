"""The statistics of many drawn pictures, worked out once, since the ResNet behind them never changes."""

from functools import partial
from typing import BinaryIO

import numpy as np

from core.analyses.quality.network import STATISTICS, statistics
from core.values import Array
from training.common import fingerprints, trial
from training.common.export import export
from training.common.keeping import Kept
from training.quality.examples import Examples
from training.quality.network import Statistics

_PARTS, _PAIRS_PER_PART = 7, 2000


def export_statistics(examples: Examples) -> None:
    rng = np.random.default_rng(0)
    inputs = [np.split(examples.draw(rng)[0], 2, axis=2)[0] for _ in range(32)]
    # Rounding moves the statistics a good deal, but the judge learns from the rounded ones.
    export(Statistics(), STATISTICS, inputs, quantise=True, tolerance=0.3)


def fill_bank(examples: Examples) -> list[Array]:
    """What `examples` draws, stacked, with statistics in place of pixels. Parts are kept in `runs/`."""
    parts, stamp = [], fingerprints.of_inputs(__name__, [f"{STATISTICS}.onnx"])
    for number in range(_PARTS):
        path = Kept(f"quality-bank-{number}.npz", stamp).made_by(partial(_draw_part, examples, number))
        print(f"quality bank {number + 1}/{_PARTS}", flush=True)
        parts.append(list(np.load(path).values()))
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def _draw_part(examples: Examples, number: int, file: BinaryIO) -> None:
    rng, rows = np.random.default_rng([1, number]), []
    for _ in range(trial.shortened(_PAIRS_PER_PART, to=5)):
        pair, *targets = examples.draw(rng)
        rows.append([np.dstack([statistics(each) for each in np.split(pair, 2, axis=2)]).astype(np.float16), *targets])
    np.savez(file, *(np.stack(column) for column in zip(*rows, strict=True)))
