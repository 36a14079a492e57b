"""The vessel network: one U-Net outlines the vessels, and a coarser one that sees further tells their kinds."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.common.architectures import UNet


def outliner() -> UNet:
    """Takes the contrast and the coarseness, and gives logits at one and a half times the frame's side."""
    return UNet(inputs=4, shuffle=3)


def sorter() -> UNet:
    """Takes the contrast and the vessels at half the frame's side, and gives logits for artery and for vein."""
    model = UNet(inputs=4, outputs=2, widths=(16, 24, 40, 64, 80))
    nn.init.zeros_(model.get_parameter("head.0.bias"))
    return model


class VesselNetwork(nn.Module):
    def __init__(self, outliner: UNet, sorter: UNet, logit_shift: float) -> None:
        super().__init__()
        self.outliner, self.sorter, self.logit_shift = outliner, sorter, logit_shift

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        vessels = torch.sigmoid(self.outliner(image) + self.logit_shift)
        coarse = torch.cat([functional.avg_pool2d(image[:, :3], 2), functional.avg_pool2d(vessels, 3)], dim=1)
        return vessels, torch.sigmoid(self.sorter(coarse))
