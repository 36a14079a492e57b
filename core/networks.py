"""Runs the shipped ONNX networks."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from core.values import Array

WEIGHTS = Path(__file__).parent / "weights"


def run_network(name: str, image: Array) -> list[Array]:
    """The outputs of `weights/<name>.onnx` for one float32 (height, width, channels) image."""
    batch = np.ascontiguousarray(image.transpose(2, 0, 1)[None], np.float32)
    return [output[0] for output in _session(name).run(None, {"image": batch})]


def load_networks() -> None:
    for path in WEIGHTS.glob("*.onnx"):
        _session(path.stem)


@cache
def weights_version(*file_names: str) -> str:
    return hashlib.sha256(b"".join((WEIGHTS / name).read_bytes() for name in file_names)).hexdigest()[:12]


@cache
def _session(name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # There is a process for each core, and a session with a thread pool does not survive a fork.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(WEIGHTS / f"{name}.onnx", options, providers=["CPUExecutionProvider"])
