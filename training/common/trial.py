"""A trial runs the recipes for a few steps, to find out in minutes whether they would get to their end.

It writes only to its own folder. Its models are of no use, so each recipe reads the shipped models that it needs.
"""

import os
from pathlib import Path

from core.networks import WEIGHTS

VARIABLE = "FUNDUSIGHT_TRIAL"
FOLDER = Path(os.environ[VARIABLE]) if VARIABLE in os.environ else None
OUTPUT = FOLDER or WEIGHTS
"""Where the recipes write their models."""


def shortened(count: int, *, to: int) -> int:
    return min(count, to) if FOLDER else count
