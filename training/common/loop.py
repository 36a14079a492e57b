"""The one training loop: seeded, resumable, on a CPU or a GPU."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils.data import DataLoader, Dataset

from core.values import Array
from service.commands.cores import usable_cores
from training.catalogue import RECIPES
from training.common import fingerprints, trial
from training.common.keeping import Kept

Example = Sequence[Array]
"""A float32 (height, width, channels) network input, then its targets."""
Draw = Callable[[np.random.Generator], Example]
Loss = Callable[..., Tensor]
"""Takes the network's output for a batch, then the stacked targets."""

_CHECKPOINT_STEPS = {"cpu": 100, "cuda": 1000}
_WARM_UP_STEPS = 40


def train(
    name: str,
    model: nn.Module,
    draw: Draw,
    loss: Loss,
    *,
    steps: int,
    batch_size: int,
    learning_rate: float,
    seed: int = 0,
    at_once: int | None = None,
) -> None:
    """Train in place, going on from `runs/<name>.pt` if this same run left it. Leaves the model ready to predict.

    The name is the recipe's, followed by a hyphen and the round if there are several.
    A processor takes a batch `at_once` pictures at a time, which is quicker when they fit its cache. The loss must then
    be a mean over pictures.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    steps, between_checkpoints = trial.shortened(steps, to=4), trial.shortened(_CHECKPOINT_STEPS[device.type], to=2)
    checkpoint = Kept(f"{name}.pt", _stamp(name, model, (steps, batch_size, learning_rate, seed)))
    torch.backends.cudnn.benchmark = True
    model.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = _Optimiser(model)
    done = 0
    if checkpoint.is_usable():
        saved = torch.load(checkpoint.path, map_location=device)
        model.load_state_dict(saved["model"])
        for part, state in zip(optimiser.parts, saved["optimiser"], strict=True):
            part.load_state_dict(state)
        done = saved["step"]
        print(f"{name} goes on from step {done}", flush=True)

    losses, started = [], time.monotonic()
    remaining = range(done + 1, steps + 1)
    batches = _load(_Batches(draw, batch_size, seed), remaining, device)
    for step, (torch_seed, batch) in zip(remaining, batches, strict=True):
        torch.manual_seed(torch_seed)
        size = at_once if at_once and device.type == "cpu" else batch_size
        for images, *targets in zip(*(part.to(device, non_blocking=True).split(size) for part in batch), strict=True):
            with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
                output = model(images.permute(0, 3, 1, 2))
            value = loss(output.float() if isinstance(output, Tensor) else [part.float() for part in output], *targets)
            (value * len(images) / batch_size).backward()  # type: ignore[no-untyped-call]
            losses.append(value.detach())
        optimiser.step(learning_rate * min(step / _WARM_UP_STEPS, 1, 0.01 + 1.5 * (1 - step / steps)))
        if step % between_checkpoints == 0 or step == steps:
            states = [part.state_dict() for part in optimiser.parts]
            checkpoint.save(partial(torch.save, {"model": model.state_dict(), "optimiser": states, "step": step}))
            mean_loss = torch.stack(losses).mean()
            print(f"{name} {step}/{steps} loss {mean_loss:.4f} {time.monotonic() - started:.0f} s", flush=True)
            losses = []
    # Timing every kernel pays only for shapes that recur.
    torch.backends.cudnn.benchmark = False
    model.eval()


@dataclass(frozen=True)
class _Batches(Dataset[tuple[int, list[Tensor]]]):
    """Each step's seed for PyTorch, and its batch."""

    draw: Draw
    size: int
    seed: int

    def __getitem__(self, step: int) -> tuple[int, list[Tensor]]:
        # Seeding each step makes a resumed run draw what an unbroken one would.
        rng = np.random.default_rng([self.seed, step])
        torch_seed = int(rng.integers(2**31))
        examples = [self.draw(rng) for _ in range(self.size)]
        return torch_seed, [torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True)]


def _load(batches: _Batches, steps: range, device: torch.device) -> DataLoader[tuple[int, list[Tensor]]]:
    """A GPU learns faster than one core draws, so there every core draws."""
    if device.type == "cpu":
        return DataLoader(batches, batch_size=None, sampler=steps)
    # OpenCV's threads do not survive a fork.
    cv2.setNumThreads(1)
    return DataLoader(batches, batch_size=None, sampler=steps, num_workers=usable_cores(), pin_memory=True)


def _stamp(name: str, model: nn.Module, settings: tuple[float, ...]) -> str:
    """A run is the same one if its recipe, its settings and the weights that it starts from are."""
    recipe = RECIPES.get(name.partition("-")[0])
    start = (tensor.cpu().numpy().tobytes() for tensor in model.state_dict().values())
    return fingerprints.of_parts([fingerprints.of_recipe(recipe) if recipe else "", repr(settings), *start])


def _has_bfloat16(device: torch.device) -> bool:
    """Emulating it is many times slower than float32."""
    return device.type == "cuda" or bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


def predict(model: nn.Module, image: Array) -> list[Array]:
    """What `core.networks.run_network` will return once the model is exported."""
    with torch.inference_mode():
        output = model(torch.from_numpy(image)[None].to(next(model.parameters()).device).permute(0, 3, 1, 2))
    return [part[0].cpu().numpy() for part in ([output] if isinstance(output, Tensor) else output)]


class _Optimiser:
    """Muon for the hidden convolutions, which needs fewer steps than AdamW, and AdamW for the rest."""

    def __init__(self, model: nn.Module) -> None:
        self._model = model
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self._kernels = [parameter for parameter in trained if parameter.ndim == 4 and min(parameter.shape[:2]) >= 16]
        # Muon takes only matrices; these share their memory with the channels-last kernels.
        self._matrices = [_as_matrix(kernel.detach()) for kernel in self._kernels]
        others = [parameter for parameter in trained if not any(parameter is kernel for kernel in self._kernels)]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.Muon(self._matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, weight_decay=0),
        ]

    def step(self, learning_rate: float) -> None:
        nn.utils.clip_grad_norm_(self._model.parameters(), 5)
        for kernel, matrix in zip(self._kernels, self._matrices, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = learning_rate
            with nullcontext() if _has_bfloat16(self._matrices[0].device) else _InFloat32():
                part.step()
        self._model.zero_grad()


class _InFloat32(TorchFunctionMode):
    """Muon has no option for its precision: it works on a `bfloat16()` copy of each update."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return (Tensor.clone if func is Tensor.bfloat16 else func)(*args, **(kwargs or {}))


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
