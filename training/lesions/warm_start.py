"""The lesion network as it starts: an export of its own, or release 0.1.0's exudate network with more outputs."""

from pathlib import Path

import torch

from training.common.architectures import UNet
from training.common.released import exported_weights, released_weights, with_weights

# That release's `python -m training.exudates` made the file, from random weights.
_START = "exudates.onnx"
# The fifth level sees far enough to tell whether a dot has company.
_WIDTHS = (16, 32, 48, 64, 96)
# Its outputs were exudates and red lesions. Each new output starts as one of them, times a gain, plus an offset.
_OUTPUTS = ((0, 1.0, 0.0), (1, 1.0, -0.5), (1, 1.0, -2.0), (0, 0.3, -3.0))


def from_export(path: Path) -> UNet:
    return with_weights(UNet(outputs=len(_OUTPUTS), widths=_WIDTHS), exported_weights(path.read_bytes()))


def warm_start() -> UNet:
    weights = released_weights(_START)
    kernels, biases = (torch.split(weights[f"head.0.{part}"], 4) for part in ("weight", "bias"))
    weights["head.0.weight"] = torch.cat([gain * kernels[old] for old, gain, _ in _OUTPUTS])
    weights["head.0.bias"] = torch.cat([gain * biases[old] + offset for old, gain, offset in _OUTPUTS])
    return with_weights(UNet(outputs=len(_OUTPUTS), widths=_WIDTHS), weights)
