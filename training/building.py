"""Runs the recipes whose models are out of date, and records what each model was made from."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from core.networks import WEIGHTS
from training.catalogue import Recipe
from training.common import fingerprints, trial
from training.common.keeping import TRUST_VARIABLE

RECORD = Path(__file__).with_name("built.json")
"""Lists only the models that came from one run of their recipe, from its start."""
# Keeps freed memory for the next step, which halves the time of the largest network on Linux.
_ALLOCATOR = {"GLIBC_TUNABLES": "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=16000000000"}


@dataclass(frozen=True)
class Builder:
    """Builds the shipped models, or those of a trial in `trial_folder`."""

    trial_folder: Path | None = None

    @property
    def _output(self) -> Path:
        return self.trial_folder or WEIGHTS

    @property
    def _record(self) -> Path:
        return self.trial_folder / RECORD.name if self.trial_folder else RECORD

    def why_out_of_date(self, recipe: Recipe) -> str | None:
        entry = self._entries().get(recipe.name)
        if not all((self._output / name).exists() for name in recipe.files):
            return "a file is missing"
        if not entry or entry["files"] != fingerprints.of_files(self._output, recipe.files):
            return "no recorded run made its files"
        return "its code or inputs have changed" if entry["inputs"] != fingerprints.of_recipe(recipe) else None

    def build(self, recipe: Recipe) -> None:
        """In a process of its own, since the product loads each model only once."""
        inputs = fingerprints.of_recipe(recipe)
        self._output.mkdir(parents=True, exist_ok=True)
        environment = _ALLOCATOR | {
            name: value for name, value in os.environ.items() if name not in (trial.VARIABLE, TRUST_VARIABLE)
        }
        if self.trial_folder:
            environment[trial.VARIABLE] = str(self.trial_folder)
        subprocess.run([sys.executable, "-u", "-m", f"training.{recipe.name}"], env=environment, check=True)
        entry = {"inputs": inputs, "files": fingerprints.of_files(self._output, recipe.files)}
        unfinished = self._record.with_suffix(".unfinished")
        unfinished.write_text(json.dumps(self._entries() | {recipe.name: entry}, indent=1, sort_keys=True) + "\n")
        unfinished.replace(self._record)

    def _entries(self) -> dict[str, dict[str, str]]:
        return dict(json.loads(self._record.read_text())) if self._record.exists() else {}
