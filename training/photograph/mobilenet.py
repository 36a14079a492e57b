"""MobileNetV3-Large (Howard et al. 2019), with the attribute names that its published weights use."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# For each block: its inner and output channels, kernel, stride, and the channels of its gate.
_STAGES = (
    ((64, 24, 3, 2, 0), (72, 24, 3, 1, 0)),
    ((72, 40, 5, 2, 24), (120, 40, 5, 1, 32), (120, 40, 5, 1, 32)),
    ((240, 80, 3, 2, 0), (200, 80, 3, 1, 0), (184, 80, 3, 1, 0), (184, 80, 3, 1, 0)),
    ((480, 112, 3, 1, 120), (672, 112, 3, 1, 168)),
    ((672, 160, 5, 2, 168), (960, 160, 5, 1, 240), (960, 160, 5, 1, 240)),
)
FEATURES = 960
_FROZEN = ("conv_stem", "blocks.0", "blocks.1", "blocks.2.0")


def _convolution(inputs: int, outputs: int, size: int = 1, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    """Its batch normalisation is folded in, so that it can learn from a few pictures at a time."""
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups)


class _Gate(nn.Module):
    def __init__(self, channels: int, narrow: int) -> None:
        super().__init__()
        self.conv_reduce, self.conv_expand = nn.Conv2d(channels, narrow, 1), nn.Conv2d(narrow, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        summary = self.conv_reduce(functional.avg_pool2d(features, features.shape[2:])).relu()
        return features * functional.hardsigmoid(self.conv_expand(summary))


class _Separable(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv_dw = _convolution(channels, channels, 3, 1, channels)
        self.conv_pw = _convolution(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        return torch.add(features, self.conv_pw(self.conv_dw(features).relu_()))


class _Inverted(nn.Module):
    def __init__(self, inputs: int, shape: tuple[int, int, int, int, int], activation: nn.Module) -> None:
        super().__init__()
        inner, outputs, size, stride, gate = shape
        self.conv_pw = _convolution(inputs, inner)
        self.conv_dw = _convolution(inner, inner, size, stride, inner)
        self.conv_pwl = _convolution(inner, outputs)
        self.se = _Gate(inner, gate) if gate else nn.Identity()
        self.activation, self.residual = activation, stride == 1 and inputs == outputs

    def forward(self, features: Tensor) -> Tensor:
        inner = self.activation(self.conv_dw(self.activation(self.conv_pw(features))))
        change: Tensor = self.conv_pwl(self.se(inner))
        return features + change if self.residual else change


class _Widen(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.conv = _convolution(inputs, FEATURES)

    def forward(self, features: Tensor) -> Tensor:
        return functional.hardswish(self.conv(features))


class MobileNet(nn.Module):
    """One logit for each output, and a coarse map of logits for where disease is.

    The layers that work on the finest maps are not trained.
    """

    centre: Tensor
    spread: Tensor

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.conv_stem = _convolution(3, 16, 3, 2)
        stages, channels = [nn.Sequential(_Separable(16))], 16
        for number, shapes in enumerate(_STAGES):
            stages.append(nn.Sequential())
            for shape in shapes:
                stages[-1].append(_Inverted(channels, shape, nn.ReLU(inplace=True) if number < 2 else nn.Hardswish()))
                channels = shape[1]
        self.blocks = nn.Sequential(*stages, nn.Sequential(_Widen(channels)))
        for name in _FROZEN:
            self.get_submodule(name).requires_grad_(False)
        self.register_buffer("centre", torch.zeros(2 * FEATURES))
        self.register_buffer("spread", torch.ones(2 * FEATURES))
        self.head, self.attention = nn.Linear(2 * FEATURES, outputs), nn.Conv2d(FEATURES, 1, 1)
        for weight, bias in (self.head.parameters(), self.attention.parameters()):
            nn.init.zeros_(weight)
            nn.init.constant_(bias, -3)

    def features(self, image: Tensor) -> Tensor:
        features: Tensor = self.blocks(functional.hardswish(self.conv_stem(image), inplace=True))
        return features

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features = self.features(image)
        standard = (pooled(features) - self.centre) / self.spread
        return self.head(functional.dropout(standard, 0.3, self.training)), self.attention(features)


def pooled(features: Tensor) -> Tensor:
    """The mean sees what is everywhere, such as haze, and the maximum a single lesion."""
    return torch.cat([features.mean((2, 3)), features.amax((2, 3))], dim=1)
