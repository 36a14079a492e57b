"""The servers, made files and checks that tests and benchmarks share."""

import core  # noqa: F401  (it switches ONNX Runtime's telemetry off)
