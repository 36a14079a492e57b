"""Writes a trained network to `core/weights` and checks it against PyTorch."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnxruntime import quantization
from torch import nn

from core.values import Array
from training.common.loop import predict
from training.common.trial import OUTPUT

# Root mean square error, as a share of each output's spread.
_TOLERANCE = {False: 1e-3, True: 0.1}


def export(
    model: nn.Module,
    name: str,
    inputs: Sequence[Array],
    *,
    quantise: bool = False,
    tolerance: float | None = None,
    any_size: bool = False,
    to: Path = OUTPUT,
    notes: Mapping[str, str] | None = None,
) -> None:
    """Export for images shaped like `inputs`, which also calibrate an 8-bit network and check the result."""
    batches = [np.ascontiguousarray(image.transpose(2, 0, 1)[None]) for image in inputs]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "network.onnx"
        model = model.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
        example = (torch.from_numpy(batches[0]),)
        sizes = ({2: torch.export.Dim.DYNAMIC, 3: torch.export.Dim.DYNAMIC},) if any_size else None
        torch.onnx.export(
            model, example, path, input_names=["image"], dynamic_shapes=sizes, external_data=False, verbose=False
        )
        if quantise:
            _to_eight_bits(path, batches)
        network = onnx.load(path)
    for node in network.graph.node:
        # The exporter records stack traces, with the paths of the machine that ran it.
        del node.metadata_props[:]
    onnx.helper.set_model_props(network, dict(notes or {}))

    session = onnxruntime.InferenceSession(network.SerializeToString())
    exported = zip(*(session.run(None, {"image": batch}) for batch in batches), strict=True)
    expected = zip(*(predict(model, image) for image in inputs), strict=True)
    for got, wanted in zip(exported, expected, strict=True):
        error = np.sqrt(np.mean((np.concatenate(got) - np.stack(wanted)) ** 2)) / np.std(wanted)
        print(f"{name}: ONNX differs from PyTorch by {error:.2g} of an output's spread")
        if not error <= (tolerance or _TOLERANCE[quantise]):
            raise RuntimeError(f"the exported {name} network does not match PyTorch")
    onnx.save(network, to / f"{name}.onnx")


def _to_eight_bits(path: Path, batches: Sequence[Array]) -> None:
    quantization.quantize_static(
        path,
        path,
        _Calibration(batches),
        op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool", "Resize"],
        nodes_to_exclude=_heads(onnx.load(path)),
        per_channel=True,
        # Processors without VNNI saturate when weights use all eight bits.
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
    )


def _heads(network: onnx.ModelProto) -> list[str]:
    """The convolutions that give the outputs, which need more than 256 levels."""
    channels = {tensor.name: tensor.dims[0] for tensor in network.graph.initializer if tensor.dims}
    kernels = {node.name: node.input[1] for node in network.graph.node if node.op_type == "Conv"}
    return [name for name, kernel in kernels.items() if channels[kernel] < 16 or kernel.startswith("head.")]


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, batches: Sequence[Array]) -> None:
        self._batches = iter(batches)

    def get_next(self) -> dict[str, Array] | None:
        batch = next(self._batches, None)
        return None if batch is None else {"image": batch}
