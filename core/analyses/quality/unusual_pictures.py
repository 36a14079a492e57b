"""Pictures that pass for an ordinary photograph and are not, told by a linear head on the quality statistics."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

import numpy as np

from core.networks import WEIGHTS
from core.values import Array

WEIGHTS_FILE = "unusual-pictures.npz"

Oddity = Literal["several_eyes", "false_colour", "angiography"]
ODDITIES: tuple[Oddity, ...] = get_args(Oddity)


@dataclass(frozen=True)
class Head:
    """(oddities, features) `weights` and (oddities,) `biases`, which put each oddity's boundary at zero."""

    weights: Array
    biases: Array


def features(cells: Array) -> Array:
    """From (rows, columns, 2n + 1) means, spreads and shares of the cells to the (2n,) roots of those of the whole."""
    flat = cells.reshape(-1, cells.shape[-1])
    (means, spreads), weights = np.split(flat[:, :-1], 2, axis=1), flat[:, -1] / flat[:, -1].sum()
    mean = weights @ means
    spread = np.sqrt(weights @ (spreads**2 + (means - mean) ** 2))
    # Roots keep one loud feature of an unknown camera from outvoting the rest.
    return np.asarray(np.sqrt(np.concatenate([mean, spread]).clip(0)))


def oddities_of(views: Iterable[Array]) -> frozenset[Oddity]:
    """The oddities of a picture, from the statistics of its views."""
    head = _head()
    margins = head.weights @ np.mean([features(cells) for cells in views], axis=0) + head.biases
    return frozenset(oddity for oddity, margin in zip(ODDITIES, margins, strict=True) if margin > 0)


@cache
def _head() -> Head:
    with np.load(WEIGHTS / WEIGHTS_FILE) as arrays:
        return Head(**arrays)
