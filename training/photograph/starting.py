"""The weights that the whole-photograph network starts from, and their form while it learns."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from huggingface_hub import hf_hub_download
from onnx import numpy_helper
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

from core.analyses.evidence.photograph import OUTPUTS
from core.values import Array
from training.photograph.mobilenet import MobileNet, pooled

NOTES = {"outputs": " ".join(OUTPUTS)}
"""Kept in the export, so that it can go on learning after outputs have been added."""
_BACKBONE = "timm/mobilenetv3_large_100.ra_in1k"
_KERNEL_SIZE = 0.08
_WIDEST_LEARNT = 3


def pretrained() -> MobileNet:
    """With ImageNet's weights, and their normalisations folded in."""
    published, model = load_file(hf_hub_download(_BACKBONE, "model.safetensors")), MobileNet(len(OUTPUTS))
    weights = {name: published.get(name, value) for name, value in model.state_dict().items()}
    # Each normalisation follows its convolution in the order of the modules.
    for parent, block in model.named_modules():
        convolutions = [name for name, _ in block.named_children() if name.startswith("conv")]
        for number, name in enumerate(convolutions if not parent.endswith(".se") else (), 1):
            conv, norm = (f"{parent}.{each}".lstrip(".") for each in (name, f"bn{number}"))
            scale = published[f"{norm}.weight"] * (published[f"{norm}.running_var"] + 1e-5).rsqrt()
            weights[f"{conv}.weight"] = weights[f"{conv}.weight"] * scale.view(-1, 1, 1, 1)
            weights[f"{conv}.bias"] = published[f"{norm}.bias"] - scale * published[f"{norm}.running_mean"]
    model.load_state_dict(weights)
    return model


def from_backbone(inputs: Sequence[Array]) -> MobileNet:
    """`inputs` give the pretrained features their scale."""
    model = pretrained()
    with torch.no_grad():
        features = pooled(model.features(torch.from_numpy(np.stack(inputs)).permute(0, 3, 1, 2)))
    model.centre, model.spread = features.mean(0), features.std(0) + 0.1 * features.std(0).mean()
    return model


def from_export(path: Path) -> MobileNet:
    """An output that the export lacks starts afresh."""
    network, model = onnx.load(path), MobileNet(len(OUTPUTS))
    weights = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in network.graph.initializer}
    (outputs,) = (each.value.split() for each in network.metadata_props if each.key == "outputs")
    fresh = model.state_dict()
    for name in ("head.weight", "head.bias"):
        rows = dict(zip(OUTPUTS, fresh[name], strict=True)) | dict(zip(outputs, weights[name], strict=True))
        weights[name] = torch.stack([rows[output] for output in OUTPUTS])
    model.load_state_dict({name: weights[name] for name in fresh})
    return model


class _Gain(nn.Module):
    """Folding a normalisation in leaves kernels of very different sizes, which one learning rate cannot serve."""

    gain: Tensor

    def __init__(self, kernels: Tensor) -> None:
        super().__init__()
        self.register_buffer("gain", kernels.square().mean((1, 2, 3), keepdim=True).sqrt() / _KERNEL_SIZE + 1e-8)

    def forward(self, kernels: Tensor) -> Tensor:
        return kernels * self.gain

    def right_inverse(self, kernels: Tensor) -> Tensor:
        return kernels / self.gain


def for_learning(model: MobileNet) -> MobileNet:
    """On a processor, PyTorch is ten times slower at the gradients of wide or strided depthwise kernels.

    So the wide ones are left as they are, and a stride is taken after the convolution.
    """
    for module in list(model.blocks.modules()):
        if not isinstance(module, nn.Conv2d) or not module.weight.requires_grad:
            continue
        if module.stride != (1, 1):
            module.stride = (1, 1)
            module.register_forward_hook(lambda _module, _inputs, output: functional.avg_pool2d(output, 1, 2))
        if module.kernel_size[0] > _WIDEST_LEARNT:
            module.requires_grad_(False)
        else:
            parametrize.register_parametrization(module, "weight", _Gain(module.weight.detach()))
    return model


def for_export(model: MobileNet) -> MobileNet:
    plain = MobileNet(len(OUTPUTS))
    places = (name.rpartition(".") for name in plain.state_dict())
    plain.load_state_dict({"".join(place): getattr(model.get_submodule(place[0]), place[2]) for place in places})
    return plain.eval()


def mean_weights(one: MobileNet, other: MobileNet) -> dict[str, Tensor]:
    others = other.state_dict()
    return {name: (value.cpu() + others[name]) / 2 for name, value in one.state_dict().items()}
