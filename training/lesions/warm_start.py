"""The lesion network as it starts: with random weights, or with those of an export."""

from pathlib import Path

import torch

from core.analyses.evidence.lesion_maps import LESIONS
from training.common.architectures import UNet
from training.common.exported import exported_weights, with_weights

# The fifth level sees far enough to tell whether a dot has company.
_WIDTHS = (16, 32, 48, 64, 96)


def untrained() -> UNet:
    torch.manual_seed(0)
    return UNet(outputs=len(LESIONS), widths=_WIDTHS)


def from_export(path: Path) -> UNet:
    return with_weights(untrained(), exported_weights(path.read_bytes()))
