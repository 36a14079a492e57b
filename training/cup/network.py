"""The first two thirds of MobileNetV3, a small decoder for the outlines, and a head for glaucoma."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.common.architectures import convolution
from training.photograph.starting import for_learning, pretrained

_WIDTH = 32
_SUMMARY = 128


class CupNetwork(nn.Module):
    """Logits of the disc and the cup at a quarter of the input's side, and the log odds of glaucoma."""

    def __init__(self) -> None:
        super().__init__()
        backbone = for_learning(pretrained())
        stages = list(backbone.blocks)
        self.frozen = nn.Sequential(backbone.conv_stem, nn.Hardswish(), *stages[:2])
        self.middle, self.coarse = stages[2].requires_grad_(True), nn.Sequential(*stages[3:5])
        self.narrow = nn.Sequential(convolution(112, 2 * _WIDTH, size=1), convolution(2 * _WIDTH, _WIDTH, dilation=2))
        self.beside = convolution(40, _WIDTH, size=1)
        self.outlines = nn.Sequential(convolution(_WIDTH, _WIDTH), nn.Conv2d(_WIDTH, 2, 3, padding=1))
        self.summary = convolution(112, _SUMMARY, size=1)
        self.glaucoma = nn.Sequential(nn.Dropout(0.3), nn.Linear(_SUMMARY, 1))

    def train(self, mode: bool = True) -> "CupNetwork":
        super().train(mode)
        self.frozen.eval()
        return self

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        middle = self.middle(self.frozen(image))
        coarse = self.coarse(middle)
        # Both outlines are smooth, and so a coarse map places them between its cells.
        logits = _doubled(self.outlines(self.beside(middle) + _doubled(self.narrow(coarse))))
        return torch.mul(logits, 4), self.glaucoma(self.summary(coarse).mean((2, 3)))


def _doubled(maps: Tensor) -> Tensor:
    doubled: Tensor = functional.interpolate(maps, scale_factor=2.0, mode="bilinear")
    return doubled
