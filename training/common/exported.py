"""Exported networks, read back so that they can go on learning."""

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from training.common.architectures import UNet


def exported_weights(export: bytes) -> dict[str, Tensor]:
    """In float32, under the names that PyTorch gives them."""
    network = onnx.load_from_string(export)
    weights = {
        tensor.name.replace("weight_bias", "bias").replace("quantized_", ""): torch.tensor(
            numpy_helper.to_array(tensor)
        )
        for tensor in network.graph.initializer
    }
    for name in [name.removesuffix("_quantized") for name in weights if name.endswith("_quantized")]:
        levels = weights[f"{name}_quantized"]
        weights[name] = levels * weights[f"{name}_scale"].view(-1, *[1] * (levels.ndim - 1))
    return weights


def with_weights(model: UNet, weights: dict[str, Tensor]) -> UNet:
    """Without batch normalisation, which the export folded into the convolutions."""
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.BatchNorm2d):
            model.set_submodule(name, nn.Identity())
        elif isinstance(module, nn.Conv2d):
            module.weight, module.bias = (nn.Parameter(weights[f"{name}.{part}"]) for part in ("weight", "bias"))
    return model
