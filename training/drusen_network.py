"""The network that marks drusen, on either backbone, and its loss."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.lesions.drusen.network import STRONGEST_CELLS
from training.architectures import convolution, mask_loss
from training.backbones import ConvNeXt, EfficientNet

_CELL_WIDTH, _SPOT_WIDTH = 48, 24
# Lets new heads reach their logits at a rate that is gentle enough for the backbone.
_HEAD_GAIN = 4
_UNSEEN = -20.0
_BRIGHTEST_PX = 64


class DrusenNetwork(nn.Module):
    """Logits that a pixel is a druse, and that a cell of 8 px shows the disease."""

    def __init__(self, backbone: ConvNeXt | EfficientNet) -> None:
        super().__init__()
        self.backbone = backbone
        fine, middle, coarse = backbone.WIDTHS
        self.fine, self.middle = convolution(fine, _SPOT_WIDTH, size=1), convolution(middle, _CELL_WIDTH, size=1)
        self.coarse, self.narrow = (
            convolution(coarse, _CELL_WIDTH, size=1),
            convolution(_CELL_WIDTH, _SPOT_WIDTH, size=1),
        )
        self.mix = convolution(_CELL_WIDTH, _CELL_WIDTH)
        self.cells = nn.Conv2d(_CELL_WIDTH, 1, 1)
        self.spots = nn.Sequential(convolution(_SPOT_WIDTH, _SPOT_WIDTH), nn.Conv2d(_SPOT_WIDTH, 16, 1))
        for name, logit in (("cells.bias", -2), ("spots.1.bias", -6)):
            nn.init.constant_(self.get_parameter(name), logit / _HEAD_GAIN)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        fine, middle, coarse = self.backbone(image)
        features = self.mix(self.middle(middle) + functional.interpolate(self.coarse(coarse), scale_factor=2.0))
        spots = self.spots(self.fine(fine) + functional.interpolate(self.narrow(features), scale_factor=2.0))
        return _HEAD_GAIN * functional.pixel_shuffle(spots, 4), _HEAD_GAIN * self.cells(features)

    def rescale_cells(self, slope: float, intercept: float) -> None:
        with torch.no_grad():
            self.cells.weight.mul_(slope)
            self.get_parameter("cells.bias").mul_(slope).add_(intercept / _HEAD_GAIN)


class Averaged(nn.Module):
    """A network's outputs for one picture, averaged over its eight turns and mirror images."""

    def __init__(self, network: DrusenNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> list[Tensor]:
        turns = torch.cat([image.rot90(turn, (2, 3)) for turn in range(4)])
        outputs = [(maps[:4] + maps[4:].flip(3)) / 2 for maps in self.network(torch.cat([turns, turns.flip(3)]))]
        return [torch.stack([maps[[turn]].rot90(-turn, (2, 3)) for turn in range(4)]).mean(0) for maps in outputs]


def loss(
    logits: list[Tensor], label: Tensor, judged: Tensor, cells: Tensor, weight: Tensor, spots: Tensor, known: Tensor
) -> Tensor:
    spot_logits, cell_logits = logits[0], logits[1][:, 0]
    # Keywords miss some drusen, and name some that the photograph does not show.
    whole = functional.binary_cross_entropy_with_logits(
        _strongest(cell_logits, judged, STRONGEST_CELLS), 0.02 + 0.95 * label
    )
    by_cell = functional.binary_cross_entropy_with_logits(cell_logits, cells, weight)
    # Real drusen must light some pixels too, or the spots would learn to recognise paint.
    real = functional.softplus(-_strongest(spot_logits[:, 0], ~known, _BRIGHTEST_PX)) * (label > 0.5)
    return whole + 3 * by_cell + 2 * mask_loss(spot_logits, spots / 255, known.float()) + 0.1 * real.mean()


def _strongest(logits: Tensor, among: Tensor, count: int) -> Tensor:
    return logits.masked_fill(~among, _UNSEEN).flatten(1).topk(count).values.mean(1)
