"""Keeps checkpoints and slow results in `runs/`, each beside a stamp of what it was made from."""

import os
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeVar

from training.common.datasets import RUNS

Result = TypeVar("Result")

TRUST_VARIABLE = "FUNDUSIGHT_TRUST_RUNS"


@dataclass(frozen=True)
class Kept:
    """A file in `runs/`. Its `stamp` is a fingerprint of all that it depends on."""

    file_name: str
    stamp: str

    @property
    def path(self) -> Path:
        return RUNS / self.file_name

    @property
    def _stamp_path(self) -> Path:
        return RUNS / f"{self.file_name}.stamp"

    def is_usable(self) -> bool:
        if not self.path.exists():
            return False
        if self._stamp_path.exists() and self._stamp_path.read_text() == self.stamp:
            return True
        is_trusted = os.environ.get(TRUST_VARIABLE) == "1"
        fate = f"is used because {TRUST_VARIABLE} is set" if is_trusted else "will be made again"
        print(f"{self.path} came from other code or inputs, and {fate}", flush=True)
        return is_trusted

    def save(self, write: Callable[[BinaryIO], object]) -> None:
        """An interruption leaves neither half a file, nor a file with another's stamp."""
        RUNS.mkdir(parents=True, exist_ok=True)
        unfinished = RUNS / f"{self.file_name}.unfinished"
        with unfinished.open("wb") as file:
            write(file)
        self._stamp_path.unlink(missing_ok=True)
        unfinished.replace(self.path)
        # What is made while trusting may rest on anything.
        if os.environ.get(TRUST_VARIABLE) != "1":
            self._stamp_path.write_text(self.stamp)

    def made_by(self, write: Callable[[BinaryIO], object]) -> Path:
        if not self.is_usable():
            self.save(write)
        return self.path

    def result_of(self, make: Callable[[], Result]) -> Result:
        result: Result = pickle.loads(self.made_by(lambda file: pickle.dump(make(), file)).read_bytes())
        return result
