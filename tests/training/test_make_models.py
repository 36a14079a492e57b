"""`make models`, for a few steps on made-up data."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import skimage.data
from PIL import Image

from core.networks import WEIGHTS
from tests.training.made_datasets import write_datasets
from training.catalogue import files_of

pytest.importorskip("torch", reason="needs the training extra")
pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
# The made-up data are for every recipe, but each network adds half a minute.
TRIED = ("spectral", "disc", "vessels", "lesions")


def shipped():
    return {path: path.read_bytes() for path in (*WEIGHTS.iterdir(), ROOT / "training/built.json")}


def test_models_are_built_in_order_through_an_interruption_and_again_only_when_out_of_date(tmp_path):
    data, pictures, output, before = tmp_path / "data", tmp_path / "pictures", tmp_path / "trial", shipped()
    write_datasets(data)
    pictures.mkdir()
    Image.fromarray(skimage.data.coffee()).save(pictures / "coffee.jpg")
    command = [sys.executable, "-m", "training", "--trial", output, *reversed(TRIED)]
    environment = os.environ | {"FUNDUSIGHT_DATASETS": str(data), "FUNDUSIGHT_PICTURES": str(pictures)}
    settings = {"cwd": ROOT, "env": environment, "stdout": subprocess.PIPE, "text": True}

    def make(*more):
        return subprocess.run([*command, *more], check=True, **settings).stdout.splitlines()

    with subprocess.Popen(command, start_new_session=True, **settings) as interrupted:
        assert any(line.startswith("disc 2/4") for line in interrupted.stdout)
        os.killpg(interrupted.pid, signal.SIGKILL)
    assert list(json.loads((output / "built.json").read_text())) == ["spectral"]

    printed = make()
    assert printed[:2] == ["spectral: up to date", "disc: a file is missing"]
    assert printed[2].startswith("disc goes on from step")
    assert {path.name for path in output.iterdir()} == {*files_of(*TRIED), "built.json", "runs"}
    assert make() == [f"{name}: up to date" for name in TRIED]
    assert shipped() == before

    (output / "disc.onnx").write_bytes(before[WEIGHTS / "disc.onnx"])
    assert make("--dry-run")[:2] == ["spectral: up to date", "disc: no recorded run made its files"]
    labels = data / "drive/labels.csv"
    labels.write_text(labels.read_text().replace("left", "LEFT"))
    assert make("--dry-run")[0] == "spectral: its code or inputs have changed"
