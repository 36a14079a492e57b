"""The early stages of three ImageNet networks, with the attribute names that their published weights use.

The `timm` library has them too, but it needs a torchvision built for the very build of PyTorch at hand.
"""

from typing import TypeVar

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from training.architectures import ResidualBlock

Network = TypeVar("Network", bound=nn.Module)

_SKIPPED_BLOCKS = 0.08


class ResNet(nn.Module):
    """The first three stages of ResNet-18: 128 channels at stride 8, and 256 at stride 16."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(ResidualBlock(64, 64), ResidualBlock(64, 64))
        self.layer2 = nn.Sequential(ResidualBlock(64, 128, 2), ResidualBlock(128, 128))
        self.layer3 = nn.Sequential(ResidualBlock(128, 256, 2), ResidualBlock(256, 256))

    @classmethod
    def pretrained(cls) -> "ResNet":
        """With ImageNet weights, and the stem and first stage frozen, which halves the cost of a step."""
        backbone = _with_weights(cls(), "timm/resnet18.a1_in1k")
        for frozen in (backbone.conv1, backbone.bn1, backbone.layer1):
            frozen.requires_grad_(False)
        return backbone

    def stem(self, image: Tensor) -> Tensor:
        return functional.max_pool2d(self.bn1(self.conv1(image)).relu_(), 3, 2, 1)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.layer2(self.layer1(self.stem(image)))
        return fine, self.layer3(fine)


class EfficientNet(nn.Module):
    """The first five stages of EfficientNet-B0, which give features at strides 4, 8 and 16."""

    WIDTHS = (24, 40, 112)

    def __init__(self) -> None:
        super().__init__()
        self.conv_stem = nn.Conv2d(3, 32, 3, 2, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(32)
        self.blocks = nn.ModuleList([nn.Sequential(_Separable(32, 16))])
        for inputs, outputs, size, stride, depth in (
            (16, 24, 3, 2, 2),
            (24, 40, 5, 2, 2),
            (40, 80, 3, 2, 3),
            (80, 112, 5, 1, 3),
        ):
            rest = (_Inverted(outputs, outputs, size, 1) for _ in range(depth - 1))
            self.blocks.append(nn.Sequential(_Inverted(inputs, outputs, size, stride), *rest))

    @classmethod
    def pretrained(cls) -> "EfficientNet":
        return _with_weights(cls(), "timm/efficientnet_b0.ra_in1k")

    def forward(self, image: Tensor) -> list[Tensor]:
        levels = [functional.silu(self.bn1(self.conv_stem(image)))]
        for stage in self.blocks:
            levels.append(stage(levels[-1]))
        return [levels[2], levels[3], levels[5]]


class _Excitation(nn.Module):
    def __init__(self, width: int, narrow: int) -> None:
        super().__init__()
        self.conv_reduce, self.conv_expand = nn.Conv2d(width, narrow, 1), nn.Conv2d(narrow, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        gate: Tensor = self.conv_expand(functional.silu(self.conv_reduce(features.mean((2, 3), keepdim=True))))
        return features * gate.sigmoid()


class _Separable(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv_dw, self.bn1 = nn.Conv2d(inputs, inputs, 3, 1, 1, groups=inputs, bias=False), nn.BatchNorm2d(inputs)
        self.se = _Excitation(inputs, inputs // 4)
        self.conv_pw, self.bn2 = nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs)

    def forward(self, features: Tensor) -> Tensor:
        mixed: Tensor = self.bn2(self.conv_pw(self.se(functional.silu(self.bn1(self.conv_dw(features))))))
        return mixed


class _Inverted(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int, stride: int) -> None:
        super().__init__()
        wide = 6 * inputs
        self.conv_pw, self.bn1 = nn.Conv2d(inputs, wide, 1, bias=False), nn.BatchNorm2d(wide)
        self.conv_dw = nn.Conv2d(wide, wide, size, stride, size // 2, groups=wide, bias=False)
        self.bn2 = nn.BatchNorm2d(wide)
        self.se = _Excitation(wide, inputs // 4)
        self.conv_pwl, self.bn3 = nn.Conv2d(wide, outputs, 1, bias=False), nn.BatchNorm2d(outputs)
        self._residual = inputs == outputs

    def forward(self, features: Tensor) -> Tensor:
        wide = functional.silu(self.bn2(self.conv_dw(functional.silu(self.bn1(self.conv_pw(features))))))
        change: Tensor = self.bn3(self.conv_pwl(self.se(wide)))
        return features + _sometimes(change, self.training) if self._residual else change


class ConvNeXt(nn.Module):
    """The first three stages of ConvNeXt-T, which give features at strides 4, 8 and 16."""

    WIDTHS = (96, 192, 384)

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 96, 4, 4), _ChannelNorm(96))
        self.stages = nn.ModuleList(_Stage(width, depth) for width, depth in zip(self.WIDTHS, (3, 3, 9), strict=True))

    @classmethod
    def pretrained(cls) -> "ConvNeXt":
        return _with_weights(cls(), "timm/convnext_tiny.in12k_ft_in1k")

    def forward(self, image: Tensor) -> list[Tensor]:
        levels = [self.stem(image)]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        return levels[1:]


class _ChannelNorm(nn.LayerNorm):
    def __init__(self, width: int) -> None:
        super().__init__(width, eps=1e-6)

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2).to(features.dtype)


class _Stage(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.downsample = nn.Sequential()
        if width > ConvNeXt.WIDTHS[0]:
            self.downsample.extend([_ChannelNorm(width // 2), nn.Conv2d(width // 2, width, 2, 2)])
        self.blocks = nn.Sequential(*(_Mixing(width) for _ in range(depth)))

    def forward(self, features: Tensor) -> Tensor:
        mixed: Tensor = self.blocks(self.downsample(features))
        return mixed


class _Mixing(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv_dw, self.norm = nn.Conv2d(width, width, 7, 1, 3, groups=width), _ChannelNorm(width)
        self.mlp = nn.ModuleDict({"fc1": nn.Linear(width, 4 * width), "fc2": nn.Linear(4 * width, width)})
        self.gamma = nn.Parameter(torch.ones(width))

    def forward(self, features: Tensor) -> Tensor:
        pixels = self.norm(self.conv_dw(features)).permute(0, 2, 3, 1)
        change = self.mlp["fc2"](functional.gelu(self.mlp["fc1"](pixels))) * self.gamma.to(features.dtype)
        return features + _sometimes(change.permute(0, 3, 1, 2), self.training)


def _sometimes(change: Tensor, training: bool) -> Tensor:
    """Stochastic depth: in training, each picture skips a few blocks."""
    return change * functional.dropout(change.new_ones(len(change), 1, 1, 1), _SKIPPED_BLOCKS) if training else change


def _with_weights(network: Network, repository: str) -> Network:
    weights = load_file(hf_hub_download(repository, "model.safetensors"))
    network.load_state_dict({name: weights[name] for name in network.state_dict()})
    return network
