"""Trains the quality network: `python -m training.quality`."""

import numpy as np
import torch
import typer
from torch import Tensor, nn
from torch.nn import functional

from core.quality.network import KINDS, NAME
from core.quality.reasons import FAULTS
from training.architectures import Backbone, convolution
from training.export import export
from training.loop import train
from training.quality_examples import Examples
from training.quality_sources import Source, load_everyday_pictures, load_sources

_WIDTH = 192
# How sharply, per point of score, a grader passes from one grade to the next.
_SHARPNESS = 3.5


class QualityNetwork(nn.Module):
    """Gives the score, a 2 x 2 map of scores, and logits for the faults and for the kinds."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone.pretrained()
        self.mix = convolution(128 + 256, _WIDTH, size=1)
        self.local = nn.Conv2d(_WIDTH, 1, 1)
        self.whole = nn.Linear(2 * _WIDTH, 2 + len(FAULTS) + len(KINDS))
        nn.init.constant_(self.whole.bias[:2], 3)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        fine, coarse = self.backbone(image)
        features = self.mix(torch.cat([functional.avg_pool2d(fine, 2), coarse], 1)).float()
        with torch.autocast(image.device.type, enabled=False):
            # Pooling over the field of view alone keeps the aperture's shape out of the score.
            inside = functional.avg_pool2d((image[:, 1:2] != 0).float(), 16).clamp(min=1e-4)
            weight = inside / inside.sum((2, 3), keepdim=True)
            # The root mean square answers to a small, severe fault that the mean would hide.
            pooled = [(weight * features).sum((2, 3)), (weight * features.square()).sum((2, 3)).clamp(1e-3).sqrt()]
            score, shared, faults, kinds = self.whole(torch.cat(pooled, 1)).split([1, 1, len(FAULTS), len(KINDS)], 1)
            local = functional.avg_pool2d(self.local(features) * inside, 8) / functional.avg_pool2d(inside, 8)
        # The export rounds every sum to eight bits, but leaves a difference alone.
        return score, shared[..., None] - local[:, 0], faults, kinds


class _Paired(nn.Module):
    def __init__(self, network: QualityNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, pairs: Tensor) -> list[Tensor]:
        images = torch.unflatten(pairs, 1, (2, 3)).flatten(0, 1).contiguous(memory_format=torch.channels_last)
        return [output.unflatten(0, (-1, 2)) for output in self.network(images)]


def _outside(scores: Tensor, bounds: Tensor) -> Tensor:
    """The ordinal (cumulative logit) loss of scores that are known only to lie between two bounds."""
    below, above = _SHARPNESS * (bounds[..., 0] - scores), _SHARPNESS * (scores - bounds[..., 1])
    return (functional.softplus(below) + functional.softplus(above)).mean()


def _loss(
    outputs: list[Tensor], score: Tensor, quadrants: Tensor, faults: Tensor, kind: Tensor, fall: Tensor
) -> Tensor:
    scores, quadrant_scores, fault_logits, kind_logits = outputs
    scores = scores[..., 0]
    ordinal = _outside(scores, score) + 0.8 * _outside(quadrant_scores, quadrants)
    # Where only the whole is graded, this ties the quadrants to it.
    agreement = functional.smooth_l1_loss(quadrant_scores.mean((2, 3)), scores.detach().clamp(1, 5))
    known = ~faults.isnan()
    reasons = functional.binary_cross_entropy_with_logits(fault_logits, faults.nan_to_num(), known.float())
    kinds = -(kind * kind_logits.log_softmax(-1)).sum(-1).mean()
    fallen = scores[:, 0] - scores[:, 1]
    ranking = ((fall.nan_to_num() - fallen).relu() * (fall > 0) * (scores[:, 1] > 0.7)).mean()
    steadiness = (fallen.abs() * (fall == 0)).mean()
    return ordinal + 0.2 * agreement + 10 * reasons + 2 * kinds + 3 * ranking + 3 * steadiness


def fit(sources: list[Source], steps: int) -> None:
    examples = Examples([s for s in sources if not s.sample.held_out], load_everyday_pictures(held_out=False))
    torch.manual_seed(0)
    network = QualityNetwork()
    train(NAME, _Paired(network), examples.draw, _loss, steps=steps, batch_size=12, learning_rate=1e-3)
    rng = np.random.default_rng(0)
    inputs = [examples.draw(rng)[0][..., :3].copy() for _ in range(48)]
    # Faint vessels do not survive rounding in the first stage.
    export(network, NAME, inputs, quantise=True, quantise_from="backbone.layer2")


def main(steps: int = 1500) -> None:
    fit(load_sources(), steps)


if __name__ == "__main__":
    typer.run(main)
